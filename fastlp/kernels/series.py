"""Sums over walks of every length, for LANES sources at once, one in each lane of a vector.

The sums solve a linear system: what arrives at a node is the sum of what leaves its neighbours, and what leaves
it is that times its weight, plus a constant at the source. Gauss-Seidel iterations solve it from zero.

Why it is exact: no term is negative, so nothing cancels, and a tiny sum is as accurate as a large one. Sums
only rise, in floating point too, so they settle on the same values in whichever order the nodes are visited.
Over-relaxed sums can also fall, and are only within the tolerance of those values.
Why it is fast: an iteration uses new values at once, which halves their number, and it visits only the nodes reached.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, row, times
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.scope import Scope, mark_barred, roles_allow, row_limit
from fastlp.kernels.simd import LANES, Vector, at_least, keep, load, prefetch, splat, store

SMALLEST = 1e-270  # Smaller sums count as 0, before they reach the range in which floats lose digits.
UNREACHED, REACHED, SPREAD = range(3)  # A node has spread once all its neighbours are reached.

_AHEAD = 24
_ALL_LANES = (1 << LANES) - 1


class SeriesBuffers(NamedTuple):
    """The state of the sums of up to LANES sources. Between blocks, all but `reached` is zero."""

    arrived: Array  # A vector for each node: the sums so far.
    leaving: Array  # A vector for each node.
    source_lanes: Array  # For each node, a bit for each lane whose source it is.
    stage: Array  # For each node: UNREACHED, REACHED or SPREAD.
    reached: Array  # The nodes that are not UNREACHED, nearest first.
    largest_rise: Array  # For each lane, the most that `leaving` rose at any node in the last iteration.
    negligible: Array  # For each lane, a change in `leaving` that is too small to matter.


@kernel
def iterate(
    ahead: Csr,
    back: Csr,
    weights: Array,
    constant: float,
    relaxation: float,
    tolerance: float,
    buffers: SeriesBuffers,
    count: int,
) -> tuple[int, bool]:
    """Update the first `count` reached nodes once, and reach the neighbours of those that have become positive.

    Returns the new count, and whether every change was negligible or within `tolerance` of its sum. Each change is
    carried on by the share `relaxation` of itself; if that is not 0, sums can overshoot and fall again.
    `weights` has a value for each node, and one for the unknown node.
    """
    settled = _ALL_LANES
    largest_rise, negligible = splat(0.0), load(buffers.negligible, 0)
    for i in range(count):
        y = buffers.reached[i]
        place = signed(y) * LANES
        arrived = _arriving(back, y, buffers.leaving)
        leaving = arrived * splat(weights[y]) + keep(signed(buffers.source_lanes[y]), splat(constant))
        rise = leaving - load(buffers.leaving, place)
        settled &= at_least(leaving * splat(tolerance) + negligible, max(rise, splat(0.0) - rise))
        largest_rise = max(largest_rise, rise)
        store(buffers.arrived, place, arrived)
        store(buffers.leaving, place, leaving + rise * splat(relaxation))
        if buffers.stage[y] == REACHED and at_least(splat(0.0), leaving) != _ALL_LANES:
            count = _reach_neighbours(ahead, y, buffers, count)
    store(buffers.largest_rise, 0, largest_rise)
    return count, settled == _ALL_LANES


@inline
def _arriving(csr: Csr, y: int, leaving: Array) -> Vector:
    total = splat(0.0)
    last = unsigned(len(csr.indices) - 1)
    for p in row(csr, y):
        # Looking past the end of this row pays too, since rows are likely to come in order.
        coming = signed(csr.indices[min(p + unsigned(_AHEAD), last)]) * LANES
        prefetch(leaving, coming)
        prefetch(leaving, coming + LANES // 2)
        total = total + times(csr.weights, p, load(leaving, signed(csr.indices[p]) * LANES))
    return keep(at_least(total, splat(SMALLEST)), total)


@inline
def _reach_neighbours(csr: Csr, y: int, buffers: SeriesBuffers, count: int) -> int:
    buffers.stage[y] = SPREAD
    for p in row(csr, y):
        if buffers.stage[csr.indices[p]] == UNREACHED:
            buffers.stage[csr.indices[p]] = REACHED
            buffers.reached[unsigned(count)] = csr.indices[p]
            count += 1
    return count


@kernel
def list_rows(
    scope: Scope,
    sources: Array,
    targets: Array,
    least: Array,
    arrived: Array,
    barred: Array,
    xs: Array,
    ys: Array,
    out: Array,
) -> int:
    """List the pairs of the sources' rows that end among `targets` and reach their lane's `least` sum.

    Returns their number. `barred` is N zeros, and the outputs need room for every source with every target.
    """
    filled = 0
    for lane in range(len(sources)):
        x = sources[lane]
        mark_barred(scope, x, barred, 1)
        for y in targets:
            total = arrived[unsigned(signed(y) * LANES + lane)]
            if (
                total >= least[lane]
                and y < row_limit(scope, x)
                and not barred[y]
                and roles_allow(scope, x, y)
            ):
                xs[filled] = x
                ys[filled] = y
                out[filled] = total
                filled += 1
        mark_barred(scope, x, barred, 0)
    return filled
