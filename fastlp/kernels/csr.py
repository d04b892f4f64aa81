"""The adjacency arrays, and the kernels that build and query them."""

from typing import Any, NamedTuple

import numpy as np

from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.simd import prefetch

HUBS = 64  # So many of the largest nodes have a bit in one word for each node.
_AHEAD = 16  # How far ahead of a loop its data is fetched into the cache.


class Csr(NamedTuple):
    """Node x's neighbours are ``indices[indptr[x]:indptr[x + 1]]``, ascending. Both are uint32."""

    indptr: Array
    indices: Array
    weights: Array | None = None  # Beside `indices`. Where it is None, Numba compiles the weighting away.
    heaviest: Array | None = None  # The largest weight in each row.


@inline
def times(factors: Array | None, place: int, value: Any) -> Any:
    """A number or a vector, times ``factors[place]`` if there are factors."""
    return value if factors is None else value * factors[unsigned(place)]


@inline
def span(start: int, stop: int) -> range:
    """A range of unsigned integers, which spare Numba's check for negative subscripts."""
    return range(unsigned(start), unsigned(stop))


@inline
def row(csr: Csr, x: int) -> range:
    """The places of x's neighbours in ``csr.indices``."""
    return span(csr.indptr[x], csr.indptr[x + 1])


@inline
def row_downwards(csr: Csr, x: int) -> range:
    """The same places, from the highest neighbour to the lowest."""
    return range(signed(csr.indptr[x + 1]) - 1, signed(csr.indptr[x]) - 1, -1)


@inline
def _prefetch_any(array: Array | None, place: int) -> None:
    if array is not None:
        prefetch(array, place)


@inline
def fetch_row(csr: Csr, x: int) -> None:
    """Start bringing the beginning of x's row into the cache."""
    prefetch(csr.indices, csr.indptr[x])
    _prefetch_any(csr.weights, csr.indptr[x])


@inline
def degree(csr: Csr, x: int) -> int:
    return signed(csr.indptr[x + 1]) - signed(csr.indptr[x])


@inline
def at(array: Array, i: int) -> Any:
    """``array[i]`` for an i that is known not to be negative."""
    return array[unsigned(i)]


@inline
def first_at_least(csr: Csr, x: int, y: int) -> int:
    """The first place in x's row whose node is y or more, or else the row's end; by branch-free search."""
    low = signed(csr.indptr[x])
    size = degree(csr, x)
    if size == 0:
        return low
    while size > 1:
        half = size >> 1
        low += half if at(csr.indices, low + half - 1) < y else 0
        size -= half
    return low + (at(csr.indices, low) < y)


@inline
def between(csr: Csr, x: int, lowest: int, highest: int) -> range:
    """The places of x's neighbours from `lowest` to `highest`."""
    start, stop = signed(csr.indptr[x]), signed(csr.indptr[x + 1])
    if start < stop and at(csr.indices, stop - 1) > highest:
        stop = first_at_least(csr, x, highest + 1)
    if start < stop and at(csr.indices, start) < lowest:
        start = first_at_least(csr, x, lowest)
    return span(start, stop)


@inline
def cut_second_steps(first: Csr, second: Csr, x: int, lowest: int, highest: int, cuts: Array) -> None:
    """Set ``cuts[j]`` to the start and the stop of `between` in `second`, for x's j-th neighbour in `first`."""
    for j in range(degree(first, x)):
        places = between(second, at(first.indices, first.indptr[x] + j), lowest, highest)
        cuts[j, 0], cuts[j, 1] = places.start, places.stop


@inline
def edge_value(csr: Csr, x: int, y: int) -> float:
    """The weight of the edge x-y, which is 1 in a plain graph; 0 if there is none."""
    place = first_at_least(csr, x, y)
    is_edge = place < csr.indptr[x + 1] and at(csr.indices, place) == y
    return times(csr.weights, place, 1.0) if is_edge else 0.0


@kernel
def place_weights(csr: Csr, ends: Array, weights: Array, out: Array, heaviest: Array) -> None:
    """Raise `out`, which is beside ``csr.indices``, and each row's `heaviest`, to the weights of the edges `ends`."""
    for i in range(len(ends)):
        for x, y in ((ends[i, 0], ends[i, 1]), (ends[i, 1], ends[i, 0])):
            place = first_at_least(csr, x, y)
            out[place] = max(out[place], weights[i])
            heaviest[x] = max(heaviest[x], weights[i])


@kernel
def look_up_edges(csr: Csr, xs: Array, ys: Array, out: Array) -> None:
    """Set ``out[i]`` to the `edge_value` from ``xs[i]`` to ``ys[i]``."""
    for i in range(len(xs)):
        out[i] = edge_value(csr, xs[i], ys[i])


