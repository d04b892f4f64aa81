"""Katz and rooted PageRank, against dense solutions."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fastlp
from fastlp.graph.spectrum import largest_eigenvalue
from fastlp.kernels import series
from tests import naive
from tests.graphs import random_graph, rows, small_graphs
from tests.naive import Naive
from tests.test_indexes import check_lists, score_table


def katz(a, beta):
    return np.linalg.inv(np.eye(len(a)) - beta * a) - np.eye(len(a))


def rooted_pagerank(a, alpha):
    steps = a + np.diag(a.sum(axis=1) == 0)
    q = (1 - alpha) * np.linalg.inv(np.eye(len(a)) - alpha * steps / steps.sum(axis=1, keepdims=True))
    return q + q.T


def check(graph):
    a = Naive.of(graph).adjacency()
    largest = max(np.linalg.eigvalsh(a)[-1], 1)
    for method, expected in [
        ("katz", katz(a, 0.5 / largest)),
        (fastlp.Katz(0.9 / largest), katz(a, 0.9 / largest)),
        ("rooted_pagerank", rooted_pagerank(a, 0.85)),
        ("rooted_pagerank:alpha=0.3", rooted_pagerank(a, 0.3)),
    ]:
        table = score_table(graph, method)
        assert_allclose(table, expected, rtol=1e-9, atol=1e-14)
        check_lists(graph, method, 3)
        assert_allclose(
            fastlp.score_matrix(graph, method).toarray(), table * (a == 0) * (1 - np.eye(len(a))), 1e-10
        )


@given(small_graphs())
def test_match_dense_solutions(graph):
    check(graph)


def test_match_dense_solutions_on_a_real_network(network):
    check(network("usair"))


def test_rooted_pagerank_matches_networkx(karate):
    theirs = nx.Graph(karate.edges.tolist())
    q = {x: nx.pagerank(theirs, personalization={x: 1}, tol=1e-12, max_iter=999) for x in (0, 9)}
    assert fastlp.score(karate, (0, 9), "rooted_pagerank") == pytest.approx(q[0][9] + q[9][0], abs=1e-9)


@pytest.mark.parametrize("method", ["katz", "rooted_pagerank"])
def test_exact_auc(karate, method):
    train, test = fastlp.split(karate, 0.3, seed=0)
    pos, neg = (fastlp.score(train, pairs, method) for pairs in (test, Naive.of(karate).non_edges()))
    assert fastlp.auc(train, test, method) == pytest.approx(naive.auc(pos, neg))


def test_a_series_with_no_end_is_refused(karate):
    with pytest.raises(ValueError, match=r"below 0\.14868"):
        fastlp.score(karate, (0, 1), "katz:beta=0.2")
    with pytest.raises(ValueError, match="past the limit"):
        fastlp.score(karate, (0, 1), "rooted_pagerank:alpha=0.99999")


def solved_directly(graph, method):
    """Elimination without pivoting never subtracts like signs in these matrices, so even tiny cells are accurate."""
    a = graph.to_scipy()
    identity = scipy.sparse.eye_array(graph.num_nodes)
    strengths = a.sum(axis=1)
    if isinstance(method, fastlp.Katz):
        system = identity - method.beta / graph.weights.mean() * a
    else:
        system = identity - method.alpha * scipy.sparse.diags_array(1 / np.maximum(strengths, 1e-300)) @ a
    factors = scipy.sparse.linalg.splu(system.tocsc(), diag_pivot_thresh=0, options={"SymmetricMode": True})
    inverse = factors.solve(np.eye(graph.num_nodes))
    return inverse if isinstance(method, fastlp.Katz) else (1 - method.alpha) * (inverse + inverse.T)


def check_against_direct_solve(graph, method):
    train, test = fastlp.split(graph, seed=0)
    table = solved_directly(train, method)
    is_open = np.triu(train.to_scipy().toarray() == 0, 1)
    found = fastlp.score_matrix(train, method).toarray()
    assert_allclose(found[is_open], table[is_open], rtol=1e-10, atol=0)
    assert np.array_equal(fastlp.score(train, test, method), found[*test.T])
    lists = fastlp.recommend(train, method, 5)
    fifth_best = np.sort(table * (is_open | is_open.T), axis=1)[:, -5:]
    assert_allclose(lists.score, fifth_best[:, ::-1][fifth_best[:, ::-1] > 0], rtol=1e-10)
    is_open[*test.T] = False
    expected = fastlp.metrics.auc(table[*test.T], table[is_open])
    assert fastlp.auc(train, test, method) == pytest.approx(
        expected, abs=1e-4
    )  # The solve breaks exact ties.


FAST_DECAY = [fastlp.Katz(0.001), fastlp.RootedPageRank(0.1)]


@pytest.mark.parametrize("method", [*FAST_DECAY, fastlp.RootedPageRank()], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_far_pairs_keep_their_order(method, weighted):
    edges = random_graph(400, 480, 0).edges
    weights = np.random.default_rng(0).uniform(1e-9, 1e-8, len(edges)) if weighted else None
    check_against_direct_solve(fastlp.Graph(edges, nodes=range(400), weight=weights), method)


@pytest.mark.parametrize(("method", "auc"), list(zip(FAST_DECAY, [0.647, 0.650], strict=True)), ids=str)
def test_the_power_grid(network, method, auc):
    train, test = fastlp.split(network("power"), seed=0)
    table = solved_directly(train, method)
    is_negative = np.triu(network("power").to_scipy().toarray() == 0, 1)
    expected = fastlp.metrics.auc(table[*test.T], table[is_negative])
    assert fastlp.auc(train, test, method) == pytest.approx(expected, abs=1e-5)
    assert expected == pytest.approx(auc, abs=1e-3)


@pytest.mark.parametrize("method", [fastlp.Katz(0.2), fastlp.RootedPageRank(0.5)], ids=str)
def test_a_long_graph_is_only_solved_as_far_as_needed(method, monkeypatch):
    ladder = fastlp.Graph(nx.convert_node_labels_to_integers(nx.grid_2d_graph(700, 2)))
    table = solved_directly(ladder, method)
    reached, sweep = [], series.iterate
    monkeypatch.setattr(series, "iterate", lambda *args: (reached.append(args[-1]), sweep(*args))[1])

    listed = fastlp.recommend(ladder, method, 4, nodes=[0], exclude=[(0, 3), (0, 4)])
    assert_allclose(listed.score, np.sort(table[0, 5:])[::-1][:4], rtol=1e-11)
    assert fastlp.score(ladder, (0, 20), method) == pytest.approx(table[0, 20], rel=1e-11, abs=0)
    assert max(reached) < 300
    far = fastlp.predict(ladder, method, 1, nodes=[0], targets=[400, 600])
    assert rows(far) == [(0, 400, pytest.approx(table[0, 400], rel=1e-11, abs=0))]


def test_a_series_that_falls_to_zero_hides_no_other_sum():
    path = fastlp.Graph([(0, 1), (1, 2), (2, 3), (3, 4)])
    together = fastlp.compare((path, [(0, 3)]), ["katz:beta=1e-200", "l3"], metrics="auc")
    assert together.auc[1] == fastlp.auc(path, [(0, 3)], "l3")


def test_a_small_beta_needs_no_eigenvalue(monkeypatch):
    monkeypatch.setattr("fastlp.indexes.series.largest_eigenvalue", None)
    path = fastlp.Graph(nx.path_graph(10_000))
    decay = (1 - (1 - 4 * 0.1**2) ** 0.5) / (2 * 0.1)  # From the end of an endless path, for each step.
    assert fastlp.score(path, (0, 2), "katz:beta=0.1") == pytest.approx(decay**3 / 0.1, rel=1e-11)


@given(small_graphs(60), st.sampled_from([None, 1e-20, 1e20]))
def test_the_largest_eigenvalue(graph, unit):
    if unit and graph.num_edges:
        graph = fastlp.Graph(
            graph.edges, weight=unit * 10 ** np.random.default_rng(0).uniform(-3, 3, graph.num_edges)
        )
    expected = np.linalg.eigvalsh(graph.to_scipy().toarray())[-1]
    assert largest_eigenvalue(graph.topology) == pytest.approx(expected, rel=1e-11, abs=0)


def test_the_largest_eigenvalue_of_a_long_path():
    path = fastlp.Graph(nx.path_graph(10_000))
    assert largest_eigenvalue(path.topology) == pytest.approx(2 * np.cos(np.pi / 10_001), rel=1e-11)


def core_with_a_tail():
    core = random_graph(300, 1500, 0).edges
    return fastlp.Graph([*map(tuple, core), *((x, x + 1) for x in range(299, 1200))], nodes=range(1201))


@pytest.mark.parametrize("method", [fastlp.Katz(0.04), fastlp.RootedPageRank()], ids=str)
@pytest.mark.parametrize("settles", [True, False])
def test_lists_are_over_relaxed_unless_that_fails(method, settles, monkeypatch):
    graph, sources = core_with_a_tail(), list(range(0, 160, 10))
    relaxations, iterate = [], series.iterate

    def watched(*arguments):
        relaxations.append(arguments[4])
        count, is_settled = iterate(*arguments)
        return count, is_settled and (settles or arguments[4] == 0)

    monkeypatch.setattr(series, "iterate", watched)
    listed = fastlp.recommend(graph, method, 5, nodes=sources)
    table = solved_directly(graph, method) * (graph.to_scipy().toarray() + np.eye(graph.num_nodes) == 0)
    assert_allclose(listed.score, -np.sort(-table[sources])[:, :5].ravel(), rtol=6e-12)
    assert max(relaxations) > 0
    assert (relaxations[-1] > 0) == settles
    assert len(relaxations) < 150 or not settles  # The tail's end is 900 steps away, and does not matter.
