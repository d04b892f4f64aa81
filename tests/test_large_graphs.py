"""Top lists and sums on graphs that are large enough, and have hubs enough, for every strategy of the kernels.

The expected scores come from SciPy's sparse products, and the expected lists from sorting all of them.
"""

import functools

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import fastlp
from fastlp.engine.expression import TwoStep, ends, minimum
from fastlp.kernels import grouping
from fastlp.kernels.two_step_top.floors import WINDOW
from tests.test_formulas import Written

SOURCES = 500  # The nodes whose own lists are checked.


def mesh():
    """Nearly all its rows are short. Those of one node and its neighbours are not."""
    rng, node = np.random.default_rng(0), np.arange(80 * 80).reshape(80, 80)
    lines = [(node[:, 1:], node[:, :-1]), (node[1:], node[:-1]), (node[1:, 1:], node[:-1, :-1])]
    edges = np.concatenate([np.stack(ends, axis=-1).reshape(-1, 2) for ends in lines])
    edges = np.concatenate([edges[rng.random(len(edges)) < 0.7], [(3000, y) for y in range(3001, 3030)]])
    return fastlp.Graph(rng.permutation(node.size)[edges], nodes=range(node.size))


@functools.cache
def hub_graph(name):
    """Communities with hubs across them. Kernels look at all sums up to 2 WINDOW nodes, and sample beyond."""
    if name == "mesh":
        return mesh()
    n, hub_edges, hubs = {"small": (1500, 22_000, 110), "medium": (WINDOW + 900, 9_000, 9)}.get(
        name, (2 * WINDOW + 400, 13_000, 10)
    )
    rng = np.random.default_rng(n)
    chance = np.arange(3.0, hubs + 3) ** -0.7
    activity = rng.pareto(2.5, n) + 0.3
    to_hubs = [
        rng.choice(hubs, hub_edges, p=chance / chance.sum()),
        rng.choice(n, hub_edges, p=activity / activity.sum()),
    ]
    near = rng.choice(n, 3 * n, p=activity / activity.sum())
    edges = np.concatenate(
        [np.transpose(to_hubs), np.transpose([near, (near + rng.integers(1, 25, len(near))) % n])]
    )
    graph = fastlp.Graph(rng.permutation(n)[edges], nodes=range(n))
    if name == "weighted":
        return fastlp.Graph(graph.edges, graph.nodes, weight=rng.choice([0.25, 0.5, 1, 4], graph.num_edges))
    return graph


def mixed_weights(graph):
    """Of both signs, and as large at hubs as elsewhere. Their sums are exact."""
    return np.random.default_rng(0).choice([-1, -0.25, 0.25, 0.5, 1, 2], graph.num_nodes)


def in_ids(g, weights):
    return weights[g.topology.position]


def uneven(graph):
    return 1 + np.arange(graph.num_nodes) * 7 % 11.0


METHODS = {
    "mixed": fastlp.CommonNeighborSum(mixed_weights),
    "mixed hpi": Written(lambda g: TwoStep(in_ids(g, mixed_weights(g))) / minimum(*ends(g.degree))),
    "uneven": Written(lambda g: g.common_neighbours / minimum(*ends(in_ids(g, uneven(g))))),
    "ra hpi": Written(lambda g: TwoStep(g.degree_power(-1)) / minimum(*ends(g.degree))),
}


def scores_of_rows(graph, name, sources):
    """The sources, targets and unrounded scores of the non-edges that score above 0 in some rows."""
    a = graph.to_scipy()
    k = np.maximum(graph.strengths, 1e-9)

    def paths(weights, steps):
        product = a[sources]
        for _ in range(steps - 1):
            product = product @ sp.diags_array(weights) @ a
        return product

    mean, one = a.sum() / a.nnz, np.ones(len(k))
    sums = {
        "lp": lambda: paths(one, 2) / mean**2 + paths(one, 3) * (0.001 / mean**3),
        "l3": lambda: paths(k**-0.5, 3),
        "nrp": lambda: paths(1 / k, 2) + paths(1 / k, 3),
    }
    weights = {"ra": 1 / k, "ra hpi": 1 / k, "mixed": mixed_weights(graph), "mixed hpi": mixed_weights(graph)}
    matrix = sums.get(name, lambda: paths(weights.get(name, one), 2))()
    barred = (a + sp.eye_array(len(k)))[sources] > 0
    cells = (matrix - matrix.multiply(barred)).tocoo()
    xs, ys, s = sources[cells.row], cells.col, cells.data
    scaled = {
        "jaccard": lambda: s / np.maximum(k[xs] + k[ys] - s, 1),
        "salton": lambda: s / np.sqrt(k[xs] * k[ys]),
        "hdi": lambda: s / np.maximum(k[xs], k[ys]),
        "uneven": lambda: s / np.minimum(uneven(graph)[xs], uneven(graph)[ys]),
        "nrp": lambda: s * (k[xs] ** -0.5 + k[ys] ** -0.5) / k.sum(),
    }
    scores = s / np.minimum(k[xs], k[ys]) if name.endswith("hpi") else scaled.get(name, lambda: s)()
    return xs[scores > 0], ys[scores > 0], scores[scores > 0]


def sorted_pairs(xs, ys, scores, by_source):
    """Best first. Scores that agree to ten digits tie."""
    order = np.argsort(-scores)
    level = np.empty(len(order), np.int64)
    level[order] = np.cumsum(np.diff(scores[order], prepend=np.inf) < -1e-11 * scores[order])
    first, second = (xs, level) if by_source else (level, xs)
    order = np.argsort(
        (first.astype(np.int64) << 22 | second) << 16 | ys if by_source else (first << 16 | second) << 16 | ys
    )
    return xs[order], ys[order], scores[order]


