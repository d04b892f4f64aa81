"""Top lists of pairs that no path joins, where their score depends only on the degrees of their ends.

Why it is correct: classes of targets are tried from the best down, and a class's members in the order that breaks
ties. So the first member that a list refuses ends that class, and the first class below the floor ends the row.
"""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, row, span
from fastlp.kernels.jit import Array, inline, kernel
from fastlp.kernels.lists import Lists, list_of, offer, share_floor
from fastlp.kernels.scope import Scope, key_of, mark_barred, roles_allow, row_limit


class ClassScores(NamedTuple):
    """What pairs with no path score, by the degree classes of their ends."""

    degree_class: Array  # Of each source.
    scores: Array  # By the classes of the source and of the target.
    best_first: Array  # Each row's classes by falling score.
    members: Csr  # The targets in each class, by position. In an undirected graph, their ids then rise too.


@kernel
def offer_pathless(
    scope: Scope, classes: ClassScores, sources: Array, xs: Array, ys: Array, barred: Array, lists: Lists
) -> None:
    """Offer the pairs of the sources' rows that are not among `xs`, `ys`. `barred` is N zeros."""
    stop = 0
    for i in range(len(sources)):
        x = sources[i]
        start = stop
        while stop < len(xs) and xs[stop] == x:
            barred[ys[stop]] = 1
            stop += 1
        mark_barred(scope, x, barred, 1)
        _offer_classes(scope, classes, x, barred, lists, i)
        mark_barred(scope, x, barred, 0)
        for p in span(start, stop):
            barred[ys[p]] = 0
    share_floor(lists)


@inline
def _offer_classes(scope: Scope, classes: ClassScores, x: int, barred: Array, lists: Lists, i: int) -> None:
    first, size = list_of(lists, i)
    own = classes.degree_class[x]
    for other in classes.best_first[own]:
        score = classes.scores[own, other]
        if size == 0 or score < max(lists.scores[first], lists.shared_floor[0]):
            break
        for p in row(classes.members, other):
            y = classes.members.indices[p]
            if y >= row_limit(scope, x):
                break
            is_candidate = not barred[y] and roles_allow(scope, x, y)
            if is_candidate and not offer(lists, first, size, score, key_of(scope, x, y)):
                break
