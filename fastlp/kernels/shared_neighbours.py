"""Up to LANES two-step sums at once, for given pairs that come in runs of one source.

Why it is fast: the source's neighbours are numbered, and each one's weights are put in one vector. A target then
adds one vector for each of its own neighbours, which is a vector of zeros unless the source has that neighbour too.
If the targets' rows are longer than all the source's paths, it walks those paths instead, once for each sum.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, at, cut_second_steps, degree, row, row_downwards, span, times
from fastlp.kernels.grouping import run_end
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.pair_sums import fetch_ahead
from fastlp.kernels.simd import LANES, Vector, load, splat, store
from fastlp.kernels.two_step_rows import add_along


class NeighbourBuffers(NamedTuple):
    """A source's neighbours are numbered from 1, from the highest id down. Every other node has the number 0."""

    number: Array  # N zeros.
    weights: Array  # A vector for each number. That of 0 is zero.
    lanes: Array  # Room for one vector.
    sums: Array  # N, with any contents.
    cuts: Array  # (the largest degree, 2).


@kernel
def several_two_step_sums(
    first: Csr,
    second: Csr,
    second_back: Csr,
    path_counts: Array,
    are_rows: bool,
    weights: Array,
    xs: Array,
    ys: Array,
    buffers: NeighbourBuffers,
    out: Array,
) -> None:
    """Set ``out[c, i]`` to the sum of z's c-th weight over the paths ``xs[i]``-z-``ys[i]``.

    `weights` is (N, len(out)) flattened, with LANES more items after it. If the pairs `are_rows`, they are most of
    what their sources reach in some range of ids.
    """
    start = 0
    while start < len(xs):
        x = xs[start]
        stop = run_end(xs, start)
        number_neighbours(first, x, weights, len(out), buffers)
        along_paths = (path_counts[x] + stop - start) * len(out)
        if are_rows or rows_are_longer(second_back, ys, start, stop, along_paths):
            _sum_along_paths(first, second, x, ys, start, stop, buffers, out)
        else:
            for i in range(start, stop):
                fetch_ahead(second_back, ys, i)
                write_sums(_sum_along_row(second_back, at(ys, i), buffers), i, buffers, out)
        forget_numbers(first, x, buffers)
        start = stop


@inline
def number_neighbours(first: Csr, x: int, weights: Array, width: int, buffers: NeighbourBuffers) -> None:
    number = 1
    for p in row_downwards(first, x):
        z = at(first.indices, p)
        buffers.number[z] = number
        store(buffers.weights, number * LANES, times(first.weights, p, load(weights, z * width)))
        number += 1


@inline
def forget_numbers(first: Csr, x: int, buffers: NeighbourBuffers) -> None:
    for p in row(first, x):
        buffers.number[first.indices[p]] = 0


@inline
def rows_are_longer(csr: Csr, ys: Array, start: int, stop: int, length: float) -> bool:
    """Whether the rows of ``ys[start:stop]`` together are longer than `length`."""
    total = 0
    for i in span(start, stop):
        total += degree(csr, ys[i])
        if total > length:
            return True
    return False


@inline
def write_sums(sums: Vector, i: int, buffers: NeighbourBuffers, out: Array) -> None:
    store(buffers.lanes, 0, sums)
    for c in range(len(out)):
        out[c, unsigned(i)] = buffers.lanes[c]


@inline
def extremes_of(ys: Array, start: int, stop: int) -> tuple[int, int]:
    lowest = highest = at(ys, start)
    for i in span(start, stop):
        lowest, highest = min(lowest, ys[i]), max(highest, ys[i])
    return signed(lowest), signed(highest)


@inline
def _sum_along_row(second_back: Csr, y: int, buffers: NeighbourBuffers) -> Vector:
    sums = splat(0.0)
    last = unsigned(signed(second_back.indptr[y + 1]) - 1)
    for p in span(0, degree(second_back, y)):
        number = signed(buffers.number[second_back.indices[last - p]])
        sums = sums + times(second_back.weights, last - p, load(buffers.weights, number * LANES))
    return sums


@inline
def _sum_along_paths(
    first: Csr, second: Csr, x: int, ys: Array, start: int, stop: int, buffers: NeighbourBuffers, out: Array
) -> None:
    """Sum x's whole row from its lowest to its highest target, for one weight after another."""
    lowest, highest = extremes_of(ys, start, stop)
    cuts = buffers.cuts
    cut_second_steps(first, second, x, lowest, highest, cuts)
    for c in range(len(out)):
        for i in span(start, stop):
            buffers.sums[ys[i]] = 0.0
        for number in span(1, degree(first, x) + 1):
            j = unsigned(degree(first, x) - signed(number))
            weight = at(buffers.weights, signed(number) * LANES + c)
            add_along(second, span(cuts[j, 0], cuts[j, 1]), weight, buffers.sums)
        for i in span(start, stop):
            out[c, i] = buffers.sums[ys[i]]
