"""Whole rows of a two-step sum, added up in a dense array of N sums.

A sum that no path has reached holds -0.0. Adding any other number, even 0.0, changes that bit pattern, so the sums
themselves tell which nodes were reached. That is why no weight may be -0.0, which ``engine.expression.Sum`` ensures.
A node that the row may not hold has the sum NaN, which stays NaN and fails every comparison.
"""

from typing import NamedTuple

import numpy as np

from fastlp.kernels.csr import Csr, at, row, row_downwards, span, times
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.scope import Scope, mark_barred, roles_allow, row_limit
from fastlp.kernels.simd import bits_of, in_register

UNTOUCHED = -0.0
BARRED = np.nan
_UNTOUCHED_BITS = -(2**63)


class Selection(NamedTuple):
    """Which pairs of a row to list. By default, those are all that two steps join."""

    least: float = -np.inf  # Those with a smaller sum are left out,
    reached_below: int = 0  # unless their target's id is below this.
    # Targets below this are listed even if no path reaches them. Do not give it with `reached_below`.
    all_below: int = 0


class PairColumns(NamedTuple):
    xs: Array
    ys: Array
    sums: Array


@inline
def is_untouched(total: float) -> bool:
    return bits_of(total) == _UNTOUCHED_BITS


@inline
def add_along(csr: Csr, places: range, weight: float, sums: Array) -> None:
    """Add `weight` to the sums of the nodes at some places. Reading four nodes before any is written is quicker."""
    targets, sums = in_register(csr.indices), in_register(sums)
    q, stop = signed(places.start), signed(places.stop)
    while q + 4 <= stop:
        a, b, c, d = at(targets, q), at(targets, q + 1), at(targets, q + 2), at(targets, q + 3)
        sums[a] += times(csr.weights, q, weight)
        sums[b] += times(csr.weights, q + 1, weight)
        sums[c] += times(csr.weights, q + 2, weight)
        sums[d] += times(csr.weights, q + 3, weight)
        q += 4
    for last in span(q, stop):
        sums[targets[last]] += times(csr.weights, last, weight)


@inline
def add_paths(first: Csr, second: Csr, weights: Array, place: int, limit: int, sums: Array) -> None:
    """Take the edge at `place` in `first` to a node z. Add z's weight to the sums of z's neighbours below `limit`."""
    z = at(first.indices, place)
    weight = times(first.weights, place, weights[z])
    if limit >= len(second.indptr) - 2:  # Every node is below the limit, so the loop needs no test.
        add_along(second, row(second, z), weight, sums)
        return
    targets, sums = in_register(second.indices), in_register(sums)
    for q in row(second, z):
        if targets[q] >= limit:
            break
        sums[targets[q]] += times(second.weights, q, weight)


@inline
def add_paths_listing(
    first: Csr, second: Csr, weights: Array, place: int, limit: int, sums: Array, reached: Array, count: int
) -> int:
    """As `add_paths`, and append each newly reached node to the `count` in `reached`. Returns their new count."""
    z = at(first.indices, place)
    weight = times(first.weights, place, weights[z])
    targets, sums, reached = in_register(second.indices), in_register(sums), in_register(reached)
    for q in row(second, z):
        y = targets[q]
        if y >= limit:
            break
        before = sums[y]
        reached[unsigned(count)] = y  # Always writing, and counting only if it is new, saves a branch.
        count += is_untouched(before)
        sums[y] = before + times(second.weights, q, weight)
    return count


@kernel
def two_step_rows(
    first: Csr,
    second: Csr,
    weights: Array,
    scope: Scope,
    selection: Selection,
    sources: Array,
    enough: int,
    multiple: int,
    sums: Array,
    out: PairColumns,
) -> tuple[int, int]:
    """List in `out` the selected pairs of the sources' rows, with their sums. `sums` is N times UNTOUCHED.

    Once the list has `enough` pairs, it stops at a `multiple` of rows. So `out` needs room for that many times
    N + 1 more. Returns the number of rows and of pairs.
    """
    filled = 0
    for i in range(len(sources)):
        x = sources[i]
        limit = row_limit(scope, x)
        reached = out.ys[filled:]
        mark_barred(scope, x, sums, BARRED)
        count = min(selection.all_below, limit)
        for y in range(count):
            reached[y] = y
        for y in range(count):
            sums[y] += 0.0  # It then counts as reached.
        for place in row_downwards(first, x):
            count = add_paths_listing(first, second, weights, place, limit, sums, reached, count)
        filled = _keep_selected(scope, selection, x, count, sums, filled, out)
        mark_barred(scope, x, sums, UNTOUCHED)
        if filled >= enough and (i + 1) % multiple == 0:
            return i + 1, filled
    return len(sources), filled


@inline
def _keep_selected(
    scope: Scope, selection: Selection, x: int, count: int, sums: Array, filled: int, out: PairColumns
) -> int:
    """Reset the sums of the `count` targets after the `filled` pairs, and keep the selected. Returns the new length."""
    ys, totals, sums = in_register(out.ys), in_register(out.sums), in_register(sums)
    start = filled
    for j in span(start, start + count):
        y = ys[j]
        total = sums[y]
        sums[y] = UNTOUCHED
        ys[unsigned(filled)], totals[unsigned(filled)] = y, total
        is_selected = (total >= selection.least) | (y < selection.reached_below)
        filled += is_selected & roles_allow(scope, x, y)
    for j in span(start, filled):
        out.xs[j] = x
    return filled
