import matplotlib.figure
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastlp
from fastlp import Graph
from tests import naive
from tests.graphs import random_graph, rows, small_graphs
from tests.naive import Naive
from tests.test_weights import weighted

METHODS = [method for method in naive.INDEXES if method not in ("pa", "dd")]


@given(small_graphs(10), st.data())
def test_contributions_are_the_paths_and_sum_to_the_score(plain, data):
    x, y = (data.draw(st.integers(0, plain.num_nodes - 1)) for _ in range(2))
    slow = Naive.of(plain)
    for graph, methods in [(plain, METHODS), (weighted(plain, 0), ["aa", "ra", "lp", "l3", "nrp", "srw"])]:
        for method in methods:
            table = fastlp.explain(graph, x, y, method)
            assert table.contribution.sum() == pytest.approx(fastlp.score(graph, (x, y), method), abs=1e-9)
            assert table.contribution.is_monotonic_decreasing
            near = set() if method in ("l3", "lrw") else slow.common(x, y)
            far = slow.paths(x, y) if method in ("lp", "blp", "l3", "nrp", "lrw", "srw") else []
            assert {*table.via} - {None} == {*near, *far}
            assert None not in {*table.via} or method == "mi" or (y in slow.near[x] and "rw" in method)


def test_the_pairs_own_factor_is_in_each_row():
    graph = Graph([(end, z) for end in "xy" for z in "abc"] + [("a", "b"), ("b", "c"), ("x", "far")])
    assert rows(fastlp.explain(graph, "x", "y", "car")) == [("b", 3), ("a", 1.5), ("c", 1.5)]
    assert rows(fastlp.explain(graph, "x", "y", "jaccard")) == [("a", 0.25), ("b", 0.25), ("c", 0.25)]


def test_two_sides():
    graph = Graph([(1, 1), (2, 1), (2, 2)], bipartite=True)
    assert rows(fastlp.explain(graph, 1, 2, "l3")) == [((1, 2), 0.5)]


def test_lp_gra_shows_its_indexes(karate):
    table = fastlp.explain(karate, 0, 33, "lp_gra").set_index("method")
    assert table.weight.to_dict() == fastlp.fit(karate, "lp_gra").weights.to_dict()
    assert table.score["ra"] == fastlp.score(karate, (0, 33), "ra")


@pytest.mark.parametrize("method", ["pa", "katz", "rooted_pagerank", "srw:steps=4", "lr_1", "lr_m"])
def test_other_methods_refuse(karate, method):
    with pytest.raises(ValueError, match="cannot be explained"):
        fastlp.explain(karate, 0, 33, method)


def test_a_hubs_picture_stays_small():
    graph, ax = random_graph(300, 6000, 0, 1.0), matplotlib.figure.Figure().subplots()
    x, y = graph.degrees.argsort()[-2:]
    assert fastlp.plots.explanation(graph, x, y, "nrp", top=8, ax=ax) is ax
    assert len(ax.lines) == 8
    assert f"{len(fastlp.explain(graph, x, y, 'nrp')) - 8:,} more paths" in ax.get_title()