@kernel
def bucket_edges(ends: Array, starts: Array, buckets: Array, seen: Array, degrees: Array) -> int:
    """Gather each node's distinct neighbours, unsorted, and return the number of self-loops dropped.

    `ends` is (M, 2). Node x's go to ``buckets[starts[x]:starts[x] + degrees[x]]``. `starts` (N + 1),
    `seen` and `degrees` (N) come zeroed; `buckets` has room for 2M.
    """
    loops = 0
    for i in range(len(ends)):
        starts[ends[i, 0]] += 1
        starts[ends[i, 1]] += 1
        loops += ends[i, 0] == ends[i, 1]
    for x in range(len(degrees)):
        starts[x + 1] += starts[x]
    for i in range(len(ends)):
        x, y = ends[i, 0], ends[i, 1]
        prefetch(buckets, signed(starts[ends[unsigned(min(i + _AHEAD, len(ends) - 1)), 1]]) - 1)
        starts[x] = place = starts[x] - np.uint32(1)
        buckets[place] = y
        starts[y] = place = starts[y] - np.uint32(1)
        buckets[place] = x
    for x in range(len(degrees)):
        kept = signed(starts[x])
        seen[x] = x + 1
        for p in span(starts[x], starts[x + 1]):
            y = buckets[p]
            if seen[y] != x + 1:
                buckets[unsigned(kept)], seen[y] = y, x + 1
                kept += 1
        degrees[x] = kept - starts[x]
    return loops


@kernel
def transpose(
    starts: Array, degrees: Array, buckets: Array, order: Array, cursors: Array, indices: Array
) -> None:
    """Turn symmetric, unsorted rows into sorted ones in which old node ``order[i]`` is called i.

    ``cursors[old]`` is where that node's new row begins in `indices`; it is used up.
    """
    for new in range(len(order)):
        old = order[new]
        prefetch(buckets, starts[order[min(new + 4, len(order) - 1)]])
        for p in span(starts[old], starts[old] + degrees[old]):
            neighbour = buckets[p]
            place = cursors[neighbour]
            prefetch(indices, place + _AHEAD)
            indices[place], cursors[neighbour] = new, place + 1


@kernel
def sum_neighbours(csr: Csr, values: Array, out: Array) -> None:
    """``out = A @ values``."""
    for x in range(len(out)):
        total = 0.0
        for p in row(csr, x):
            total += times(csr.weights, p, values[csr.indices[p]])
        out[x] = total


@kernel
def largest_neighbour(csr: Csr, values: Array, out: Array) -> None:
    """Set ``out[x]`` to the largest of the terms that `sum_neighbours` adds up, or to 0 if that is larger."""
    for x in range(len(out)):
        largest = 0.0
        for p in row(csr, x):
            largest = max(largest, times(csr.weights, p, values[csr.indices[p]]))
        out[x] = largest


@kernel
def find_diagonal(csr: Csr, out: Array) -> None:
    """Set ``out[x]`` to the place in x's row where the nodes below x end."""
    for x in range(len(out)):
        out[x] = first_at_least(csr, x, x)


@kernel
def mark_hubs(csr: Csr, hub_bits: Array) -> None:
    """Set bit ``HUBS - 1 - z`` of the zeroed ``hub_bits[y]`` if y is in the row of z, for the first HUBS nodes z."""
    for z in range(min(HUBS, len(hub_bits))):
        for p in row(csr, z):
            hub_bits[csr.indices[p]] |= 1 << (HUBS - 1 - z)


@kernel
def count_triangles(csr: Csr, diagonal: Array, first: int, last: int, marks: Array, counts: Array) -> None:
    """Add each triangle whose highest node is in [first, last) to `counts` at its three corners.

    Only steps to lower nodes are taken, so a hub's long row is never walked. `marks` is N zeros.
    """
    indptr, indices = csr.indptr, csr.indices
    for x in range(first, last):
        for p in span(indptr[x], diagonal[x]):
            u = indices[p]
            closed = 0
            for q in span(indptr[u], diagonal[u]):
                v = indices[q]
                closed += marks[v]
                counts[v] += marks[v]
            counts[u] += closed
            counts[x] += closed
            marks[u] = 1
        for p in span(indptr[x], diagonal[x]):
            marks[indices[p]] = 0


@kernel
def list_edges(csr: Csr, position: Array, id_at: Array, cursors: Array, ends: Array) -> None:
    """List the edges in (M, 2) `ends` by position, the earlier end first. `cursors` is N + 1 zeros."""
    for at_x in range(len(position)):
        later = 0
        for p in row(csr, id_at[at_x]):
            later += position[csr.indices[p]] > at_x
        cursors[at_x + 1] = cursors[at_x] + later
    for at_y in range(len(position)):
        for p in row(csr, id_at[at_y]):
            at_x_end = position[csr.indices[p]]
            if at_x_end < at_y:
                ends[cursors[at_x_end], 0], ends[cursors[at_x_end], 1] = csr.indices[p], id_at[at_y]
                cursors[at_x_end] += 1


@kernel
def order_by_neighbourhood(csr: Csr, seen: Array, stack: Array, order: Array) -> None:
    """List the nodes so that those close in the list share neighbours. `seen` is N zeros."""
    listed = 0
    for root in range(len(order)):
        if seen[root]:
            continue
        seen[root], stack[0], order[listed] = 1, root, root
        listed += 1
        waiting = 1
        while waiting:
            waiting -= 1
            for p in row(csr, stack[waiting]):
                y = csr.indices[p]
                if not seen[y]:
                    seen[y], stack[waiting], order[listed] = 1, y, y
                    listed += 1
                    waiting += 1
