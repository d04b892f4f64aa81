"""Sweeps that count pairs in bulk, and lists that are filled in tiers, against scoring every pair one by one."""

import functools
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fastlp
from fastlp.engine import calls
from fastlp.engine.cpu import ranker
from fastlp.engine.planning.lists import list_plan_for
from fastlp.engine.planning.plan import plan_for
from fastlp.engine.planning.sweeps import coarse_sweep, far_mode, sweep_groups
from fastlp.engine.reducers import DistinctScores, RankCounts
from fastlp.kernels import walk_sweep
from fastlp.kernels.counting import levels_of
from fastlp.kernels.score_bins import bins_around
from fastlp.metrics import Ranking
from fastlp.runner import Runner
from tests.graphs import small_graphs
from tests.test_formulas import written
from tests.test_large_graphs import assert_own_lists, assert_table

RUNNER = Runner.of({})
NODES = 700


@functools.cache
def split(kind):
    """Communities with hubs across them, and with some pairs that have far more paths than their ends suggest."""
    rng = np.random.default_rng(0)
    activity = rng.pareto(1.5, NODES) + 0.2
    near = rng.choice(NODES, 2 * NODES, p=activity / activity.sum())
    edges = [*zip(near, (near + rng.integers(1, 12, len(near))) % NODES, strict=True)]
    edges += zip(np.minimum(rng.geometric(0.22, 1800), 20), rng.integers(NODES, size=1800), strict=True)
    # The first and the last of these layers have no common neighbour, and 900 paths of three steps.
    layers = np.split(NODES + np.arange(62), [1, 31, 61])
    edges += [edge for pair in itertools.pairwise(layers) for edge in itertools.product(*pair)]
    # Three large nodes share their neighbours, so that a leaf of the first has many paths to the others.
    large, leaves = np.split(NODES + np.arange(62, 68), 2)
    edges += [*itertools.product(large, range(100, 270)), *itertools.product(large[:1], [large[1], *leaves])]
    labels = rng.permutation(NODES + 68)
    graph = fastlp.Graph(edges, bipartite=True) if kind == "sides" else fastlp.Graph(labels[np.array(edges)])
    if kind == "weighted":
        graph = fastlp.Graph(graph.edges, weight=rng.choice([0.5, 1, 2], graph.num_edges))
    return fastlp.split(graph, seed=0)


@functools.cache
def scored_non_edges(kind, name):
    """Each non-edge once, by position, with its score and whether it is a test edge."""
    train, test = split(kind)
    space = train.topology.space
    pairs = space.pairs_numbered(np.setdiff1d(np.arange(space.count), space.numbers_of(space.known_pairs)))
    scores = calls.score_pairs(train.topology, [fitted(kind, name).formula], pairs, RUNNER)[:, 0]
    is_test = np.isin(space.numbers_of(pairs), space.numbers_of(train.ids.of_pairs(test)))
    return *space.ends_of(pairs), scores, is_test


@functools.cache
def fitted(kind, name):
    return fastlp.fit(split(kind)[0], written(name) if " " in name else name)


MODES = [
    ("plain", "lp", walk_sweep.COUNTED),
    ("plain", "lp_gra", walk_sweep.COUNTED),
    ("plain", "links * cn - p3 + 1", walk_sweep.COUNTED),
    ("plain", "nrp", walk_sweep.LISTED),
    ("plain", "l3", walk_sweep.LISTED),
    ("plain", "srw:steps=4", walk_sweep.LISTED),
    ("plain", "p3 + cn - kx * ky / 64", walk_sweep.LISTED),
    ("plain", "p3 + ra3", walk_sweep.AS_NEAR),
    ("plain", "car", None),
    ("weighted", "lp", walk_sweep.LISTED),
    ("sides", "lp", walk_sweep.COUNTED),
    ("sides", "l3", walk_sweep.LISTED),
]


@pytest.mark.parametrize(("kind", "name", "mode"), MODES)
def test_a_sweep_sees_every_score(kind, name, mode):
    train, test = split(kind)
    topology, formula = train.topology, fitted(kind, name).formula
    assert far_mode(topology, plan_for(topology, [formula])) == mode
    *_, scores, is_test = scored_non_edges(kind, name)

    ((values, repeats),) = calls.sweep(topology, [formula], lambda: DistinctScores(1), RUNNER).tallies()
    assert_allclose(values.repeat(repeats.astype(int)), np.sort(scores), rtol=2e-11)

    # Levels that no score is near have the same ranks, whichever way a last digit is rounded.
    levels = np.unique(scores[is_test]) * (1 + 1e-7)
    expected = Ranking.of(levels, scores[~is_test]).negatives
    (found,) = calls.rank_counts(topology, [formula], [levels], train.ids.of_pairs(test), RUNNER)
    assert found.tolist() == expected.tolist()
    exact = Ranking.of(scores[is_test], scores[~is_test])
    assert fastlp.auc(train, test, fitted(kind, name)) == pytest.approx(exact.auc(), abs=1e-8)
    for top in (1, 40, len(test), 30_000):
        assert fastlp.precision(train, test, fitted(kind, name), top) == pytest.approx(exact.precision(top))


def test_the_graph_has_what_the_tests_need():
    train, _ = split("plain")
    far_paths = scored_non_edges("plain", "p3 * 1")[2][scored_non_edges("plain", "cn")[2] == 0]
    assert far_paths.max() > walk_sweep.COUNTED_BELOW
    first, _, third = list_plan_for(train.topology, fitted("plain", "lp_gra").listed, RUNNER).tiers
    assert first.selection.reached_below == third.selection.all_below > 0
    assert coarse_sweep(train.topology, fitted("plain", "nrp").formula, np.array([0.0, 1.0])) is not None


