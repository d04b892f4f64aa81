"""Which pairs of a row are candidates. A ``PairSpace`` makes the Scope of a call."""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, row
from fastlp.kernels.jit import Array, inline, signed
from fastlp.kernels.keys import pair_key

IS_TARGET = 1
IS_SOURCE = 2


class Scope(NamedTuple):
    """A row never holds its own source, a known pair or an excluded pair."""

    position: Array  # Each id's place in the user's list of nodes, which breaks ties.
    ids_are_positions: bool
    known: Csr
    has_exclusions: bool
    excluded: Csr  # None of these is a known pair.
    has_roles: bool  # Without roles, every node is a target.
    roles: Array  # IS_TARGET and IS_SOURCE bits for each id.
    triangular: bool  # Row x holds only targets below x, so that all rows together hold each pair once.


@inline
def row_limit(scope: Scope, x: int) -> int:
    """Row x holds only ids below this."""
    return signed(x) if scope.triangular else len(scope.position)


@inline
def is_target(scope: Scope, y: int) -> bool:
    return not scope.has_roles or scope.roles[y] & IS_TARGET != 0


@inline
def roles_allow(scope: Scope, x: int, y: int) -> bool:
    """Whether y is a target. If y's row holds the same pair, only the row of the earlier end keeps it."""
    if not scope.has_roles:
        return True
    role = scope.roles[y]
    is_in_both_rows = role & IS_SOURCE and scope.roles[x] & IS_TARGET
    return role & IS_TARGET != 0 and not (is_in_both_rows and scope.position[y] < scope.position[x])


@inline
def key_of(scope: Scope, x: int, y: int) -> int:
    """The pair's key, as a list shows it. Among equal scores, the lower key comes first."""
    source, target = signed(x), signed(y)
    if not scope.ids_are_positions:
        source, target = signed(scope.position[x]), signed(scope.position[y])
    if scope.triangular:
        source, target = min(source, target), max(source, target)
    return pair_key(source, target)


@inline
def mark_barred(scope: Scope, x: int, array: Array, value: float) -> None:
    """Write `value` at the nodes that row x never holds."""
    array[x] = value
    for p in row(scope.known, x):
        array[scope.known.indices[p]] = value
    if scope.has_exclusions:
        for p in row(scope.excluded, x):
            array[scope.excluded.indices[p]] = value
