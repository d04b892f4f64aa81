"""Listing the pairs of whole rows, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np

from fastlp.engine.cpu.scoring import Pairs, as_walk_sum
from fastlp.engine.cpu.scratch import Scratch
from fastlp.engine.cpu.series import Wanted, series_of_rows
from fastlp.engine.expression import Column, LongSum, Series, TwoStep
from fastlp.engine.planning.pathless import Pathless
from fastlp.engine.planning.plan import Plan
from fastlp.engine.planning.sweeps import far_mode
from fastlp.engine.planning.tiers import Tier
from fastlp.graph.topology import Topology
from fastlp.kernels.csr import Csr
from fastlp.kernels.jit import Array
from fastlp.kernels.scope import Scope
from fastlp.kernels.simd import LANES
from fastlp.kernels.two_step_rows import PairColumns, Selection, two_step_rows
from fastlp.kernels.walk_sweep import LISTED, TILE, Binning, SweptPairs, Tile, sweep_walks
from fastlp.kernels.walks import walk_rows

_BLOCK = 1 << 15  # A block ends with the row that brings it to so many pairs.
_NO_NODES = np.empty(0, np.uint32)


def row_blocks(
    topology: Topology,
    plan: Plan,
    scope: Scope,
    sources: Array,
    scratch: Scratch,
    tier: Tier | None = None,
    wanted: Wanted | None = None,
) -> Iterator[tuple[slice, Pairs]]:
    """Each block of `sources`, with the pairs of its rows that some sum reaches. The next block overwrites them.

    It lists all the pairs if the plan's score without a path could be anything. With a `tier`, it lists only that
    part of each row. A Series is exact only for the best of each row, if only those are `wanted`.
    """
    leader, selection = _leader_of(topology, plan) if tier is None else (tier.counter, tier.selection)
    rows_together = LANES if plan.long_sums else 1
    out = _columns(scratch, "near", _BLOCK + (topology.num_nodes + 1) * rows_together)
    start = 0
    while start < len(sources):
        rest = sources[start:]
        if isinstance(leader, Series):
            # A series can fall to 0 at a distance that another sum still reaches.
            with_zeros = plan.num_sums > 1
            rows, size = series_of_rows(topology, leader, scope, rest, scratch, out, wanted, with_zeros)
        elif isinstance(leader, LongSum):
            walks = as_walk_sum(topology, leader)
            rows, size = walk_rows(walks, scope, rest, _BLOCK, scratch.walks(walks), out)
        else:
            paths = _paths_of(topology, leader)
            rows, size = two_step_rows(
                *paths, scope, selection, rest, _BLOCK, rows_together, scratch.sums, out
            )
        known: dict[Column, Array] = {leader: out.sums[:size]} if leader and leader in plan.row_of else {}
        yield slice(start, start + rows), Pairs(out.xs[:size], out.ys[:size], known, are_rows=True)
        start += rows


def _leader_of(topology: Topology, plan: Plan) -> tuple[LongSum | TwoStep | None, Selection]:
    """The sum whose paths are walked to list a row."""
    if plan.pathless == Pathless.ANYTHING:
        return plan.widest_two_step, Selection(all_below=topology.num_nodes)
    return plan.widest_sum, Selection()


def _paths_of(topology: Topology, total: TwoStep | None) -> tuple[Csr, Csr, Array]:
    """The two steps and the weights. Without a sum, no node has a first step."""
    if total is None:
        nowhere = topology.keep(
            "no edges", lambda: Csr(np.zeros(topology.num_nodes + 2, np.uint32), _NO_NODES)
        )
        return nowhere, nowhere, np.empty(0)
    return topology.adjacency(total.first).csr, topology.adjacency(total.second).csr, total.weights


def swept_blocks(
    topology: Topology,
    plan: Plan,
    scope: Scope,
    sources: Array,
    scratch: Scratch,
    histogram: Array,
    binning: Binning | None,
) -> Iterator[tuple[Pairs, PairColumns]]:
    """The same pairs, as blocks of near and of far ones, less those counted in `histogram` or `binning`."""
    mode = topology.keep(("far mode", plan), lambda: far_mode(topology, plan))
    room = _BLOCK + (topology.num_nodes + 1) * LANES
    far = _columns(scratch, "far", room if mode == LISTED else 0)
    if mode is None:
        yield from ((pairs, far) for _, pairs in row_blocks(topology, plan, scope, sources, scratch))
        return
    leader = plan.widest_sum
    assert isinstance(leader, LongSum)
    walks = as_walk_sum(topology, leader)
    near = _columns(scratch, "near", room)
    out = SweptPairs(near, far, mode, binning, histogram)
    targets, near_lanes, far_lanes = np.empty((3, TILE), np.int64)
    tile = Tile(targets, np.empty(TILE * LANES, walks.weights.dtype), near_lanes, far_lanes)
    while len(sources):
        rows, num_near, num_far = sweep_walks(walks, scope, sources, _BLOCK, scratch.walks(walks), tile, out)
        known: dict[Column, Array] = {leader: near.sums[:num_near]} if leader in plan.row_of else {}
        yield (
            Pairs(near.xs[:num_near], near.ys[:num_near], known, are_rows=True),
            PairColumns(far.xs[:num_far], far.ys[:num_far], far.sums[:num_far]),
        )
        sources = sources[rows:]


def _columns(scratch: Scratch, name: str, room: int) -> PairColumns:
    return PairColumns(
        scratch.buffer(f"{name} xs", room, np.uint32),
        scratch.buffer(f"{name} ys", room, np.uint32),
        scratch.buffer(f"{name} sums", room),
    )
