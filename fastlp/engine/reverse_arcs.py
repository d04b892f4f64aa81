"""The candidates whose reverse is an arc, where rows cannot score them.

The kernels for rows take it that a candidate's ends are not adjacent. In a directed graph they can be: x→y is a
candidate even if y→x is an arc. That matters to a formula that reads the reverse arc, or whose paths could run along
it. Such pairs are then left out of the rows, scored as given pairs, and put back into the result.
"""

import numpy as np

from fastlp.engine.listing import Restriction
from fastlp.engine.planning.plan import Plan
from fastlp.graph.steps import Direction, Step
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array


def reverse_arcs(topology: Topology, only: Restriction) -> Array:
    """The candidates within a restriction whose reverse is an arc, as (P, 2) ids."""
    space = topology.space
    sources = topology.id_at[:-1] if only.sources is None else np.unique(only.sources)
    pairs = np.stack(topology.adjacency(Step(Direction.IN)).steps_from(sources), axis=1)
    pairs = pairs[~space.is_known(pairs)]
    if only.targets is not None:
        pairs = pairs[np.isin(pairs[:, 1], only.targets)]
    if only.excluded is not None:
        pairs = pairs[~np.isin(space.numbers_of(pairs), space.numbers_of(only.excluded))]
    return pairs


def set_apart(topology: Topology, plan: Plan, only: Restriction) -> tuple[Restriction, Array | None]:
    """The restriction that the rows get, and the pairs to score apart from them, if there are any."""
    if not plan.meets_reverse_arcs:
        return only, None
    pairs = reverse_arcs(topology, only)
    excluded = pairs if only.excluded is None else np.concatenate([only.excluded, pairs])
    return only._replace(excluded=excluded), pairs if len(pairs) else None
