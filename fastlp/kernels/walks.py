"""Sums over walks of three steps or more, for whole rows and for given pairs.

A block of sources spreads up to the last step, as ``frontier`` describes. Each target then pulls that step.
"""

from typing import NamedTuple

from fastlp.kernels.csr import row, span
from fastlp.kernels.frontier import (
    Frontier,
    WalkSum,
    collect_marked,
    find_next,
    free_slots,
    mark,
    pull,
    spread,
)
from fastlp.kernels.grouping import take_sources
from fastlp.kernels.jit import Array, inline, kernel, routine, signed, unsigned
from fastlp.kernels.scope import Scope, is_target, roles_allow, row_limit
from fastlp.kernels.simd import LANES, as_doubles, lowest_bit, store
from fastlp.kernels.two_step_rows import PairColumns


class WalkBuffers(NamedTuple):
    frontier: Frontier
    barred: Array  # N zeros: a bit for each lane whose row may not hold the node.
    lane_values: Array  # Room for one vector.
    lane_counts: Array  # LANES integers.


@routine
def toggle_barred(scope: Scope, sources: Array, barred: Array) -> int:
    """Flip each lane's bit at the nodes that its row never holds. Returns the highest of the rows' limits."""
    limit = 0
    for lane in range(len(sources)):
        x = sources[lane]
        limit = max(limit, row_limit(scope, x))
        barred[x] ^= 1 << lane
        for p in row(scope.known, x):
            barred[scope.known.indices[p]] ^= 1 << lane
        if scope.has_exclusions:
            for p in row(scope.excluded, x):
                barred[scope.excluded.indices[p]] ^= 1 << lane
    return limit


@kernel
def walk_rows(
    walks: WalkSum,
    scope: Scope,
    sources: Array,
    enough: int,
    buffers: WalkBuffers,
    out: PairColumns,
) -> tuple[int, int]:
    """List in `out` the pairs of the sources' rows that a walk of any of the lengths joins.

    It stops after the block that brings the list to `enough`, so the outputs need room for LANES * N more than
    that. Returns the number of rows and of pairs.
    """
    frontier = buffers.frontier
    filled = 0
    for done in range(0, len(sources), LANES):
        block = sources[done : done + LANES]
        size = spread(walks, block, frontier)
        count = find_next(walks.ahead, size, 0, frontier)
        limit = toggle_barred(scope, block, buffers.barred)
        room = min(count, limit)
        open_lanes(filled, room, buffers.lane_counts)
        _list_by_lane(walks, scope, block, count, limit, buffers, out)
        filled = close_gaps(block, filled, room, buffers.lane_counts, out)
        toggle_barred(scope, block, buffers.barred)
        free_slots(frontier.nodes, size, frontier)
        if filled >= enough:
            return done + len(block), filled
    return len(sources), filled


@inline
def _list_by_lane(
    walks: WalkSum,
    scope: Scope,
    block: Array,
    count: int,
    limit: int,
    buffers: WalkBuffers,
    out: PairColumns,
) -> None:
    """Take the last step to the `count` nodes found. Each lane adds its targets to its own list."""
    ends = buffers.lane_counts
    for j in range(count):
        y = buffers.frontier.found[j]
        if y >= limit:
            break
        if not is_target(scope, y):
            continue
        sums, lanes = pull(walks.back, y, buffers.frontier)
        store(buffers.lane_values, 0, as_doubles(sums))
        lanes &= ~signed(buffers.barred[y])
        while lanes:
            own = unsigned(lowest_bit(lanes))
            end = unsigned(ends[own])
            out.ys[end], out.sums[end] = y, buffers.lane_values[own]
            ends[own] += (y < row_limit(scope, block[own])) & roles_allow(scope, block[own], y)
            lanes &= lanes - 1


@inline
def open_lanes(start: int, room: int, ends: Array) -> None:
    """Give each lane an empty list with its own `room` after `start`. `ends` says where each list ends."""
    for lane in range(LANES):
        ends[lane] = start + lane * room


@inline
def close_gaps(block: Array, start: int, room: int, ends: Array, out: PairColumns) -> int:
    """Move the lanes' lists together and write their sources. Returns where they end."""
    xs, ys, sums = out
    filled = start
    for lane in range(len(block)):
        for p in span(start + lane * room, ends[lane]):
            end = unsigned(filled)
            xs[end], ys[end], sums[end] = block[lane], ys[p], sums[p]
            filled += 1
    return filled


@kernel
def walk_pairs(walks: WalkSum, xs: Array, ys: Array, block: Array, frontier: Frontier, out: Array) -> None:
    """Set ``out[i]`` to the sum for ``xs[i]``, ``ys[i]``. Walks may use the pair's own edge.

    Each run of one source takes a lane. `block` is room for LANES ids.
    """
    start = 0
    while start < len(xs):
        stop, width = take_sources(xs, start, block)
        size = spread(walks, block[:width], frontier)
        count = _step_to_targets(walks, ys[start:stop], size, frontier)
        lane = 0
        for p in range(start, stop):
            lane += xs[p] != block[lane]
            out[p] = frontier.arrived[frontier.slot[ys[p]] * LANES + lane]
        free_slots(frontier.found, count, frontier)
        start = stop


@inline
def _step_to_targets(walks: WalkSum, targets: Array, size: int, frontier: Frontier) -> int:
    """Take the last step once for each distinct target, and give the slots to those. Returns their number."""
    for y in targets:
        mark(frontier, y)
    count = collect_marked(frontier)
    for j in range(count):
        store(frontier.arrived, (j + 1) * LANES, pull(walks.back, frontier.found[j], frontier)[0])
    free_slots(frontier.nodes, size, frontier)
    for j in range(count):
        frontier.slot[frontier.found[j]] = j + 1
    return count
