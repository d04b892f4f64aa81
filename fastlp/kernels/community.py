"""Sums of w_z g_z for given pairs, where g_z counts z's neighbours among the pair's common neighbours.

Pairs come in runs of one source, in an undirected graph without weights. A source's neighbours are numbered as
in ``shared_neighbours``, and number j has bit j - 1 in a set of bits. Two-step sums come with it at little cost.

Why it is fast: once a source has had enough common neighbours to repay it, the links among its neighbours are put
in a bit matrix, and g_z is then an AND and a count of bits. If the source has many targets, their common
neighbours are found all at once, by walking its paths.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, at, between, degree, row, span
from fastlp.kernels.grouping import run_end
from fastlp.kernels.jit import Array, inline, kernel, signed, unsigned
from fastlp.kernels.pair_sums import fetch_ahead
from fastlp.kernels.shared_neighbours import (
    NeighbourBuffers,
    extremes_of,
    forget_numbers,
    number_neighbours,
    rows_are_longer,
    write_sums,
)
from fastlp.kernels.simd import LANES, Vector, load, lowest_bit, popcount, splat

MAX_LINKED = 4096  # The largest degree whose neighbours get a bit matrix of their links.
TABLE_WORDS = 1 << 21
_MANY_TARGETS = 8  # A source with so many targets gets its bit matrix at once.


class CommunityBuffers(NamedTuple):
    neighbours: NeighbourBuffers
    common: Array  # The largest degree + 1: the bits of one pair's common neighbours, ascending.
    inner_degree: Array  # As many: the g_z of each of `common`.
    tally: Array  # As many zeros, by number.
    table: Array  # Up to TABLE_WORDS zero words: the common neighbours of each target, as a set of bits.
    table_row: Array  # N zeros: each target's row in `table`. Row 0 takes the paths to all other nodes.
    links: Array  # Zero words for the bit matrix.


@kernel
def community_sums(
    csr: Csr,
    diagonal: Array,
    path_counts: Array,
    two_step_weights: Array,
    weights: Array,
    xs: Array,
    ys: Array,
    buffers: CommunityBuffers,
    two_step_out: Array,
    out: Array,
) -> None:
    """Set ``out[c, i]`` to the sum of ``weights[c, z]`` times g_z over the common neighbours z of pair i.

    `two_step_weights` and `two_step_out` are as in ``several_two_step_sums``.
    """
    start = 0
    while start < len(xs):
        x = xs[start]
        stop = run_end(xs, start)
        words = (degree(csr, x) + 63) >> 6
        number_neighbours(csr, x, two_step_weights, len(two_step_out), buffers.neighbours)
        has_table = _fill_table_if_cheaper(csr, x, path_counts[x], ys, start, stop, words, buffers)
        has_links = False
        cost_of_links = degree(csr, x) if stop - start < _MANY_TARGETS else 0
        for i in range(start, stop):
            if has_table:
                count, sums = _common_from_table(at(ys, i), words, buffers)
            else:
                fetch_ahead(csr, ys, i)
                count, sums = _common_from_row(csr, at(ys, i), buffers)
            write_sums(sums, i, buffers.neighbours, two_step_out)
            if count > 1:
                cost_of_links -= count
                if cost_of_links < 0 and not has_links and degree(csr, x) <= MAX_LINKED:
                    _link_neighbours(csr, diagonal, x, words, buffers)
                    has_links = True
                if has_links:
                    _inner_degrees_from_links(count, words, buffers)
                else:
                    _inner_degrees_from_rows(csr, diagonal, x, count, buffers)
            _write_community_sums(csr, x, weights, count if count > 1 else 0, i, buffers, out)
        forget_numbers(csr, x, buffers.neighbours)
        if has_links:
            _zero(buffers.links, degree(csr, x) * words)
        if has_table:
            _empty_table(ys, start, stop, words, buffers)
        start = stop


@inline
def _neighbour_at(csr: Csr, x: int, bit: int) -> int:
    return at(csr.indices, signed(csr.indptr[x + 1]) - 1 - bit)


@inline
def _zero(words: Array, count: int) -> None:
    for w in range(count):
        words[w] = 0


@inline
def _fill_table_if_cheaper(
    csr: Csr, x: int, paths: float, ys: Array, start: int, stop: int, words: int, buffers: CommunityBuffers
) -> bool:
    """Fill in the table, if it has room and that is cheaper than reading the targets' rows. Returns whether it did."""
    size = (stop - start + 1) * words
    if size > len(buffers.table) or not rows_are_longer(csr, ys, start, stop, 2 * paths + size):
        return False
    for i in span(start, stop):
        buffers.table_row[ys[i]] = signed(i) - start + 1
    lowest, highest = extremes_of(ys, start, stop)
    for bit in range(degree(csr, x)):
        for q in between(csr, _neighbour_at(csr, x, bit), lowest, highest):
            y = csr.indices[q]
            buffers.table[unsigned(buffers.table_row[y] * words + (bit >> 6))] |= 1 << (bit & 63)
    return True


