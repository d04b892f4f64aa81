"""One pass over the scores of all non-edges.

Only the pairs that have a path are visited. ``engine.unvisited`` accounts for the others.
"""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastlp.engine.cpu.ranker import walk_index
from fastlp.engine.cpu.rows import swept_blocks
from fastlp.engine.cpu.scoring import scored_far_pieces, scored_pieces
from fastlp.engine.cpu.scratch import borrow_scratch
from fastlp.engine.planning.cost import banded_chunks, row_chunks
from fastlp.engine.planning.plan import Plan
from fastlp.engine.planning.program import run_program
from fastlp.engine.planning.sweeps import Coarse, far_mode, far_program
from fastlp.engine.reducers import Reducer
from fastlp.engine.unvisited import add_unvisited_pairs, count_pairs, new_pair_counts, sweep_scope
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array
from fastlp.kernels.scope import Scope
from fastlp.kernels.score_bins import bins_around
from fastlp.kernels.simd import LANES
from fastlp.kernels.walk_sweep import COUNTED_BELOW, Binning
from fastlp.runner import Runner, grouped


class _Swept[R: Reducer](NamedTuple):
    """What has been seen of the pairs that have a path."""

    reducer: R
    visited: Array  # The counts of the pairs that the reducer was given.
    counted: Array  # The others were only counted: by their bin if there are bins, and else by their one sum.


def sweep[R: Reducer](
    topology: Topology,
    plan: Plan,
    new_reducer: Callable[[], R],
    runner: Runner,
    excluded: Array | None,
    sources: Array | None,
    label: str,
    coarse: Coarse | None,
) -> R:
    space = topology.space
    scope = sweep_scope(topology, sources, excluded)
    if sources is None and scope.triangular and far_mode(topology, plan) is not None:
        rows, chunks = banded_chunks(topology, plan, runner)
    else:
        rows, chunks = (
            topology.row_order if sources is None else sources,
            row_chunks(topology, plan, sources, runner),
        )
    groups = grouped(chunks, runner.parts(16))
    job = functools.partial(_reduce_rows, plan, new_reducer, space.detached(scope), rows, label, coarse)
    swept = _merged(part for _, part in runner.spread(topology, job, groups, len(groups), label))
    _add_counted_pairs(topology, plan, coarse, swept)
    seen = swept.visited + swept.counted.sum()  # Pairs are only counted if the degrees do not matter.
    add_unvisited_pairs(topology, plan, scope, rows, seen, swept.reducer)
    return swept.reducer


def _reduce_rows[R: Reducer](
    plan: Plan,
    new_reducer: Callable[[], R],
    scope: Scope,
    rows: Array,
    label: str,
    coarse: Coarse | None,
    topology: Topology,
    chunks: Sequence[slice],
    runner: Runner,
) -> _Swept[R]:
    scope = topology.space.attached(scope)
    index = coarse and walk_index(topology, coarse.scaled)

    def work(share: Iterator[slice]) -> _Swept[R]:
        reducer = new_reducer()
        visited = new_pair_counts(topology, plan)
        histogram = np.zeros((COUNTED_BELOW if plan.long_sums else 0, LANES), np.int64)
        binning = Binning(index, bins_around(coarse.levels)) if coarse and index else None
        with borrow_scratch(topology) as scratch:
            for chunk in share:
                blocks = swept_blocks(topology, plan, scope, rows[chunk], scratch, histogram.ravel(), binning)
                for near, far in blocks:
                    for _, scores in scored_pieces(topology, plan, near, scratch):
                        reducer.add(scores)
                    for scores in scored_far_pieces(topology, plan, far, scratch):
                        reducer.add(scores)
                    count_pairs(topology, plan, near.xs, near.ys, visited)
                    count_pairs(topology, plan, far.xs, far.ys, visited)
        histogram[:1] = 0
        return _Swept(reducer, visited, binning.bins.counts.clip(0) if binning else histogram.sum(axis=1))

    return _merged(runner.run(work, chunks, label))


def _merged[R: Reducer](parts: Iterable[_Swept[R]]) -> _Swept[R]:
    others = iter(parts)
    reducer, visited, counted = next(others)
    for other in others:
        reducer.absorb(other.reducer)
        visited, counted = visited + other.visited, counted + other.counted
    return _Swept(reducer, visited, counted)


def _add_counted_pairs[R: Reducer](
    topology: Topology, plan: Plan, coarse: Coarse | None, swept: _Swept[R]
) -> None:
    """One score stands for all the pairs in a bin, or for all the far pairs with the same sum."""
    places = np.flatnonzero(swept.counted)
    if len(places) == 0:
        return
    if coarse:
        scores = bins_around(coarse.levels).scores_of(places)[None]
    else:
        nobody = np.full(len(places), topology.num_nodes, np.uint32)
        scores = run_program(far_program(plan), nobody, nobody, places[None].astype(float))
    swept.reducer.add(scores, swept.counted[places])
