"""The number of links among each pair's common neighbours, for sources that have many targets.

The source's neighbours are taken 64 at a time. Each target gets a word that says which of those it touches, and so
does each later neighbour z. The bits that z and one of its targets share are then links among common neighbours.

Why it is fast: the loops run along rows and have no branch, and only the neighbours that are in a triangle with the
source have their rows read. ``community`` gives the same sums with any weights, and is quicker for few targets.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, at, cut_second_steps, degree, row, span
from fastlp.kernels.grouping import run_end
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.shared_neighbours import extremes_of
from fastlp.kernels.simd import in_register, lowest_bit, popcount


class LinkBuffers(NamedTuple):
    """An *entry* says which neighbours in one word are linked to a later neighbour. Entries count from 1."""

    number: Array  # N zeros: one more than each neighbour's place in the source's row.
    touched: Array  # N zero words.
    counts: Array  # N integers, with any contents.
    found: Array  # The largest degree + 1.
    last_entry: Array  # A zero for every 64 of the largest degree: the last entry of each word.
    cuts: Array  # (the largest degree, 2): the places of the targets in each neighbour's row.
    entry_neighbour: Array  # M + 1: the later neighbour, by its place in the source's row.
    entry_bits: Array  # M + 1.
    entry_before: Array  # M + 1: the previous entry of the same word, or 0.


@kernel
def count_link_ends(
    csr: Csr, diagonal: Array, xs: Array, ys: Array, buffers: LinkBuffers, out: Array
) -> None:
    """Set ``out[i]`` to twice the number of links among the common neighbours of ``xs[i]`` and ``ys[i]``.

    Pairs come in runs of one source, in an undirected graph.
    """
    start = 0
    while start < len(xs):
        x = xs[start]
        stop = run_end(xs, start)
        lowest, highest = extremes_of(ys, start, stop)
        for i in span(start, stop):
            buffers.counts[ys[i]] = 0
        if _find_entries(csr, diagonal, x, buffers):
            cut_second_steps(csr, csr, x, lowest, highest, buffers.cuts)
        for word in range((degree(csr, x) + 63) >> 6):
            if buffers.last_entry[word]:
                _count_word(csr.indices, word, buffers)
        for i in span(start, stop):
            out[i] = 2.0 * buffers.counts[ys[i]]
        start = stop


@inline
def _find_entries(csr: Csr, diagonal: Array, x: int, buffers: LinkBuffers) -> int:
    """Returns their number. Each link among x's neighbours is found from its later end, whose row is the shorter."""
    number, found = buffers.number, buffers.found
    entries = 0
    for p in row(csr, x):
        z = csr.indices[p]
        number[z] = signed(p) - signed(csr.indptr[x]) + 1
        count = 0
        for q in span(csr.indptr[z], diagonal[z]):
            found[unsigned(count)] = other = number[csr.indices[q]]
            count += other != 0
        n = 0
        while n < count:
            word = (signed(at(found, n)) - 1) >> 6
            bits = 0
            while n < count and (signed(at(found, n)) - 1) >> 6 == word:
                bits |= 1 << ((signed(at(found, n)) - 1) & 63)
                n += 1
            entries += 1
            buffers.entry_neighbour[entries], buffers.entry_bits[entries] = number[z] - 1, bits
            buffers.entry_before[entries], buffers.last_entry[word] = buffers.last_entry[word], entries
    for p in row(csr, x):
        number[csr.indices[p]] = 0
    return entries


@inline
def _count_word(targets: Array, word: int, buffers: LinkBuffers) -> None:
    """Count the links whose earlier end is in this word, and drop the word's entries."""
    linked = 0
    entry = buffers.last_entry[word]
    while entry:
        linked |= buffers.entry_bits[entry]
        entry = buffers.entry_before[entry]
    _toggle_touched(targets, word, linked, buffers)
    entry = buffers.last_entry[word]
    while entry:
        bits, j = buffers.entry_bits[entry], buffers.entry_neighbour[entry]
        touched, counts = in_register(buffers.touched), in_register(buffers.counts)
        for q in span(buffers.cuts[j, 0], buffers.cuts[j, 1]):
            counts[targets[q]] += popcount(touched[targets[q]] & bits)
        entry = buffers.entry_before[entry]
    _toggle_touched(targets, word, linked, buffers)
    buffers.last_entry[word] = 0


@inline
def _toggle_touched(targets: Array, word: int, linked: int, buffers: LinkBuffers) -> None:
    """Flip the bit of each `linked` neighbour at its targets."""
    while linked:
        j = unsigned(64 * word + lowest_bit(linked))
        for q in span(buffers.cuts[j, 0], buffers.cuts[j, 1]):
            buffers.touched[targets[q]] ^= linked & -linked
        linked &= linked - 1