@inline
def _empty_table(ys: Array, start: int, stop: int, words: int, buffers: CommunityBuffers) -> None:
    _zero(buffers.table, (stop - start + 1) * words)
    for i in span(start, stop):
        buffers.table_row[ys[i]] = 0


@inline
def _common_from_table(y: int, words: int, buffers: CommunityBuffers) -> tuple[int, Vector]:
    """Fill in ``buffers.common``. Returns the number of common neighbours, and their two-step sums."""
    count = 0
    sums = splat(0.0)
    for w in range(words):
        word = at(buffers.table, buffers.table_row[y] * words + w)
        while word:
            bit = 64 * w + lowest_bit(word)
            sums = sums + load(buffers.neighbours.weights, (bit + 1) * LANES)
            buffers.common[unsigned(count)] = bit
            count += 1
            word &= word - 1
    return count, sums


@inline
def _common_from_row(csr: Csr, y: int, buffers: CommunityBuffers) -> tuple[int, Vector]:
    """The same, from y's own row."""
    count = 0
    sums = splat(0.0)
    last = unsigned(signed(csr.indptr[y + 1]) - 1)
    for p in span(0, degree(csr, y)):
        number = signed(buffers.neighbours.number[csr.indices[last - p]])
        sums = sums + load(buffers.neighbours.weights, number * LANES)
        buffers.common[unsigned(count)] = number - 1
        count += number != 0
    return count, sums


@inline
def _link_neighbours(csr: Csr, diagonal: Array, x: int, words: int, buffers: CommunityBuffers) -> None:
    """Fill in the bit matrix. Each link is found from its end with the higher id, whose row is the shorter."""
    number, links = buffers.neighbours.number, buffers.links
    found = buffers.inner_degree  # It is not in use yet.
    for p in row(csr, x):
        z = csr.indices[p]
        count = 0
        for q in span(csr.indptr[z], diagonal[z]):
            found[unsigned(count)] = other = number[csr.indices[q]]
            count += other != 0
        i = signed(number[z]) - 1
        for n in range(count):
            j = signed(found[n]) - 1
            links[unsigned(i * words + (j >> 6))] |= 1 << (j & 63)
            links[unsigned(j * words + (i >> 6))] |= 1 << (i & 63)


@inline
def _inner_degrees_from_links(count: int, words: int, buffers: CommunityBuffers) -> None:
    """It takes the common neighbours a word at a time, since most pairs have them in only a few words."""
    common, inner_degree = buffers.common, buffers.inner_degree
    n = 0
    while n < count:
        is_first_word = n == 0
        w = common[n] >> 6
        members = 0
        while n < count and common[n] >> 6 == w:
            members |= 1 << (common[n] & 63)
            n += 1
        for m in range(count):
            linked = popcount(at(buffers.links, common[m] * words + w) & members)
            inner_degree[m] = linked if is_first_word else linked + inner_degree[m]


@inline
def _inner_degrees_from_rows(
    csr: Csr, diagonal: Array, x: int, count: int, buffers: CommunityBuffers
) -> None:
    common, tally = buffers.common, buffers.tally
    for n in range(count):
        tally[common[n] + 1] = 1  # A tally above 0 marks a common neighbour.
    for n in range(count):
        z = _neighbour_at(csr, x, common[n])
        for q in span(csr.indptr[z], diagonal[z]):
            other = buffers.neighbours.number[csr.indices[q]]
            if tally[other]:
                tally[other] += 1
                tally[common[n] + 1] += 1
    for n in range(count):
        buffers.inner_degree[n] = tally[common[n] + 1] - 1
        tally[common[n] + 1] = 0


@inline
def _write_community_sums(
    csr: Csr, x: int, weights: Array, count: int, i: int, buffers: CommunityBuffers, out: Array
) -> None:
    for c in range(len(out)):
        total = 0.0
        for n in range(count):
            total += weights[c, _neighbour_at(csr, x, buffers.common[n])] * buffers.inner_degree[n]
        out[c, unsigned(i)] = total
