"""What a formula gives to the non-edges that none of its sums reach. In a sparse graph, those are nearly all."""

import enum

from fastlp.engine.expression import Adjacent, Constant, DegreeTable, End, Expr, Op, Same, Sum
from fastlp.engine.planning.traversal import in_order
from fastlp.graph.classes import DegreeClasses
from fastlp.graph.steps import Direction
from fastlp.graph.topology import Topology
from fastlp.kernels import interpreter as ops


class Pathless(enum.IntEnum):
    ZERO = 0  # Lists leave such pairs out, and a sweep only counts them.
    CONSTANT = 1  # Likewise.
    BY_DEGREES = 2  # They are listed and counted by the degree classes of their ends.
    ANYTHING = 3  # Each of them must be visited.


def pathless_kind(topology: Topology, expression: Expr) -> tuple[Pathless, Direction]:
    """With the degrees that matter: OUT for the source's out-degree and the target's in-degree, or else ANY."""
    kinds: dict[Expr, Pathless] = {}
    for part in in_order([expression]):
        if isinstance(part, Op):
            kinds[part] = _of_operation(part, [kinds[arg] for arg in part.args])
        else:
            kinds[part] = _of_leaf(part)
    if kinds[expression] != Pathless.BY_DEGREES:
        return kinds[expression], Direction.ANY
    # So far each value of an end was taken to be a function of its degree.
    parts = _parts_that_matter(expression, kinds)
    arrays = {(id(part.values), part.side): part for part in parts if isinstance(part, End)}
    may_follow_arcs = topology.is_directed and not any(isinstance(part, DegreeTable) for part in parts)
    for direction in [Direction.ANY, Direction.OUT] if may_follow_arcs else [Direction.ANY]:
        of_source, of_target = end_classes(topology, direction)
        if all(
            (of_source if end.side == ops.SOURCE else of_target).determine(end.values)
            for end in arrays.values()
        ):
            return Pathless.BY_DEGREES, direction
    return Pathless.ANYTHING, Direction.ANY


def end_classes(topology: Topology, direction: Direction) -> tuple[DegreeClasses, DegreeClasses]:
    """The classes of sources, and those of targets."""
    return topology.classes(direction), topology.classes(Direction(-direction))


def _of_leaf(leaf: Expr) -> Pathless:
    match leaf:
        case Sum() | Adjacent() | Same():
            return Pathless.ZERO
        case Constant():
            return Pathless.CONSTANT
        case End() | DegreeTable():
            return Pathless.BY_DEGREES
    return Pathless.ANYTHING


def _of_operation(op: Op, kinds: list[Pathless]) -> Pathless:
    if op.code in (ops.MULTIPLY, ops.DIVIDE):
        return Pathless.ZERO if Pathless.ZERO in kinds else max(kinds)
    if op.code == ops.POWER and isinstance(op.args[1], Constant) and op.args[1].value != 0:
        return kinds[0]
    if op.code in (ops.POWER, ops.EXP, ops.KEEP):  # These turn 0 into something else.
        return max(*kinds, Pathless.CONSTANT)
    return max(Pathless.ZERO if _is_zero(arg) else kind for arg, kind in zip(op.args, kinds, strict=True))


def _is_zero(expression: Expr) -> bool:
    return isinstance(expression, Constant) and expression.value == 0


def _parts_that_matter(expression: Expr, kinds: dict[Expr, Pathless]) -> set[Expr]:
    """The parts of an expression, except those that only ever multiply a 0."""
    matter = {expression}
    for part in reversed(kinds):
        if part in matter and kinds[part] != Pathless.ZERO:
            matter.update(part.args)
    return matter
