"""A sum over walks for all the pairs of some rows, when only the scores matter and their order does not.

A pair is *near* if a shorter walk joins it too, and otherwise *far*. Most pairs are far, and a far pair's sums over
two steps are 0. So only the near pairs are sorted into rows, for other kernels to go on with.

Why it is fast: far pairs go straight from the lanes to one list or, if their sums are whole numbers, to a histogram.
And a pair that could be in two rows is taken in that of its lower id. The last step then reads the row of the other
end, which is the shorter one if ids go by falling degree.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, at
from fastlp.kernels.frontier import WalkSum, find_next, free_slots, pull, spread
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.scaling import scaled
from fastlp.kernels.scope import Scope, is_target
from fastlp.kernels.score_bins import ScoreBins, count_in_bins
from fastlp.kernels.shared_neighbours import extremes_of
from fastlp.kernels.simd import (
    LANES,
    as_doubles,
    at_least,
    in_register,
    keep,
    load,
    lowest_bit,
    splat,
    splat_like,
    store,
)
from fastlp.kernels.two_step_rows import PairColumns
from fastlp.kernels.walk_top import WalkIndex
from fastlp.kernels.walks import WalkBuffers, close_gaps, open_lanes, toggle_barred

# What is done with the far pairs.
AS_NEAR, LISTED, COUNTED = range(3)
COUNTED_BELOW = 512  # The histogram holds the sums below this. A far pair with a larger sum is taken as near.
TILE = 64  # So many targets take the last step together, so that their waits for memory overlap.


class Tile(NamedTuple):
    """Some targets of a block of sources."""

    targets: Array  # TILE.
    sums: Array  # A vector for each target, of the frontier's kind of number.
    near: Array  # For each target, a bit for each lane with which it is a near pair.
    far: Array  # Likewise.


class Binning(NamedTuple):
    """A formula that is one scaled sum can have most of its pairs counted in bins, whether they are near or far."""

    formula: WalkIndex
    bins: ScoreBins


class SweptPairs(NamedTuple):
    """Where the pairs go. Each list needs room for LANES * (N + 1) more than the `enough` of `sweep_walks`."""

    near: PairColumns  # In runs of one source, with ascending targets.
    far: PairColumns
    far_mode: int
    binning: Binning | None
    # ``histogram[s * LANES + lane]`` counts far pairs with the sum s. For s = 0 it means nothing.
    histogram: Array


@kernel
def sweep_walks(
    walks: WalkSum,
    scope: Scope,
    sources: Array,
    enough: int,
    buffers: WalkBuffers,
    tile: Tile,
    out: SweptPairs,
) -> tuple[int, int, int]:
    """Put in `out` the pairs of the sources' rows that a walk of any of the lengths joins.

    Here a triangular row holds the targets above its source. No source may be a target in a scope with roles.
    It stops after the block that brings the lists to `enough`. Returns the numbers of rows, near and far pairs.
    """
    frontier = buffers.frontier
    num_near = num_far = signed(0)
    for done in range(0, len(sources), LANES):
        block = sources[done : done + LANES]
        size = spread(walks, block, frontier)
        lowest, highest = extremes_of(block, signed(0), len(block))
        count = find_next(walks.ahead, size, lowest if scope.triangular else 0, frontier)
        toggle_barred(scope, block, buffers.barred)
        open_lanes(num_near, count, buffers.lane_counts)
        for start in range(0, count, TILE):
            targets = frontier.found[start : min(start + TILE, count)]
            filled = _fill_tile(walks.back, scope, block, highest, targets, out.far_mode, buffers, tile)
            _count_in_bins(out.binning, block, tile, filled, buffers)
            _list_near(tile, filled, buffers.lane_counts, out.near)
            if out.far_mode == COUNTED:
                _count_far(tile, filled, out.histogram)
            else:
                num_far = _list_far(block, tile, filled, num_far, out.far)
        num_near = close_gaps(block, num_near, count, buffers.lane_counts, out.near)
        toggle_barred(scope, block, buffers.barred)
        free_slots(frontier.nodes, size, frontier)
        if num_near + num_far >= enough:
            return done + len(block), num_near, num_far
    return len(sources), num_near, num_far


@inline
def _fill_tile(
    back: Csr,
    scope: Scope,
    block: Array,
    highest_source: int,
    targets: Array,
    far_mode: int,
    buffers: WalkBuffers,
    tile: Tile,
) -> int:
    """Take the last step to the `targets`, and keep those that are in some pair. Returns their number."""
    frontier = buffers.frontier
    filled = 0
    for y in targets:
        allowed = ~signed(buffers.barred[y])
        if scope.triangular and y <= highest_source:
            allowed &= _lanes_below(block, y)
        if allowed and y < len(scope.position) and is_target(scope, y):
            near = signed(frontier.lanes[frontier.slot[y]])
            if far_mode == COUNTED:  # A count shows by itself whether a walk has arrived, which is quicker.
                sums = pull(back, y, frontier)[0]
                lanes = near | at_least(sums, splat_like(tile.sums, 1))
            else:
                sums, lanes = pull(back, y, frontier)
            lanes &= allowed
            near = lanes if far_mode == AS_NEAR else lanes & near
            place = unsigned(filled)
            tile.targets[place], tile.near[place], tile.far[place] = y, near, lanes & ~near
            store(tile.sums, filled * LANES, sums)
            filled += lanes != 0
    if far_mode == COUNTED:
        for t in range(filled):
            too_large = at_least(load(tile.sums, t * LANES), splat_like(tile.sums, COUNTED_BELOW))
            tile.near[t] |= tile.far[t] & too_large
            tile.far[t] &= ~too_large
    return filled


@inline
def _lanes_below(block: Array, y: int) -> int:
    lanes = 0
    for lane in range(len(block)):
        lanes |= (block[lane] < y) << lane
    return lanes


@inline
def _count_in_bins(
    binning: Binning | None, block: Array, tile: Tile, filled: int, buffers: WalkBuffers
) -> None:
    """Count the pairs that can be counted, and take them out of the tile."""
    if binning is None:
        return
    index, frontier, room = binning.formula, buffers.frontier, buffers.lane_values
    for lane in range(len(block)):
        room[lane] = index.source_values[block[lane]]
    source_values = load(room, 0)
    for t in range(filled):
        y = unsigned(tile.targets[t])
        shorter = as_doubles(load(frontier.arrived, frontier.slot[y] * LANES)) * index.shorter
        total = shorter + as_doubles(load(tile.sums, t * LANES)) * index.longer
        scores = scaled(index.scaling, total, source_values, splat(index.target_values[y]))
        left = count_in_bins(binning.bins, scores, tile.near[t] | tile.far[t], room)
        tile.near[t] &= left
        tile.far[t] &= left


@inline
def _list_near(tile: Tile, filled: int, ends: Array, out: PairColumns) -> None:
    """Add the near pairs to the lists of their lanes, which end at `ends`."""
    for t in range(filled):
        lanes = tile.near[t]
        while lanes:
            lane = lowest_bit(lanes)
            end = unsigned(at(ends, lane))
            out.ys[end], out.sums[end] = tile.targets[t], at(tile.sums, t * LANES + lane)
            ends[unsigned(lane)] += 1
            lanes &= lanes - 1


@inline
def _list_far(block: Array, tile: Tile, filled: int, size: int, out: PairColumns) -> int:
    """Add the far pairs to a list of `size` pairs. Returns its new size."""
    for t in range(filled):
        lanes = tile.far[t]
        while lanes:
            lane = lowest_bit(lanes)
            end = unsigned(size)
            out.xs[end], out.ys[end] = at(block, lane), tile.targets[t]
            out.sums[end] = at(tile.sums, t * LANES + lane)
            size += 1
            lanes &= lanes - 1
    return size


@inline
def _count_far(tile: Tile, filled: int, histogram: Array) -> None:
    """Other lanes are counted too, as zeros, which is quicker than a loop whose length varies."""
    sums, histogram = in_register(tile.sums), in_register(histogram)
    for t in range(filled):
        store(sums, t * LANES, keep(tile.far[t], load(sums, t * LANES)))
    for t in range(filled):
        for lane in range(LANES):
            histogram[unsigned(signed(at(sums, t * LANES + lane)) * LANES + lane)] += 1
