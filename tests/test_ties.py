"""Top lists of graphs in which very many pairs tie."""

import numpy as np
import pytest

import fastlp
from fastlp.engine.cpu.ranker import Ranker
from tests import naive
from tests.graphs import rows

LEAVES = 600


def hub_graph(shape):
    leaves = np.arange(3, 3 + LEAVES)
    edges = [np.stack([np.zeros(LEAVES, int), leaves], axis=1)]
    if shape == "two hubs":
        edges.append(np.stack([np.ones(LEAVES, int), leaves], axis=1))
    elif shape == "matched leaves":
        edges.append(leaves.reshape(-1, 2))
    elif shape == "legs":
        edges.append(np.stack([leaves[::4], leaves[::4] + LEAVES], axis=1))
    elif shape == "some links":
        edges.append(np.random.default_rng(0).choice(leaves, (6, 2)))
    edges = np.concatenate(edges)
    return fastlp.Graph(edges, nodes=np.random.default_rng(1).permutation(np.unique(edges)))


@pytest.mark.parametrize("shape", ["star", "two hubs", "matched leaves", "legs", "some links"])
def test_lists_equal_a_full_sort(shape, monkeypatch):
    monkeypatch.setattr("fastlp.runner._SMALLEST_CHUNK", 2e4)
    monkeypatch.setattr("fastlp.engine.cpu.top._MANY_TIES", 100)
    graph = hub_graph(shape)
    nodes, is_edge = graph.nodes, graph.to_scipy().toarray() > 0
    xs, ys = np.nonzero(np.triu(~is_edge, 1))
    pairs = np.stack([nodes[xs], nodes[ys]], axis=1)
    for method in ["ra", "cn", "jaccard", "car", "l3", "lp"]:
        scores = fastlp.score(graph, pairs, method)
        order = np.argsort(-scores, kind="stable")[: (scores > 0).sum()]
        best = [(*pairs[i].tolist(), scores[i]) for i in order[:3000]]
        for top in (3, 3000):
            assert rows(fastlp.predict(graph, method, top, threads=2)) == best[:top]
        assert rows(fastlp.predict(graph, method, 40, exclude=pairs[order[:2000]])) == best[2000:2040]
        late = order[xs[order] >= 200][:5]
        chosen = {"nodes": nodes[200:], "targets": nodes[200:]}
        assert rows(fastlp.predict(graph, method, 5, **chosen)) == [
            (*pairs[i].tolist(), scores[i]) for i in late
        ]


def test_a_row_that_skips_ties_offers_only_its_own_pairs(monkeypatch):
    """Nodes 0 to 69 share both hubs. Their rows come after those of 70 to 219, which fill the list with ties."""
    monkeypatch.setattr("fastlp.engine.cpu.top._MANY_TIES", 3)
    edges = [(1000, x) for x in range(220)] + [(1001, x) for x in range(70)]
    edges += [(x, 2000 + 2 * x + own) for x in range(70, 220) for own in range(2)]
    expected = [(x, y, 2) for x in range(70) for y in range(x + 1, 70)]
    expected += [(1000, 1001, 70)]
    ties = [(x, y, 1) for x in range(4) for y in range(70, 220)]
    assert rows(fastlp.predict(fastlp.Graph(edges), "cn", len(expected) + len(ties))) == naive.best(
        expected + ties, 10**4
    )


@pytest.mark.parametrize("method", ["car", "l3", "lp", "nrp"])
def test_rows_that_can_only_tie_are_not_visited(method, monkeypatch):
    visited, fill = [], Ranker.fill
    monkeypatch.setattr(Ranker, "fill", lambda *args: (visited.extend(args[3]), fill(*args)))
    fastlp.predict(fastlp.Graph([(0, leaf) for leaf in range(1, 30_000)]), method, 3)
    assert len(visited) < 2000


@pytest.mark.parametrize("method", ["ra", "cn", "jaccard"])
def test_a_star_of_a_million_leaves(method):
    """One by one, its ties would take most of an hour."""
    star = fastlp.Graph(np.stack([np.zeros(10**6, int), np.arange(1, 10**6 + 1)], axis=1))
    assert [row[:2] for row in rows(fastlp.predict(star, method, 3))] == [(1, 2), (1, 3), (1, 4)]
