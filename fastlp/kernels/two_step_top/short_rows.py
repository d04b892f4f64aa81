"""Rows with so few paths that they have nothing to gain from pruning, as in road networks and meshes.

Why it is fast: such a row's time would go in waiting for memory. So it is summed in a short list of its own, and not
in an array of N sums; and while it is, the data of the coming rows is fetched.
"""

from fastlp.kernels.csr import at, degree, row_downwards, times
from fastlp.kernels.csr import row as places_of
from fastlp.kernels.jit import Array, inline, signed, unsigned
from fastlp.kernels.lists import BATCH, Lists, floor_of, offer_batch, share_floor
from fastlp.kernels.scaling import scaled
from fastlp.kernels.scope import Scope, key_of, roles_allow
from fastlp.kernels.simd import LANES, equal, load, lowest_bit, prefetch, splat, splat_like, store
from fastlp.kernels.two_step_top.state import Row, TwoStepBuffers, TwoStepIndex

_AHEAD = 24  # In edges.


@inline
def is_short(index: TwoStepIndex, scope: Scope, x: int) -> bool:
    """Whether the row's paths and the nodes that it never holds fit in one batch."""
    excluded = degree(scope.excluded, x) if scope.has_exclusions else 0
    return index.path_counts[x] + degree(scope.known, x) + excluded < BATCH


@inline
def offer_short_row(
    index: TwoStepIndex, scope: Scope, row: Row, lists: Lists, buffers: TwoStepBuffers
) -> None:
    """A node's sum is kept at its first place in the list. The list begins with the nodes that are barred."""
    nodes, terms, totals = buffers.short_row, buffers.gains, buffers.totals
    barred = _list_barred(scope, row.source, nodes)
    count = _list_paths(index, row, barred, nodes, terms)

    early, late = load(nodes, 0), load(nodes, LANES)
    store(totals, 0, splat(0.0))
    store(totals, LANES, splat(0.0))
    firsts = 0
    for j in range(barred, count):
        y = splat_like(nodes, at(nodes, j))
        first = lowest_bit(equal(early, y) | equal(late, y) << LANES)
        totals[unsigned(first)] += at(terms, j)
        firsts |= 1 << first

    floor = floor_of(lists, row.list_first)
    waiting = signed(0)
    firsts &= -1 << barred
    while firsts:
        j = lowest_bit(firsts)
        y = unsigned(at(nodes, j))
        score = scaled(index.scaling, at(totals, j), row.value, index.target_values[y])
        buffers.batch_scores[unsigned(waiting)] = score
        buffers.batch_keys[unsigned(waiting)] = key_of(scope, row.source, y)
        waiting += (score >= floor) & roles_allow(scope, row.source, y)
        firsts &= firsts - 1
    if waiting:
        offer_batch(
            lists, row.list_first, row.list_size, buffers.batch_scores, buffers.batch_keys, signed(0), waiting
        )
        share_floor(lists)


@inline
def _list_barred(scope: Scope, x: int, nodes: Array) -> int:
    nodes[0] = x
    count = 1
    for p in places_of(scope.known, x):
        nodes[unsigned(count)] = scope.known.indices[p]
        count += 1
    if scope.has_exclusions:
        for p in places_of(scope.excluded, x):
            nodes[unsigned(count)] = scope.excluded.indices[p]
            count += 1
    return count


@inline
def _list_paths(index: TwoStepIndex, row: Row, count: int, nodes: Array, terms: Array) -> int:
    """Append each path's end and its term to the `count` in the list. Returns their new count."""
    first, second = index.first, index.second
    last = len(first.indices) - 1
    for place in row_downwards(first, row.source):
        # Rows are likely to come in the order of their ids, and then so do their edges.
        later, sooner = (
            at(first.indices, min(place + 2 * _AHEAD, last)),
            at(first.indices, min(place + _AHEAD, last)),
        )
        prefetch(second.indptr, later)
        prefetch(index.weights, later)
        prefetch(second.indices, second.indptr[sooner])

        z = at(first.indices, place)
        weight = times(first.weights, place, index.weights[z])
        for q in places_of(second, z):
            y = second.indices[q]
            nodes[unsigned(count)], terms[unsigned(count)] = y, times(second.weights, q, weight)
            count += (y < row.limit) & (y != row.source)
    return count
