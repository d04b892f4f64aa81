"""Top lists of one scaled two-step sum, pruned as search engines prune with MaxScore.

Why it is fast: a row is summed from its source's smallest neighbour up. The hubs come last. They have the most
paths, and in indexes such as RA they add the least. Once they can no longer lift a new node into the list, their
paths are not walked. The few nodes that are still in the running look up which of those hubs they touch.

Why it is correct: a node is dropped only if its sum so far, plus the most that the skipped neighbours can add,
scores below a floor that the list is sure to reach. All other nodes get their full sums, added in the usual order.

Both kernels offer every pair in the sources' rows that has a positive score and can enter its list.
"""

from fastlp.kernels.jit import Array, inline, kernel, signed
from fastlp.kernels.lists import Lists, floor_of, list_of
from fastlp.kernels.scope import Scope, mark_barred, row_limit
from fastlp.kernels.two_step_rows import BARRED
from fastlp.kernels.two_step_top.offering import offer_row
from fastlp.kernels.two_step_top.short_rows import is_short, offer_short_row
from fastlp.kernels.two_step_top.state import Row, TwoStepBuffers, TwoStepIndex
from fastlp.kernels.two_step_top.summing import bound_neighbours, sum_for_own_list, sum_for_pooled_list

__all__ = ["TwoStepBuffers", "TwoStepIndex", "fill_own_lists", "fill_pooled_list"]


@kernel
def fill_pooled_list(
    index: TwoStepIndex, scope: Scope, sources: Array, lists: Lists, buffers: TwoStepBuffers
) -> None:
    for i in range(len(sources)):
        row = _row_of(index, scope, sources, i, lists)
        if _offered_as_short(index.short_rows, index, scope, row, lists, buffers):
            continue
        floor = floor_of(lists, row.list_first)
        gain = bound_neighbours(index, row, buffers)
        if index.scaling is None and gain < floor:
            continue
        mark_barred(scope, row.source, buffers.sums, BARRED)
        summed = sum_for_pooled_list(index, row, floor, lists, buffers)
        offer_row(index, scope, row, summed, lists, buffers)


@kernel
def fill_own_lists(
    index: TwoStepIndex, scope: Scope, sources: Array, lists: Lists, buffers: TwoStepBuffers
) -> None:
    for i in range(len(sources)):
        row = _row_of(index, scope, sources, i, lists)
        if row.list_size == 0:
            continue
        if is_short(index, scope, row.source):
            offer_short_row(index, scope, row, lists, buffers)
        else:
            mark_barred(scope, row.source, buffers.sums, BARRED)
            bound_neighbours(index, row, buffers)
            summed = sum_for_own_list(index, scope, row, floor_of(lists, row.list_first), buffers)
            offer_row(index, scope, row, summed, lists, buffers)


@inline
def _offered_as_short(
    short_rows: bool | None,
    index: TwoStepIndex,
    scope: Scope,
    row: Row,
    lists: Lists,
    buffers: TwoStepBuffers,
) -> bool:
    if short_rows is None:
        return False
    if not is_short(index, scope, row.source):
        return False
    offer_short_row(index, scope, row, lists, buffers)
    return True


@inline
def _row_of(index: TwoStepIndex, scope: Scope, sources: Array, i: int, lists: Lists) -> Row:
    x = sources[i]
    start, stop = signed(index.first.indptr[x]), signed(index.first.indptr[x + 1])
    list_first, list_size = list_of(lists, i)
    return Row(x, index.source_values[x], start, stop, row_limit(scope, x), list_first, list_size)
