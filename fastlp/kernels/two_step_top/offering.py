"""Completing the sums of a row's candidates with the neighbours that were skipped, and offering them to a list."""

from fastlp.kernels.csr import HUBS, at, first_at_least, span, times
from fastlp.kernels.jit import Array, inline, signed, unsigned
from fastlp.kernels.lists import BATCH, Lists, floor_of, offer_batch, share_floor, skip_ties, worst_entry
from fastlp.kernels.pair_sums import gather
from fastlp.kernels.scaling import Scaling, scaled
from fastlp.kernels.scope import Scope, key_of, mark_barred, roles_allow
from fastlp.kernels.simd import in_register, lowest_bit, popcount
from fastlp.kernels.two_step_rows import BARRED, UNTOUCHED, is_untouched
from fastlp.kernels.two_step_top.candidates import (
    collect_by_paths,
    collect_by_scan,
    collect_listed,
    is_dense,
    needed_sum,
)
from fastlp.kernels.two_step_top.state import Row, Skipped, Summed, TwoStepBuffers, TwoStepIndex


@inline
def offer_row(
    index: TwoStepIndex, scope: Scope, row: Row, summed: Summed, lists: Lists, buffers: TwoStepBuffers
) -> None:
    """Offer every node of a summed row that can enter its list, and leave the buffers as they were before the row."""
    skipped = _note_skipped(index, row, summed.skipped, buffers)
    floor = summed.floor
    needed = needed_sum(index.scaling, index, row, floor, skipped.gain)
    count = 0
    scan_from = row.limit
    if summed.is_listed:
        count = collect_listed(summed.listed, needed, buffers)
    elif is_dense(scope, row, summed.paths):
        scan_from = 0
    else:
        count = collect_by_paths(index, row, skipped.neighbours, needed, buffers)

    offered = 0
    while offered < count or scan_from < row.limit:
        if offered == count:
            count, scan_from = collect_by_scan(
                index, scope, row, skipped.gain, floor, lists, scan_from, count, buffers
            )
        floor = _offer_candidates(
            index, scope, row, skipped, skipped.gain, offered, count, floor, lists, buffers
        )
        offered = count
    _offer_small_targets(index.scaling, index, scope, row, skipped, count, floor, lists, buffers)

    for place in span(row.start, row.start + skipped.neighbours):
        buffers.skipped_weights[index.first.indices[place]] = 0.0
    mark_barred(scope, row.source, buffers.sums, UNTOUCHED)
    share_floor(lists)


@inline
def _note_skipped(index: TwoStepIndex, row: Row, count: int, buffers: TwoStepBuffers) -> Skipped:
    """Put the weights of the source's first `count` neighbours where `_completed` can look them up."""
    hub_bits = others_end = 0
    for place in span(row.start, row.start + count):
        z = index.first.indices[place]
        buffers.skipped_weights[z] = times(index.first.weights, place, index.weights[z])
        if z < HUBS:
            hub_bits |= 1 << (HUBS - 1 - z)
        else:
            others_end = z + 1
    return Skipped(count, buffers.gains[count], hub_bits, others_end)


@inline
def _offer_candidates(
    index: TwoStepIndex,
    scope: Scope,
    row: Row,
    skipped: Skipped,
    gain: float,
    start: int,
    stop: int,
    floor: float,
    lists: Lists,
    buffers: TwoStepBuffers,
) -> float:
    """Offer ``buffers.nodes[start:stop]``, whose totals lack at most `gain`, in batches. Returns the new floor."""
    while start < stop:
        nodes, totals = in_register(buffers.nodes), in_register(buffers.totals)
        ceiling, worst_key = worst_entry(lists, row.list_first)
        waiting = 0
        while start < stop and waiting < BATCH:
            y, total = at(nodes, start), at(totals, start)
            start += 1
            score = scaled(index.scaling, total + gain, row.value, index.target_values[y])
            if skipped.neighbours and score >= floor:
                total = _completed(index, y, total, skipped, buffers.skipped_weights)
                score = scaled(index.scaling, total, row.value, index.target_values[y])
            key = key_of(scope, row.source, y)
            buffers.batch_scores[unsigned(waiting)], buffers.batch_keys[unsigned(waiting)] = score, key
            can_enter = (score >= floor) & ((score > ceiling) | (key < worst_key))
            waiting += can_enter & roles_allow(scope, row.source, y)
        if waiting:
            offer_batch(
                lists, row.list_first, row.list_size, buffers.batch_scores, buffers.batch_keys, 0, waiting
            )
        floor = max(floor, floor_of(lists, row.list_first))
    return floor


@inline
def _completed(index: TwoStepIndex, y: int, total: float, skipped: Skipped, weights: Array) -> float:
    """`total` plus the paths to y through the skipped neighbours, which are at the start of y's own row.

    Bits tell which of the first HUBS nodes y shares, and counting bits gives their places in its row.
    """
    back = index.second_back
    own_hubs = index.hub_bits[y]
    if skipped.others_end:
        after_hubs = signed(back.indptr[y]) + popcount(own_hubs)
        total = gather(back, after_hubs, first_at_least(back, y, skipped.others_end), weights, total)
    shared = own_hubs & skipped.hub_bits
    while shared:
        bit = lowest_bit(shared)
        place = back.indptr[y] + popcount(own_hubs & (-2 << bit))
        total += times(back.weights, place, at(weights, HUBS - 1 - bit))
        shared &= shared - 1
    return total


@inline
def _offer_small_targets(
    scaling: Scaling | None,
    index: TwoStepIndex,
    scope: Scope,
    row: Row,
    skipped: Skipped,
    count: int,
    floor: float,
    lists: Lists,
    buffers: TwoStepBuffers,
) -> None:
    """Offer the targets that only skipped neighbours reach, after the `count` candidates that were offered already.

    If the score divides by a target's value, a small target can enter a list on those paths alone. Small targets
    are at the end of a neighbour's row, so each row is read backwards until its targets are too large to enter.
    """
    if scaling is None or not skipped.neighbours:
        return
    second, sums, nodes = index.second, buffers.sums, buffers.nodes
    mark_barred(scope, row.source, sums, BARRED)
    marked = 0
    for remaining in range(skipped.neighbours, 0, -1):
        for j in range(marked, count):
            sums[nodes[j]] = BARRED  # It has been offered.
        marked = count
        gain = buffers.gains[remaining]
        z = at(index.first.indices, row.start + remaining - 1)
        row_start = signed(second.indptr[z])
        for q in range(first_at_least(second, z, row.limit) - 1, row_start - 1, -1):
            y = at(second.indices, q)
            most = scaled(scaling, gain, row.value, index.target_values[y])
            if most < floor or skip_ties(lists, most, q - row_start):
                break
            nodes[count], buffers.totals[count] = y, 0.0
            count += is_untouched(sums[y])
        floor = _offer_candidates(index, scope, row, skipped, gain, marked, count, floor, lists, buffers)
    for j in range(marked):
        sums[nodes[j]] = UNTOUCHED