def assert_table(table, xs, ys, scores):
    assert (table.source.tolist(), table.target.tolist()) == (xs.tolist(), ys.tolist())
    assert_allclose(table.score, scores, rtol=1e-10)


def assert_own_lists(table, ranked, k):
    xs = ranked[0]
    is_listed = np.arange(len(xs)) - xs.searchsorted(xs) < k
    assert_table(table, *(column[is_listed] for column in ranked))


TWO_STEP = ["ra", "cn", "mixed", "jaccard", "salton", "hpi", "hdi", "ra hpi", "mixed hpi", "uneven"]
CASES = [(size, name) for size in ("small", "medium", "large") for name in TWO_STEP]
CASES += [("weighted", name) for name in ("ra", "cn", "mixed")]
CASES += [("mesh", name) for name in ("ra", "mixed", "jaccard")]
LONG_CASES = [(size, name) for size in ("small", "large", "weighted") for name in ("lp", "l3", "nrp")]


@pytest.mark.parametrize(("size", "name"), [*CASES, *LONG_CASES])
def test_each_nodes_list(size, name):
    graph, method = hub_graph(size), METHODS.get(name, name)
    rng = np.random.default_rng(0)
    count = SOURCES if name in TWO_STEP else max(SOURCES // 7, 20)
    sources = np.union1d(rng.choice(graph.num_nodes, count), np.argsort(-graph.degrees)[: count // 10])
    ranked = sorted_pairs(*scores_of_rows(graph, name, sources), by_source=True)
    for k in (1, 10, 25):
        assert_own_lists(fastlp.recommend(graph, method, k, nodes=sources), ranked, k)

    # Each node's very best are left out, or are no targets, so they must not count towards a floor.
    xs, ys, _ = ranked
    is_best = np.arange(len(xs)) - xs.searchsorted(xs) < 12
    excluded = np.stack([xs[is_best], ys[is_best]], axis=1)
    keys = xs * graph.num_nodes + ys
    kept = ~is_best & ~np.isin(keys, excluded @ [1, graph.num_nodes])
    table = fastlp.recommend(graph, method, 4, nodes=sources, exclude=excluded)
    assert_own_lists(table, [column[kept] for column in ranked], 4)
    table = fastlp.recommend(graph, method, 4, nodes=sources, targets=range(0, graph.num_nodes, 3))
    assert_own_lists(table, [column[ys % 3 == 0] for column in ranked], 4)


@pytest.mark.parametrize(("size", "name"), [*CASES, *LONG_CASES[:3]])
def test_the_whole_graphs_list(size, name):
    graph, method = hub_graph(size), METHODS.get(name, name)
    xs, ys, scores = scores_of_rows(graph, name, graph.nodes)
    xs, ys, scores = xs[xs < ys], ys[xs < ys], scores[xs < ys]
    kept = scores >= np.sort(scores)[-40_000:][0] * (1 - 1e-9)
    ranked = sorted_pairs(xs[kept], ys[kept], scores[kept], by_source=False)
    for top, threads in [(1, 1), (50, 2), (3000, 1), (3000, 3), (40_000, 2)]:
        assert_table(
            fastlp.predict(graph, method, top, threads=threads), *(column[:top] for column in ranked)
        )
    evens = range(0, graph.num_nodes, 2)
    is_even = (ranked[0] % 2 == 0) & (ranked[1] % 2 == 0)
    table = fastlp.predict(graph, method, 200, nodes=evens, targets=evens)
    assert_table(table, *(column[is_even][:200] for column in ranked))


@pytest.mark.parametrize("size", ["large", "weighted"])
def test_given_pairs(size):
    """Whole rows, which are summed along the source's paths, and scattered pairs, which are not."""
    graph, rng = hub_graph(size), np.random.default_rng(0)
    sources = np.union1d(rng.choice(graph.num_nodes, 30), np.argsort(-graph.degrees)[:3])
    for name in ["ra", "lp", "l3"]:
        xs, ys, scores = scores_of_rows(graph, name, sources)
        for kept in (slice(None), rng.choice(len(xs), 40)):
            pairs = np.stack([xs[kept], ys[kept]], axis=1)
            assert_allclose(fastlp.score(graph, pairs, name), scores[kept], rtol=1e-10)
            assert_allclose(fastlp.score(graph, pairs, ["aa", name, "cn"])[:, 1], scores[kept], rtol=1e-10)


def test_pairs_whose_sort_keys_cannot_hold_both_ends():
    """With four million nodes and 2 ** 19 pairs in a batch, the lowest bits of the target are dropped."""
    n, count = 2**22 + 1, 2**19
    assert grouping.packing_for(n, count).dropped > 0
    rng = np.random.default_rng(0)
    nodes = np.sort(rng.choice(n, 300, replace=False))
    edges, pairs = rng.integers(300, size=(2500, 2)), rng.integers(300, size=(count, 2))
    small, large = fastlp.Graph(edges, nodes=range(300)), fastlp.Graph(nodes[edges], nodes=np.arange(n))
    methods = ["ra", "l3"]
    assert_allclose(
        fastlp.score(large, nodes[pairs], methods, threads=1), fastlp.score(small, pairs, methods), rtol=1e-10
    )
