"""The spaces of pairs, and the engine on formulas over ordered pairs."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fastlp
from fastlp.engine import calls
from fastlp.engine.expression import Adjacent, Series, ThreeStep, TwoStep, Walks, ends
from fastlp.engine.listing import Restriction
from fastlp.engine.planning.formula import check
from fastlp.engine.reducers import Moments
from fastlp.graph.space import NonEdges
from fastlp.graph.steps import Direction, Step
from fastlp.runner import Runner
from tests.graphs import small_graphs

OUT, IN = Step(Direction.OUT), Step(Direction.IN)
RUNNER = Runner.of({"threads": 2})


def directed(n, m, skew):
    """A topology, and its dense matrix by id."""
    rng = np.random.default_rng(n)
    chance = rng.permutation(np.arange(1.0, n + 1) ** -skew)
    arcs = rng.choice(n, (m, 2), p=chance / chance.sum())
    arcs = np.unique(arcs[arcs[:, 0] != arcs[:, 1]], axis=0)
    topology = fastlp.Graph(arcs, nodes=range(n), directed=True).topology
    a = np.zeros((n, n))
    a[tuple(topology.id_at[arcs].T)] = 1
    return topology, a


def formulas_on(topology, a):
    """Each is an expression, and its dense scores on the non-edges."""
    one, share = np.ones(len(a)), 1 / np.maximum(topology.degree, 1)
    out, into = a.sum(axis=1), a.sum(axis=0)
    (out_x, _), (_, in_y) = ends(out), ends(into)
    paths, cycles = TwoStep(one, OUT, OUT), TwoStep(share, IN, IN)
    other = 1 - np.eye(len(a))
    # The walks x←u→v←y, less those with u = y and those with v = x.
    against = a.T @ a * other * share @ a.T - a.T * (a @ share - share[:, None])
    against[abs(against) < 1e-12] = 0
    beta = 0.25 / topology.max_degree
    return {
        "path": (TwoStep(share, OUT, OUT), a * share @ a),
        "cycle": (cycles, a.T * share @ a.T),
        "shared targets": (TwoStep(share, OUT, IN), a * share @ a.T),
        "any direction": (TwoStep(share), np.maximum(a, a.T) * share @ np.maximum(a, a.T)),
        "jaccard": (paths / (out_x + in_y - paths), a @ a / np.maximum(out[:, None] + into - a @ a, 1)),
        "two motifs": (paths + cycles, a @ a + a.T * share @ a.T),
        "one motif twice": (paths * TwoStep(share, OUT, OUT), a @ a * (a * share @ a)),
        "bi-fan": (ThreeStep(share, step=OUT), a * share @ a.T * share @ a),
        "bi-fan and its start": (ThreeStep(one, step=OUT) + TwoStep(one, OUT, IN), a @ a.T @ a + a @ a.T),
        "bi-fan and cycle": (ThreeStep(one, step=OUT) / 64 + cycles, a @ a.T @ a / 64 + a.T * share @ a.T),
        "walks": (Walks(one, (0, 1, 0.5, 0.25), step=OUT), a @ a + a @ a @ a / 2 + a @ a @ a @ a / 4),
        "katz": (
            Series(beta * one, beta, 0.25, 1e-12, step=OUT),
            sum(np.linalg.matrix_power(beta * a, t) for t in range(1, 60)),
        ),
        "two weights": (ThreeStep(share, one, step=OUT), a * share @ a.T @ a),
        "reversed bi-fan": (ThreeStep(one, share, step=IN), against),
        "reverse arc": (Adjacent(IN) * 0.5 + paths, a.T * 0.5 + a @ a),
        "pa": (out_x * in_y + paths, np.outer(out, into) + a @ a),
    }


@pytest.mark.parametrize(("n", "m", "skew"), [(420, 9000, 1.1), (60, 150, 0.0)])
@pytest.mark.usefixtures("many_chunks")
def test_the_engine_runs_on_ordered_pairs(n, m, skew):
    topology, a = directed(n, m, skew)
    is_open = (a == 0) & ~np.eye(n, dtype=bool)
    excluded = np.argwhere(is_open)[::7].astype(np.uint32)
    is_open[tuple(excluded.T)] = False
    pairs, only = np.argwhere(is_open).astype(np.uint32), Restriction(excluded=excluded)
    for name, (expression, dense) in formulas_on(topology, a).items():
        formula, expected = check(topology, expression), dense[is_open]
        assert_allclose(
            calls.score_pairs(topology, [formula], pairs, RUNNER)[:, 0], expected, 1e-10, err_msg=name
        )
        squares = calls.sweep(topology, [formula], lambda: Moments(1), RUNNER, excluded=excluded).squares
        assert_allclose(squares, (expected**2).sum(), 1e-10, err_msg=name)

        best = calls.best_pairs(topology, formula, 40, only, RUNNER)
        assert_allclose(best.scores, np.sort(expected)[::-1][:40], 1e-10, err_msg=name)
        own = calls.best_per_source(topology, formula, 3, only, RUNNER)
        best_three = -np.sort(-(dense * is_open)[topology.id_at[:-1]], axis=1)[:, :3]
        assert_allclose(own.scores[own.scores > 0], best_three[best_three > 0], 1e-10, err_msg=name)
        for sources, targets, scores in (best, own):
            assert_allclose(
                dense[topology.id_at[sources], topology.id_at[targets]], scores, 1e-10, err_msg=name
            )
        if name != "pa":
            matrix = calls.sparse_scores(topology, formula, RUNNER).toarray()
            assert_allclose(matrix[np.ix_(topology.position, topology.position)][is_open], expected, 1e-10)


def test_an_arc_is_no_step_of_its_own_bi_fans():
    topology, a = directed(40, 300, 0.8)
    other = 1 - np.eye(len(a))
    expected = np.einsum("xu,vu,vy,uy,vx->xy", a, a, a, other, other)
    formula = check(topology, ThreeStep(np.ones(len(a)), step=OUT))
    assert_array_equal(
        calls.score_pairs(topology, [formula], np.argwhere(a).astype(np.uint32), RUNNER)[:, 0],
        expected[a > 0],
    )


@given(small_graphs(), st.booleans())
def test_pairs_are_numbered_in_order(graph, has_sides):
    n = graph.num_nodes
    positions = list(itertools.combinations(range(n), 2))
    if has_sides:
        graph = fastlp.Graph(graph.edges, (range(n), range(n + 2)), bipartite=True)
        positions = list(itertools.product(range(n), range(n, 2 * n + 2)))
    space = graph.topology.space
    pairs = space.id_at[np.array(positions, int).reshape(-1, 2)]
    assert space.count == len(pairs)
    assert_array_equal(space.pairs_numbered(np.arange(space.count)), pairs)
    assert_array_equal(space.distinct(np.concatenate([pairs[::-1], pairs[:, ::-1]])), pairs)
    non_edges = NonEdges(space)
    assert_array_equal(non_edges.pairs_numbered(np.arange(non_edges.count)), pairs[~space.is_known(pairs)])
