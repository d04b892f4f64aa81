"""Breadth-first search from 64 sources at once, one in each bit of a word."""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, row
from fastlp.kernels.grouping import take_sources
from fastlp.kernels.jit import Array, inline, kernel, unsigned
from fastlp.kernels.simd import popcount

WIDTH = 64


class SearchBuffers(NamedTuple):
    """Each is N + 1 long. A word has a bit for each source. `leaving` and `arriving` are zero between searches."""

    seen: Array  # The sources that have reached each node.
    leaving: Array  # Those that reached it at the last step.
    arriving: Array  # Those that reach it at this step.
    frontier: Array  # Ids.
    next_frontier: Array


@inline
def start_search(sources: Array, search: SearchBuffers) -> int:
    """Begin at up to WIDTH distinct sources. Returns the size of the frontier."""
    for y in range(len(search.seen)):
        search.seen[y] = 0
    for i in range(len(sources)):
        search.frontier[i] = sources[i]
        search.seen[sources[i]] = search.leaving[sources[i]] = 1 << i
    return len(sources)


@inline
def step_search(csr: Csr, size: int, search: SearchBuffers) -> int:
    """Move the frontier one step on, and return its new size."""
    seen, leaving, arriving, frontier, next_frontier = search
    count = 0
    for i in range(size):
        bits = leaving[frontier[i]]
        leaving[frontier[i]] = 0
        for p in row(csr, frontier[i]):
            y = csr.indices[p]
            new = bits & ~seen[y]
            if new:
                next_frontier[unsigned(count)] = y
                count += arriving[y] == 0
                arriving[y] |= new
                seen[y] |= new
    for i in range(count):
        y = frontier[i] = next_frontier[i]
        leaving[y] = arriving[y]
        arriving[y] = 0
    return count


@kernel
def count_distances(csr: Csr, sources: Array, search: SearchBuffers, counts: Array) -> None:
    """Add to ``counts[d]`` the number of nodes at distance d from each of the distinct sources."""
    for done in range(0, len(sources), WIDTH):
        size = start_search(sources[done : done + WIDTH], search)
        distance = 0
        while size:
            size = step_search(csr, size, search)
            distance += 1
            for i in range(size):
                counts[distance] += popcount(search.leaving[search.frontier[i]])


@kernel
def pair_distances(csr: Csr, xs: Array, ys: Array, block: Array, search: SearchBuffers, out: Array) -> None:
    """Set ``out[i]`` to the distance from ``xs[i]`` to ``ys[i]``, or to 0 where there is no path.

    A source's pairs must be in one run. `block` is room for WIDTH ids. A search ends when its pairs are found.
    """
    start = 0
    while start < len(xs):
        stop, width = take_sources(xs, start, block)
        size = start_search(block[:width], search)
        distance = 0
        unfound = 0
        for i in range(start, stop):
            out[i] = 0.0
            unfound += xs[i] != ys[i]
        while size and unfound:
            size = step_search(csr, size, search)
            distance += 1
            bit = 0
            for i in range(start, stop):
                bit += xs[i] != block[bit]
                if search.leaving[ys[i]] >> bit & 1:
                    out[i] = distance
                    unfound -= 1
        for i in range(size):
            search.leaving[search.frontier[i]] = 0
        start = stop
