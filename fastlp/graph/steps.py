"""One step of a path: which edges it may take, and what each of them counts as."""

import enum
from typing import NamedTuple


class Direction(enum.IntEnum):
    """In an undirected graph, all three follow every edge."""

    IN = -1
    ANY = 0
    OUT = 1


class EdgeValue(enum.IntEnum):
    ONE = 0
    WEIGHT = 1  # In a graph without weights, this is 1 too.


class Step(NamedTuple):
    """It is only a name. ``Topology.adjacency`` gives its arrays."""

    direction: Direction = Direction.ANY
    value: EdgeValue = EdgeValue.WEIGHT

    @property
    def reversed(self) -> Step:
        """The same step, taken from its other end."""
        return Step(Direction(-self.direction), self.value) if self.direction else self


EDGES = Step()
UNWEIGHTED_EDGES = Step(value=EdgeValue.ONE)
