"""Putting given pairs in the order that the sum kernels like, and their scores back."""

from typing import NamedTuple

import numpy as np

from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.simd import prefetch

FIRST_END, SECOND_END, LOWER_END = range(3)

_STRIDE = 16  # The work of sorted pairs is judged from one in so many.
_STEPS_PER_PAIR = 24


@kernel
def look_up(labels: Array, lowest: int, table: Array, missing: int, out: Array) -> int:
    """``out = table[labels - lowest]``, with `missing` outside the table. Returns how many are missing."""
    absent = 0
    for i in range(len(labels)):
        place = labels[i] - lowest
        found = table[unsigned(place)] if 0 <= place < len(table) else np.uint32(missing)
        out[i] = found
        absent += found == missing
    return absent


@kernel
def mark_offsets(labels: Array, lowest: int, present: Array, offsets: Array) -> None:
    """``offsets = labels - lowest`` and ``present[offsets] = True``."""
    for i in range(len(labels)):
        offset = unsigned(labels[i] - lowest)
        offsets[i], present[offset] = offset, True


class Packing(NamedTuple):
    """A sort key holds the source in its highest bits, then the target, and then the pair's place in its batch.

    Where those need more than 63 bits, the target's lowest bits are `dropped`. Its order is only a matter of speed.
    """

    source_shift: int
    place_bits: int
    dropped: int


def packing_for(largest_id: int, count: int) -> Packing:
    id_bits, place_bits = largest_id.bit_length(), count.bit_length()
    dropped = max(2 * id_bits + place_bits - 63, 0)
    return Packing(id_bits - dropped + place_bits, place_bits, dropped)


@kernel
def pack_pairs(pairs: Array, source: int, packing: Packing, first_place: int, keys: Array) -> None:
    """Make int64 keys that sort flat pairs of ids by source, then target. Their places count from `first_place`.

    `source` says which end of each pair is its source: FIRST_END, SECOND_END or LOWER_END.
    """
    for i in range(len(keys)):
        a, b = pairs[2 * i], pairs[2 * i + 1]
        is_swapped = b < a if source == LOWER_END else source == SECOND_END
        x, y = (signed(b), signed(a)) if is_swapped else (signed(a), signed(b))
        keys[i] = _key_of(packing, x, y, first_place + i)


@kernel
def pack_arcs(pairs: Array, of_first: Array, of_second: Array, packing: Packing, keys: Array) -> int:
    """As `pack_pairs`, for ordered pairs, whose source is the end with the longer row, by these lengths.

    The pairs for which that is the second end go to the back of `keys`. Returns the number of the others.
    """
    front, back = 0, len(keys) - 1
    for i in range(len(keys)):
        a, b = pairs[2 * i], pairs[2 * i + 1]
        is_swapped = of_first[a] < of_second[b]
        x, y = (signed(b), signed(a)) if is_swapped else (signed(a), signed(b))
        keys[unsigned(front)] = keys[unsigned(back)] = _key_of(packing, x, y, i)  # One of the two stays.
        front, back = front + 1 - is_swapped, back - is_swapped
    return front


@inline
def _key_of(packing: Packing, x: int, y: int, place: int) -> int:
    return x << packing.source_shift | y >> packing.dropped << packing.place_bits | place


@kernel
def unpack_pairs(pairs: Array, packing: Packing, keys: Array, xs: Array, ys: Array, places: Array) -> None:
    """The source, target and place in each key. Places past the last pair start again from the first."""
    for i in range(len(keys)):
        xs[i] = keys[i] >> packing.source_shift
        ys[i] = (keys[i] & ((1 << packing.source_shift) - 1)) >> packing.place_bits
        places[i] = keys[i] & ((1 << packing.place_bits) - 1)
    if packing.dropped:  # The target is whichever end of its pair is not the source.
        for i in range(len(keys)):
            pair = 2 * (places[i] % (len(pairs) // 2))
            ys[i] = pairs[pair] ^ pairs[pair + 1] ^ xs[i]


@inline
def run_end(xs: Array, start: int) -> int:
    """Where the run of pairs with the same source as pair `start` ends."""
    stop = start + 1
    while stop < len(xs) and xs[unsigned(stop)] == xs[unsigned(start)]:
        stop += 1
    return stop


@inline
def take_sources(xs: Array, start: int, block: Array) -> tuple[int, int]:
    """Fill `block` with the sources of the runs from `start`. Returns where they end, and their number."""
    stop = start
    width = 0
    while stop < len(xs) and width < len(block):
        block[width] = xs[stop]
        stop = run_end(xs, stop)
        width += 1
    return stop, width


@kernel
def cut_by_work(
    keys: Array,
    packing: Packing,
    per_source: Array,
    per_target: Array,
    per_pair: float,
    work: float,
    cuts: Array,
) -> int:
    """Cut sorted keys into at most ``len(cuts)`` pieces of about `work` each, and return their number.

    A run of one source costs ``per_source[x]`` once. Costs are judged from one key in _STRIDE. Piece i ends
    at ``cuts[i]``.
    """
    pieces = 0
    spent = 0.0
    previous = -1
    for i in range(0, len(keys) - _STRIDE, _STRIDE):
        x = keys[i] >> packing.source_shift
        y = (keys[i] & ((1 << packing.source_shift) - 1)) >> packing.place_bits << packing.dropped
        new_sources = min(x - previous, _STRIDE)
        spent += per_source[x] * new_sources + (per_target[y] + per_pair + _STEPS_PER_PAIR) * _STRIDE
        previous = x
        if spent >= work and pieces < len(cuts) - 1:
            cuts[pieces] = i + _STRIDE
            pieces += 1
            spent = 0.0
    cuts[pieces] = len(keys)
    return pieces + 1


@kernel
def put_back(scores: Array, places: Array, out: Array) -> None:
    """``out[places[i], j] = scores[j, i]``."""
    if len(scores) == 1:
        for i in range(len(places)):
            out[places[i], 0] = scores[0, i]
        return
    for i in range(len(places)):
        ahead = places[min(i + 8, len(places) - 1)] * len(scores)
        prefetch(out, ahead)
        prefetch(out, ahead + len(scores) - 1)
        for j in range(len(scores)):
            out[places[i], j] = scores[j, i]
