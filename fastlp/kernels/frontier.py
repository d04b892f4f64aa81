"""Walks from LANES sources at once, one in each lane of a vector, up to their last step.

The *frontier* is the nodes that some walk has reached. Each has a *slot*, with a vector of the walks' sums there.
A walk counts as the product of the weights of its inner nodes. If every walk counts as 1, the vectors may
hold counts, which halves the work.

Why it is fast: sixteen sources share each reading of a row, and the slots keep the sums close together in memory.
Terms are added in the order of the ids, so a sum does not depend on which sources share a block.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, at, degree, row, times
from fastlp.kernels.jit import Array, inline, routine, unsigned
from fastlp.kernels.simd import LANES, Vector, load, lowest_bit, splat_like, store

_CROWDED = 2  # Past this many steps for each node, taking all nodes is cheaper than finding those reached.


class WalkSum(NamedTuple):
    """The sum over t of ``coefficients[t - 1]`` times the walks of t steps."""

    ahead: Csr
    back: Csr
    zigzags: bool  # Whether the second of three steps follows `back`. All other steps follow `ahead`.
    weights: Array  # Doubles, or int32 ones if the walks are to be counted.
    last_weights: Array  # Those of the node after the reversed step.
    coefficients: Array


class Frontier(NamedTuple):
    """Slot 0 stays zero, and stands for every node that is not on the frontier."""

    slot: Array  # N zeros.
    nodes: Array  # N: ``nodes[s]`` has slot s + 1.
    arrived: Array  # A vector for each slot: the sums of the walks that end there.
    leaving: Array  # A vector for each slot: those times the node's weight.
    lanes: Array  # N + 1: a bit for each lane that has reached each slot.
    next_lanes: Array  # N + 1.
    found: Array  # N: the nodes of the next step, ascending.
    marks: Array  # N / 64 zero words, with a bit for each node.
    marked_words: Array  # N / 4096 zero words, with a bit for each word of `marks`.


@routine
def spread(walks: WalkSum, sources: Array, frontier: Frontier) -> int:
    """Take all the steps but the last, and return the size of the frontier.

    As in Horner's rule, the shorter walks set out later, so that walks of all lengths end together.
    """
    for x in sources:
        mark(frontier, x)
    count = collect_marked(frontier)
    size = 0
    length = len(walks.coefficients)
    for taken in range(length):
        is_reversed = walks.zigzags and taken == 2
        csr = walks.back if is_reversed else walks.ahead
        if taken:
            count = find_next(csr, size, 0, frontier)
        if 2 * size > len(frontier.slot):  # Pulling adds the same terms in the same order, and writes less.
            _step_by_pulling(walks.ahead if is_reversed else walks.back, count, frontier)
        else:
            _step_by_pushing(csr, size, count, frontier)
        size = count
        _pass_through_nodes(walks.last_weights if is_reversed else walks.weights, size, frontier)
        for lane in range(len(sources)):
            slot = frontier.slot[sources[lane]]
            frontier.leaving[slot * LANES + lane] += walks.coefficients[length - 1 - taken]
            frontier.lanes[slot] |= 1 << lane
    return size


@inline
def _step_by_pulling(back: Csr, count: int, frontier: Frontier) -> None:
    """Each of the `count` nodes found adds up what leaves its neighbours, and takes a slot."""
    for s in range(count):
        sums, frontier.next_lanes[s + 1] = pull(back, frontier.found[s], frontier)
        store(frontier.arrived, (s + 1) * LANES, sums)
    for s in range(count):
        frontier.slot[frontier.found[s]] = s + 1


@inline
def _step_by_pushing(csr: Csr, size: int, count: int, frontier: Frontier) -> None:
    """The `count` nodes found take slots, and each node of the old frontier adds to those of its neighbours."""
    arrived = frontier.arrived
    for s in range(count):
        frontier.slot[frontier.found[s]] = s + 1
        store(arrived, (s + 1) * LANES, splat_like(arrived, 0))
        frontier.next_lanes[s + 1] = 0
    for s in range(size):
        leaving = load(frontier.leaving, (s + 1) * LANES)
        lanes = frontier.lanes[s + 1]
        if lanes:
            for p in row(csr, frontier.nodes[s]):
                to = frontier.slot[csr.indices[p]]
                store(arrived, to * LANES, load(arrived, to * LANES) + times(csr.weights, p, leaving))
                frontier.next_lanes[to] |= lanes


@inline
def _pass_through_nodes(weights: Array, size: int, frontier: Frontier) -> None:
    """Make the nodes found the new frontier, and multiply what has arrived at each by its weight."""
    for s in range(size):
        frontier.nodes[s] = v = frontier.found[s]
        weight = weights[v] if v < len(weights) else 0  # The unknown node has none.
        frontier.lanes[s + 1] = frontier.next_lanes[s + 1]
        arrived = load(frontier.arrived, (s + 1) * LANES)
        store(frontier.leaving, (s + 1) * LANES, arrived * splat_like(frontier.leaving, weight))


@inline
def pull(back: Csr, y: int, frontier: Frontier) -> tuple[Vector, int]:
    """One more step: the sums that arrive at y, and a bit for each lane that reaches it."""
    sums = splat_like(frontier.leaving, 0)
    lanes = 0
    for p in row(back, y):
        slot = frontier.slot[back.indices[p]]
        sums = sums + times(back.weights, p, load(frontier.leaving, slot * LANES))
        lanes |= frontier.lanes[slot]
    return sums, lanes


@routine
def find_next(csr: Csr, size: int, lowest: int, frontier: Frontier) -> int:
    """List in `found` at least the frontier and its neighbours from the id `lowest` up. Returns their number."""
    steps = 0
    for s in range(size):
        steps += degree(csr, frontier.nodes[s])
    others = len(frontier.slot) - lowest
    if steps > _CROWDED * others:
        for j in range(others):
            frontier.found[j] = lowest + j
        return others
    for s in range(size):
        mark(frontier, frontier.nodes[s])
        for p in row(csr, frontier.nodes[s]):
            mark(frontier, csr.indices[p])
    return collect_marked(frontier)


@inline
def mark(frontier: Frontier, y: int) -> None:
    frontier.marks[unsigned(y >> 6)] |= 1 << (y & 63)
    frontier.marked_words[unsigned(y >> 12)] |= 1 << ((y >> 6) & 63)


@routine
def collect_marked(frontier: Frontier) -> int:
    """Unmark the marked nodes and list them in `found`, ascending. Returns their number."""
    count = 0
    for group in range(len(frontier.marked_words)):
        words = frontier.marked_words[group]
        while words:
            w = 64 * group + lowest_bit(words)
            word = at(frontier.marks, w)
            while word:
                frontier.found[unsigned(count)] = 64 * w + lowest_bit(word)
                count += 1
                word &= word - 1
            frontier.marks[unsigned(w)] = 0
            words &= words - 1
            frontier.marked_words[group] = words
    return count


@inline
def free_slots(nodes: Array, count: int, frontier: Frontier) -> None:
    for s in range(count):
        frontier.slot[nodes[s]] = 0
