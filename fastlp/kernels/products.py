"""Dot products of sparse rows: for given pairs, and for top lists.

Both add a pair's terms in the order of their slots, so that a pair has the same score in every call.
Why the lists are fast: a source visits only the targets with which it shares a slot.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, at, degree, edge_value, first_at_least, row, span
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.lists import Lists, floor_of, list_of, offer, share_floor
from fastlp.kernels.rounding import rounded
from fastlp.kernels.scope import Scope, key_of, roles_allow, row_limit
from fastlp.kernels.simd import LANES, at_least, load, lowest_bit, splat, store

_SCAN = 8  # Looking at so many sums in turn, in vectors, takes about as long as following one entry.
_LOPSIDED = 8  # A row that is so many times as long as the other is searched, and not read through.


class Postings(NamedTuple):
    """For each slot, the targets that have it. They are known by their place in an order that keeps like ones close."""

    rows: Csr
    place_of: Array  # By id.
    id_at: Array  # By place.
    budget: int  # About how many entries a source may read. Of a row that is too long, it reads those nearest itself.
    tie_break: float  # A target loses this share of its score for each place that it is from the source.


@kernel
def dot_products(left: Csr, right: Csr, xs: Array, ys: Array, out: Array) -> None:
    """Set ``out[i]`` to the dot product of row ``xs[i]`` of `left` and row ``ys[i]`` of `right`. Both have weights."""
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        if _LOPSIDED * degree(left, x) < degree(right, y):
            out[i] = _by_search(left, x, right, y)
        elif _LOPSIDED * degree(right, y) < degree(left, x):
            out[i] = _by_search(right, y, left, x)
        else:
            out[i] = _by_merging(left, x, right, y)


@inline
def _by_search(short: Csr, x: int, long: Csr, y: int) -> float:
    total = 0.0
    for p in row(short, x):
        total += short.weights[p] * edge_value(long, y, short.indices[p])  # type: ignore[index]
    return total


@inline
def _by_merging(left: Csr, x: int, right: Csr, y: int) -> float:
    p, q = signed(left.indptr[x]), signed(right.indptr[y])
    left_end, right_end = signed(left.indptr[x + 1]), signed(right.indptr[y + 1])
    total = 0.0
    while p < left_end and q < right_end:
        own, other = at(left.indices, p), at(right.indices, q)
        if own == other:
            total += at(left.weights, p) * at(right.weights, q)  # type: ignore[arg-type]
        p += own <= other
        q += other <= own
    return total


@kernel
def dense_products(left: Array, right: Array, xs: Array, ys: Array, out: Array) -> None:
    """Set ``out[i]`` to the dot product of ``left[xs[i]]`` and ``right[ys[i]]``."""
    for i in range(len(xs)):
        first, second = left[xs[i]], right[ys[i]]
        a = b = c = d = 0.0  # Four sums, so that no addition waits for the one before it.
        for quarter in span(0, len(first) // 4):
            slot = unsigned(4) * quarter
            a += first[slot] * second[slot]
            b += first[slot + unsigned(1)] * second[slot + unsigned(1)]
            c += first[slot + unsigned(2)] * second[slot + unsigned(2)]
            d += first[slot + unsigned(3)] * second[slot + unsigned(3)]
        for slot in span(len(first) // 4 * 4, len(first)):
            a += first[slot] * second[slot]
        out[i] = (a + b) + (c + d)


@kernel
def best_neighbour_products(
    rows: Csr, edges: Csr, position: Array, most: int, xs: Array, ys: Array, zeros: Array, out: Array
) -> None:
    """Set ``out[i]`` to the largest product of y with a neighbour of x, other than y itself, or else to 0.

    `rows` go by position, and all else by id. Of more than `most` neighbours, it takes so many at even intervals.
    `zeros` has a 0 for each slot.
    """
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        for q in row(rows, position[y]):
            zeros[rows.indices[q]] = rows.weights[q]  # type: ignore[index]
        best = 0.0
        count = min(degree(edges, x), most)
        for step in range(count):
            neighbour = at(edges.indices, signed(edges.indptr[x]) + step * degree(edges, x) // count)
            product = 0.0
            if neighbour != y:
                for p in row(rows, position[neighbour]):
                    product += rows.weights[p] * zeros[rows.indices[p]]  # type: ignore[index]
            best = max(best, product)
        out[i] = best
        for q in row(rows, position[y]):
            zeros[rows.indices[q]] = 0.0


@kernel
def offer_products(
    left: Csr, postings: Postings, scope: Scope, sources: Array, sums: Array, lists: Lists
) -> None:
    """Offer each source's positive products to its list. Rows of `left` go by position.

    `sums` is at least N zeros, in whole vectors.
    """
    places, values = postings.rows.indices, postings.rows.weights
    for i in range(len(sources)):
        x = sources[i]
        first, size = list_of(lists, i)
        own, centre = scope.position[x], signed(postings.place_of[x])
        window = _widest_window(left, own, postings)
        num_read = 0
        for p in row(left, own):
            value = left.weights[p]  # type: ignore[index]
            entries = _entries(postings.rows, left.indices[p], centre, window)
            num_read += signed(entries.stop) - signed(entries.start)
            for q in entries:
                sums[places[q]] += value * values[q]  # type: ignore[index]
        _forget_barred(scope, x, postings.place_of, sums)
        if _SCAN * num_read > len(sums):
            for start in range(0, len(sums), LANES):
                high = at_least(load(sums, start), splat(floor_of(lists, first))) if size else 0
                while high:
                    _offer_sum(
                        postings, scope, x, unsigned(start + lowest_bit(high)), sums, lists, first, size
                    )
                    high &= high - 1
                store(sums, start, splat(0.0))
        else:
            for p in row(left, own):
                for q in _entries(postings.rows, left.indices[p], centre, window):
                    _offer_sum(postings, scope, x, unsigned(places[q]), sums, lists, first, size)
    share_floor(lists)


@inline
def _widest_window(left: Csr, x: int, postings: Postings) -> int:
    """How many entries of each slot fit the budget. What short rows do not use goes to the long ones."""
    window = max(postings.budget // max(degree(left, x), 1), 1)
    spare, num_long = postings.budget, 0
    for p in row(left, x):
        length = degree(postings.rows, left.indices[p])
        spare -= length if length <= window else 0
        num_long += length > window
    return max(spare // max(num_long, 1), window)


@inline
def _entries(rows: Csr, slot: int, centre: int, window: int) -> range:
    start, stop = signed(rows.indptr[slot]), signed(rows.indptr[slot + 1])
    if stop - start > window:
        start = min(max(first_at_least(rows, slot, centre) - window // 2, start), stop - window)
        stop = start + window
    return span(start, stop)


@inline
def _forget_barred(scope: Scope, x: int, place_of: Array, sums: Array) -> None:
    sums[place_of[x]] = 0.0
    for p in row(scope.known, x):
        sums[place_of[scope.known.indices[p]]] = 0.0
    if scope.has_exclusions:
        for p in row(scope.excluded, x):
            sums[place_of[scope.excluded.indices[p]]] = 0.0


@inline
def _offer_sum(
    postings: Postings, scope: Scope, x: int, place: int, sums: Array, lists: Lists, first: int, size: int
) -> None:
    """Offer one target, and set its sum back to 0."""
    score = sums[place]
    sums[place] = 0.0
    if size and score >= floor_of(lists, first):
        y = postings.id_at[place]
        if y < row_limit(scope, x) and roles_allow(scope, x, y):
            score *= 1 - postings.tie_break * abs(signed(place) - signed(postings.place_of[x]))
            offer(lists, first, size, rounded(score), key_of(scope, x, y))
