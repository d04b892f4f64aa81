"""Top lists: one for each source, or one that all sources pool.

An entry is a rounded score and a pair's key. Among equal scores the lower key is better. A list is a heap with
its worst entry first, and the score of that entry is the list's *floor*. A place that is still vacant holds the
key VACANT and the score that a candidate must beat.
"""

from typing import NamedTuple

import numpy as np

from fastlp.kernels.csr import at, span
from fastlp.kernels.jit import Array, inline, kernel, routine, signed, unsigned
from fastlp.kernels.keys import ends_of_key
from fastlp.kernels.rounding import SLACK, TINY, rounded, tie_ceiling
from fastlp.kernels.scope import Scope, key_of
from fastlp.kernels.simd import LANES, at_least, below, load, popcount, splat, store

VACANT = -1
BATCH = 32  # Candidates are offered this many at a time.
BATCH_ROOM = BATCH + 2 * LANES  # A batch, then the entries of a short list, then a vector of padding.

_SHORT_LIST = LANES  # A list this short is kept sorted, which is also a heap and needs no final sort.
_FEW_ENTRIES = 8  # So few new entries are inserted one by one, not merged.


class Lists(NamedTuple):
    scores: Array
    keys: Array
    per_source: bool  # Otherwise all the entries are one pooled list.
    starts: Array  # If per source: the list of a chunk's i-th source is [starts[i], starts[i + 1]).
    # One number: a score that the pooled lists of all threads together are known to reach.
    shared_floor: Array
    may_skip_ties: bool
    many_ties: int  # If so, fewer than this are still offered one by one.
    skipped_ties: Array  # One number: the highest score at which ties were skipped.


def own_lists(scores: Array, keys: Array, starts: Array) -> Lists:
    """A list for each source."""
    return Lists(scores, keys, True, starts, np.array([-np.inf]), False, 0, np.array([-np.inf]))


def pooled_list(size: int, score_to_beat: float, shared_floor: Array, many_ties: int | None) -> Lists:
    """One vacant list for all sources. If `many_ties` is None, no ties are skipped."""
    return Lists(
        scores=np.full(size, score_to_beat),
        keys=np.full(size, VACANT),
        per_source=False,
        starts=np.empty(0, np.int64),
        shared_floor=shared_floor,
        may_skip_ties=many_ties is not None,
        many_ties=many_ties or 0,
        skipped_ties=np.array([-np.inf]),
    )


@inline
def list_of(lists: Lists, i: int) -> tuple[int, int]:
    """The first entry and the size of the list of a chunk's i-th source."""
    if lists.per_source:
        return lists.starts[i], lists.starts[i + 1] - lists.starts[i]
    return 0, len(lists.scores)


@inline
def floor_of(lists: Lists, first: int) -> float:
    """A positive number below which no unrounded score can enter a list of positive scores."""
    return max(max(lists.scores[unsigned(first)], lists.shared_floor[0]) * (1 - SLACK), TINY)


@inline
def worst_entry(lists: Lists, first: int) -> tuple[float, int]:
    """An unrounded score beats the list's worst entry only if it passes the first, or its key is below the second."""
    key = at(lists.keys, first)
    return (0.0 if key == VACANT else tie_ceiling(at(lists.scores, first))), key


@inline
def skip_ties(lists: Lists, most: float, count: int) -> bool:
    """Whether `count` pairs that score at most `most` can be skipped, because at best they tie with the floor.

    A skipped tie is recorded. If the floor rises no further, a second pass looks for the earliest such pairs.
    """
    if not lists.may_skip_ties or count < lists.many_ties:
        return False
    floor = max(lists.scores[0], lists.shared_floor[0])
    if rounded(most) == floor:
        lists.skipped_ties[0] = floor
    return rounded(most) <= floor


@inline
def share_floor(lists: Lists) -> None:
    """Tell other threads how high a pooled list has risen. Losing a race only loses some pruning."""
    if not lists.per_source and lists.scores[0] > lists.shared_floor[0]:
        lists.shared_floor[0] = lists.scores[0]


@inline
def _worse(score: float, key: int, other_score: float, other_key: int) -> bool:
    return (score < other_score) | ((score == other_score) & (key > other_key))


@inline
def offer(lists: Lists, first: int, size: int, score: float, key: int) -> bool:
    """Put an entry in place of the list's worst if it is better, and say whether it was."""
    scores, keys = lists.scores, lists.keys
    hole = unsigned(first)
    if not _worse(scores[hole], keys[hole], score, key):
        return False
    if size > _SHORT_LIST:
        _sift_down(scores[first:], keys[first:], size, score, key)
        return True
    for i in span(first + 1, first + size):
        if not _worse(scores[i], keys[i], score, key):
            break
        scores[hole], keys[hole] = scores[i], keys[i]
        hole = unsigned(i)
    scores[hole], keys[hole] = score, key
    return True


