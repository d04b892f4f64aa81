"""One two-step sum for given pairs, which come in runs of one source.

Why it is fast: the source's weights are scattered once into an array of N zeros. Each target then adds up that
array along its own row, with no comparison and no branch. Where rows are very short, they are searched instead.

Every two-step sum in the package adds its terms from the highest node down. So a pair's sum is the same, to the
last bit, in every call. Where edges have weights, a path also counts as their product.
"""

from fastlp.kernels.csr import Csr, at, degree, edge_value, fetch_row, row, row_downwards, span, times
from fastlp.kernels.grouping import run_end
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.simd import prefetch

_SHORT_ROW = 4  # A row this short is searched sooner than it is scattered.
_LOPSIDED = 32  # So is a row that is this many times as long as that of its only target.


@kernel
def two_step_sum(
    first: Csr, second_back: Csr, weights: Array, xs: Array, ys: Array, scattered: Array, out: Array
) -> None:
    """Set ``out[i]`` to the sum of ``weights[z]`` over the paths ``xs[i]``-z-``ys[i]``. `scattered` is N zeros."""
    start = 0
    while start < len(xs):
        x = at(xs, start)
        stop = run_end(xs, start)
        is_lopsided = stop - start == 1 and _LOPSIDED * degree(second_back, at(ys, start)) < degree(first, x)
        if is_lopsided or degree(first, x) <= _SHORT_ROW:
            for i in range(start, stop):
                fetch_ahead(second_back, ys, i)
                out[unsigned(i)] = _sum_by_search(first, second_back, weights, x, at(ys, i))
        else:
            for p in row(first, x):
                scattered[first.indices[p]] = times(first.weights, p, weights[first.indices[p]])
            _gather_targets(second_back, ys, start, stop, scattered, out)
            for p in row(first, x):
                scattered[first.indices[p]] = 0.0
        start = stop


@inline
def _gather_targets(csr: Csr, ys: Array, start: int, stop: int, values: Array, out: Array) -> None:
    """Sum `values` along the rows of ``ys[start:stop]``.

    Two rows go at a time, so that one addition need not wait for the last. Sorted targets have rows of like length.
    """
    for i in range(start, stop - 1, 2):
        fetch_ahead(csr, ys, i)
        fetch_ahead(csr, ys, i + 1)
        a, b = at(ys, i), at(ys, i + 1)
        end_a, end_b = signed(csr.indptr[a + 1]), signed(csr.indptr[b + 1])
        both = min(degree(csr, a), degree(csr, b))
        total_a = total_b = 0.0
        for j in range(1, both + 1):
            total_a += times(csr.weights, end_a - j, values[at(csr.indices, end_a - j)])
            total_b += times(csr.weights, end_b - j, values[at(csr.indices, end_b - j)])
        out[unsigned(i)] = gather(csr, signed(csr.indptr[a]), end_a - both, values, total_a)
        out[unsigned(i + 1)] = gather(csr, signed(csr.indptr[b]), end_b - both, values, total_b)
    if (stop - start) & 1:
        fetch_ahead(csr, ys, stop - 1)
        y = at(ys, stop - 1)
        out[unsigned(stop - 1)] = gather(csr, signed(csr.indptr[y]), signed(csr.indptr[y + 1]), values, 0.0)


@inline
def _sum_by_search(first: Csr, second_back: Csr, weights: Array, x: int, y: int) -> float:
    total = 0.0
    if degree(first, x) == 0:
        return total
    lowest, highest = first.indices[first.indptr[x]], at(first.indices, first.indptr[x + 1] - 1)
    for p in row_downwards(second_back, y):
        z = at(second_back.indices, p)
        if unsigned(signed(z) - lowest) <= unsigned(highest - lowest):  # Both bounds in one comparison.
            total += times(second_back.weights, p, weights[z] * edge_value(first, x, z))
    return total


@inline
def gather(csr: Csr, start: int, stop: int, values: Array, total: float) -> float:
    """Add to `total` the `values` of ``csr.indices[start:stop]``, last first."""
    last = unsigned(stop - 1)
    for i in span(0, stop - start):
        total += times(csr.weights, last - i, values[csr.indices[last - i]])
    return total


@inline
def fetch_ahead(csr: Csr, ys: Array, i: int) -> None:
    """Have the rows of the coming targets in the cache by the time that they are read."""
    prefetch(csr.indptr, at(ys, min(i + 16, len(ys) - 1)))
    fetch_row(csr, at(ys, min(i + 8, len(ys) - 1)))
