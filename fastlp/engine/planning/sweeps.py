"""Planning a sweep, so that it scores few pairs one by one.

Most of the pairs that a long sum reaches are *far*: they have no common neighbour.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from fastlp.engine.expression import DegreeTable, End, LongSum, ThreeStep, Walks
from fastlp.engine.planning.formula import Formula
from fastlp.engine.planning.identity import Identities
from fastlp.engine.planning.lists import positive_walks
from fastlp.engine.planning.pathless import Pathless
from fastlp.engine.planning.plan import Plan, plan_for
from fastlp.engine.planning.scaled import ScaledLongSum
from fastlp.engine.planning.traversal import leaves_of
from fastlp.graph.topology import Topology
from fastlp.kernels import interpreter as ops
from fastlp.kernels.interpreter import Program
from fastlp.kernels.jit import Array
from fastlp.kernels.walk_sweep import AS_NEAR, COUNTED, LISTED

_EXTREME = 1e300


class Coarse(NamedTuple):
    """Says that a sweep's only formula is `scaled`, and that only the order of its scores among `levels` matters."""

    scaled: ScaledLongSum
    levels: Array  # Ascending and positive.


def coarse_sweep(topology: Topology, formula: Formula, levels: Array) -> Coarse | None:
    """None if that would be of no use."""
    positive = levels[levels > 0]
    is_in_range = len(positive) and 1 / _EXTREME < positive[0] <= positive[-1] < _EXTREME
    walks = positive_walks(formula)
    if walks and is_in_range and far_mode(topology, plan_for(topology, [formula])) == LISTED:
        return Coarse(walks, positive)
    return None


def far_mode(topology: Topology, plan: Plan) -> int | None:
    """One of the modes of ``kernels.walk_sweep``, or None if the plan's rows are not found by walks."""
    leader = plan.widest_sum
    if not isinstance(leader, ThreeStep | Walks) or plan.pathless == Pathless.ANYTHING:
        return None
    if plan.long_sums != (leader,) or plan.distance is not None or plan.externals:
        return AS_NEAR  # The other columns need their pairs in rows.
    reads_ends = np.isin(plan.program.code[:, 0], [ops.SOURCE, ops.TARGET, ops.TABLE]).any()
    return COUNTED if counts_paths(topology, leader) and not reads_ends else LISTED


def far_program(plan: Plan) -> Program:
    """The plan's program for far pairs. Its table has one row, the long sum, since every other column is 0."""
    code = plan.program.code.copy()
    reads_column = code[:, 0] == ops.SUM
    code[reads_column & (code[:, 2] != plan.row_of[plan.long_sums[0]]), 0] = ops.ZERO
    code[reads_column, 2] = 0
    return plan.program._replace(code=code)


def counts_paths(topology: Topology, total: LongSum) -> bool:
    """Whether a sum is a count that fits in 32 bits. Each of a pair's three-step paths has its own middle step."""
    fits = isinstance(total, ThreeStep) and 2 * topology.num_edges <= np.iinfo(np.int32).max
    return fits and all(topology.has_unit_terms(weights, total.step) for weights in total.inner_weights)


def sweep_groups(topology: Topology, formulas: Sequence[Formula]) -> list[list[int]]:
    """The numbers of the formulas that should share a sweep. None should make another visit more pairs one by one."""
    groups: dict[Hashable, list[int]] = {}
    identities = Identities(topology)
    for number, formula in enumerate(formulas):
        leaves = leaves_of([formula.expression])
        long_sums = [leaf for leaf in leaves if isinstance(leaf, LongSum)]
        reads_ends = any(isinstance(leaf, End | DegreeTable) for leaf in leaves)
        key: Hashable = frozenset(map(identities.of_leaf, long_sums))
        if formula.pathless == Pathless.ANYTHING:
            key = "every pair"
        elif not reads_ends and all(counts_paths(topology, total) for total in long_sums):
            key = "near pairs"
        groups.setdefault((key, formula.degree_direction), []).append(number)
    return list(groups.values())