@inline
def offer_batch(
    lists: Lists, first: int, size: int, scores: Array, keys: Array, start: int, count: int
) -> None:
    """Offer ``count <= BATCH`` unrounded scores with their keys. It overwrites BATCH_ROOM items from `start`."""
    worst, worst_key = at(lists.scores, first), at(lists.keys, first)
    stop = start
    for i in span(start, start + count):
        score, key = rounded(scores[i]), keys[i]
        scores[unsigned(stop)], keys[unsigned(stop)] = score, key
        stop += _worse(worst, worst_key, score, key)
    if size <= _SHORT_LIST and stop - start > _FEW_ENTRIES:
        _merge_by_rank(lists, first, size, scores, keys, start, stop)
    elif stop - start <= size <= _SHORT_LIST and at(lists.keys, first + size - 1) == VACANT:
        _sort_into_vacant(lists, first + size - 1, scores, keys, start, stop)
    else:
        for i in span(start, stop):
            offer(lists, first, size, scores[i], keys[i])


@inline
def _sort_into_vacant(lists: Lists, best: int, scores: Array, keys: Array, start: int, stop: int) -> None:
    """Insert entries into a vacant short list that has room for all. Unlike `offer`, it moves no vacant place."""
    for i in range(start, stop):
        score, key = at(scores, i), at(keys, i)
        hole = best - (i - start)
        while hole < best and _worse(at(lists.scores, hole + 1), at(lists.keys, hole + 1), score, key):
            place = unsigned(hole)
            lists.scores[place], lists.keys[place] = at(lists.scores, hole + 1), at(lists.keys, hole + 1)
            hole += 1
        lists.scores[unsigned(hole)], lists.keys[unsigned(hole)] = score, key


@inline
def _merge_by_rank(
    lists: Lists, first: int, size: int, scores: Array, keys: Array, start: int, stop: int
) -> None:
    """Merge new entries into a short list. An entry's rank is the number of better ones, counted without a branch."""
    worst, worst_key = at(lists.scores, first), at(lists.keys, first)
    for p in range(first + size - 1, first - 1, -1):
        if at(lists.keys, p) == VACANT:
            break
        scores[unsigned(stop)], keys[unsigned(stop)] = at(lists.scores, p), at(lists.keys, p)
        stop += 1
    store(scores, stop, splat(np.nan))
    for i in span(start, stop):
        score, key = splat(scores[i]), keys[i]
        rank = 0
        for group in range((stop - start + LANES - 1) // LANES):
            others = load(scores, start + group * LANES)
            earlier = below(keys, start + group * LANES, key)
            rank += popcount(at_least(others, score) & (earlier | ~at_least(score, others)))
        # Entries that do not make the list are all written to its worst place, which is put right at the end.
        place = unsigned(first + max(size - 1 - rank, 0))
        lists.scores[place], lists.keys[place] = scores[i], key
        if rank == size - 1:
            worst, worst_key = scores[i], key
    lists.scores[unsigned(first)], lists.keys[unsigned(first)] = worst, worst_key


@routine
def _sift_down(scores: Array, keys: Array, size: int, score: float, key: int) -> None:
    """Replace the root of a heap with a new entry."""
    hole = 0
    while 2 * hole + 1 < size:
        left = unsigned(2 * hole + 1)
        right = unsigned(min(2 * hole + 2, size - 1))
        child = right if _worse(scores[right], keys[right], scores[left], keys[left]) else left
        if not _worse(scores[child], keys[child], score, key):
            break
        scores[unsigned(hole)], keys[unsigned(hole)] = scores[child], keys[child]
        hole = signed(child)
    scores[hole], keys[hole] = score, key


@kernel
def offer_scores(scope: Scope, sources: Array, xs: Array, ys: Array, scores: Array, lists: Lists) -> None:
    """Offer pairs with rounded scores, which come in the order of `sources`, to their lists."""
    i = 0
    for p in range(len(xs)):
        while sources[i] != xs[p]:
            i += 1
        first, size = list_of(lists, i)
        if size and scores[p] >= lists.scores[unsigned(first)]:
            offer(lists, first, size, scores[p], key_of(scope, xs[p], ys[p]))
    share_floor(lists)


@kernel
def sort_lists(lists: Lists, counts: Array) -> None:
    """Sort each source's list, worst first, and count the entries that are not vacant."""
    for i in range(len(counts)):
        first, size = list_of(lists, i)
        scores, keys = lists.scores[first:], lists.keys[first:]
        if size > _SHORT_LIST:  # Heapsort puts the best first, so the list is then reversed.
            for last in range(size - 1, 0, -1):
                score, key = scores[last], keys[last]
                scores[last], keys[last] = scores[0], keys[0]
                _sift_down(scores, keys, last, score, key)
            for j in range(size // 2):
                scores[j], scores[size - 1 - j] = scores[size - 1 - j], scores[j]
                keys[j], keys[size - 1 - j] = keys[size - 1 - j], keys[j]
        counts[i] = 0
        for j in range(size):
            counts[i] += keys[j] != VACANT


@kernel
def unpack_lists(
    lists: Lists, which: Array, offsets: Array, sources: Array, targets: Array, scores: Array
) -> None:
    """Write sorted list ``which[i]``, best first, to ``[offsets[i], offsets[i + 1])`` of the columns."""
    for i in range(len(which)):
        entry = lists.starts[which[i] + 1]
        for p in span(offsets[i], offsets[i + 1]):
            entry -= 1
            sources[p], targets[p] = ends_of_key(lists.keys[unsigned(entry)])
            scores[p] = lists.scores[unsigned(entry)]