def test_links_of_rows_match_dense_products():
    train, _ = split("plain")
    a = train.to_scipy().toarray()
    links = [((a[row > 0][:, row > 0] @ a[row > 0]) * a[row > 0]).sum(axis=0) / 2 for row in a]
    expected = a @ a * links * (1 - a - np.eye(len(a)))
    assert np.array_equal(fastlp.score_matrix(train, "car").toarray(), expected)


TIERED = [
    "lp_gra",
    "car",
    "cra",
    "links + mixed",
    "links - mixed",
    "ra + p3 / 64 - cn / 8",
    "cn / (1 + p3)",
    "maximum(ra, p3 / 512)",
]


@pytest.mark.parametrize(("kind", "name"), [*(("plain", name) for name in TIERED), ("weighted", "lp_gra")])
def test_lists_in_tiers(kind, name, monkeypatch):
    monkeypatch.setattr(ranker, "_FAIR_TRIAL", 300)
    train, _ = split(kind)
    method = fitted(kind, name)
    list_plan = list_plan_for(train.topology, method.listed, RUNNER)
    assert list_plan.tiers
    xs, ys, scores, _ = scored_non_edges(kind, name)
    is_listed = scores > fastlp.score(train, (-1, -2), method, unknown="isolated")
    xs, ys, scores = train.nodes[xs[is_listed]], train.nodes[ys[is_listed]], scores[is_listed]

    order = np.lexsort((ys, xs, -scores))
    for top in (10, 2000):
        assert_table(
            fastlp.predict(train, method, top), *(column[order[:top]] for column in (xs, ys, scores))
        )
    xs, ys, scores = np.append(xs, ys), np.append(ys, xs), np.tile(scores, 2)
    order = np.lexsort((ys, -scores, xs))
    for k in (1, 10):
        assert_own_lists(fastlp.recommend(train, method, k), [xs[order], ys[order], scores[order]], k)


@pytest.mark.parametrize(("kind", "name"), [*(("plain", name) for name in TIERED), ("weighted", "lp_gra")])
def test_no_pair_outside_a_tier_passes_its_bound(kind, name):
    topology = split(kind)[0].topology
    xs, ys, scores, _ = scored_non_edges(kind, name)
    pairs = topology.id_at[np.stack([np.append(xs, ys), np.append(ys, xs)], axis=1)]
    a = split(kind)[0].to_scipy().toarray()[np.ix_(topology.position, topology.position)] > 0
    list_plan = list_plan_for(topology, fitted(kind, name).listed, RUNNER)
    no_path = fastlp.score(split(kind)[0], (-1, -2), fitted(kind, name), unknown="isolated")
    for counter, (least, reached_below, all_below), bounds in list_plan.tiers:
        totals, targets = (a * counter.weights @ a)[*pairs.T], pairs[:, 1]
        is_inside = (targets < all_below) | (totals > 0) & ((totals >= least) | (targets < reached_below))
        most = np.maximum(bounds[pairs[:, 0]], no_path)
        assert (np.tile(scores, 2) <= most)[~is_inside].all()


def test_methods_share_a_sweep_only_where_that_saves_work():
    names = ["ra", "nrp", "lp", "jaccard", "l3", "lp_gra", "srw", "lr_2"]
    graph = fastlp.datasets.load("karate")
    groups = sweep_groups(graph.topology, [fastlp.fit(graph, name).formula for name in names])
    grouped = [[names[j] for j in group] for group in groups]
    assert grouped == [["ra", "lp", "lp_gra"], ["nrp", "srw"], ["jaccard"], ["l3"], ["lr_2"]]


@given(small_graphs(16), st.sampled_from(["cn", "ra", "lp", "l3", "car", "lnb_cn"]), st.integers(1, 60))
def test_precision_from_a_list_equals_that_from_a_sweep(graph, method, top):
    if graph.num_edges >= 4 and 2 * graph.num_edges < graph.num_nodes * (graph.num_nodes - 1):
        train, test = fastlp.split(graph, 0.3, seed=0)
        swept = fastlp.compare((train, test), [method], metrics=["auc", f"precision@{top}"])
        assert fastlp.precision(train, test, method, top) == pytest.approx(swept[f"precision@{top}"][0])


numbers = st.floats(-1e9, 1e9).map(lambda number: number + 0.0)


@given(st.lists(numbers, min_size=1), st.lists(numbers))
def test_ranks_among_any_levels(levels, others):
    levels, scores = np.unique(levels), np.array([*levels, *others])
    ranks = RankCounts([levels_of(levels)])
    ranks.add(scores[None])
    assert ranks.counts[0].tolist() == Ranking.of(levels, scores).negatives.tolist()


@given(st.lists(st.floats(1e-299, 1e299), min_size=1))
def test_no_level_is_near_a_bin_that_is_counted(levels):
    levels = np.unique(levels)
    bins = bins_around(levels)
    counted = np.flatnonzero(bins.counts == 0)
    assert (counted[0], counted[-1]) == (0, len(bins.counts) - 1)
    lowest, highest = bins.scores_of(counted) * (1 - 2e-11), bins.scores_of(counted + 1) * (1 + 2e-11)
    assert np.array_equal(levels.searchsorted(lowest), levels.searchsorted(highest, "right"))
