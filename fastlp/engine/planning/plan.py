"""A plan: the distinct sums behind some formulas, and the program that turns them into scores.

A plan is plain data. It holds no graph and runs nothing, so it can be sent to a cluster, or given to any executor.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastlp.engine.expression import (
    Adjacent,
    Column,
    Community,
    Distance,
    External,
    LongSum,
    Same,
    Series,
    Sum,
    TwoStep,
    Walks,
)
from fastlp.engine.planning.formula import Formula
from fastlp.engine.planning.identity import Identities
from fastlp.engine.planning.pathless import Pathless, end_classes
from fastlp.engine.planning.program import as_score, compile_program, run_program
from fastlp.engine.planning.traversal import leaves_of
from fastlp.graph.steps import UNWEIGHTED_EDGES, Direction, Step
from fastlp.graph.topology import Topology
from fastlp.kernels.interpreter import Program
from fastlp.kernels.jit import Array


class TwoStepGroup(NamedTuple):
    """Sums over the same paths, which can be computed together. Their rows in the table of sums are in this order."""

    steps: tuple[Step, ...]
    sums: tuple[TwoStep, ...]
    community: tuple[Community, ...]
    counts_links: bool  # Whether it has one community sum, and every weight of that is 1.


@dataclass(frozen=True, eq=False)
class Plan:
    """For a batch of pairs, an executor fills a table with a row for each column, and runs `program` on it."""

    row_of: dict[Column, int]
    two_step_groups: tuple[TwoStepGroup, ...]
    long_sums: tuple[LongSum, ...]
    distance: Distance | None
    of_the_pair: tuple[Adjacent | Same, ...]
    externals: dict[External, Program]  # Each with the program for its inputs.
    program: Program  # It gives a rounded score for each formula.

    is_symmetric: bool
    pathless: Pathless
    degree_direction: Direction  # Which degrees matter, if that is BY_DEGREES.
    meets_reverse_arcs: (
        bool  # Whether a candidate's score can depend on the arc from its target to its source.
    )
    # To list a row, an executor walks the paths of one sum. That sum need not be one of the columns.
    widest_sum: LongSum | TwoStep | None  # It reaches every pair that any sum reaches.
    widest_two_step: TwoStep | None  # It reaches every pair that any sum over two steps reaches.

    @property
    def num_formulas(self) -> int:
        return self.program.num_outputs

    @property
    def num_sums(self) -> int:
        return sum(isinstance(column, Sum) for column in self.row_of)


def plan_for(topology: Topology, formulas: Sequence[Formula]) -> Plan:
    return topology.keep(tuple(formulas), lambda: _plan(topology, formulas))


def _plan(topology: Topology, formulas: Sequence[Formula]) -> Plan:
    expressions = [formula.expression for formula in formulas]
    identities = Identities(topology)
    distinct: dict[Hashable, Column] = {}
    stand_in = {
        leaf: distinct.setdefault(identities.of_leaf(leaf), leaf)
        for leaf in leaves_of(expressions)
        if isinstance(leaf, Column)
    }
    columns = list(distinct.values())
    groups = _two_step_groups(topology, columns)
    short_sums: list[Sum] = [total for group in groups for total in (*group.sums, *group.community)]
    long_sums = [column for column in columns if isinstance(column, LongSum)]
    long_sums.sort(key=lambda total: (not isinstance(total, Series), -total.length))
    in_rows = [*short_sums, *(column for column in columns if not isinstance(column, TwoStep | Community))]
    row_of = {column: row for row, column in enumerate(in_rows)}
    row_of_leaf = {leaf: row_of[column] for leaf, column in stand_in.items()}
    widest_two_step = _widest_two_step(topology, short_sums)
    directions = {each.degree_direction for each in formulas if each.pathless == Pathless.BY_DEGREES}
    return Plan(
        row_of=row_of,
        two_step_groups=groups,
        long_sums=tuple(long_sums),
        distance=next((column for column in columns if isinstance(column, Distance)), None),
        of_the_pair=tuple(column for column in columns if isinstance(column, Adjacent | Same)),
        externals={
            column: compile_program(topology, list(map(as_score, column.inputs)), row_of_leaf)
            for column in columns
            if isinstance(column, External)
        },
        program=compile_program(topology, list(map(as_score, expressions)), row_of_leaf),
        is_symmetric=all(formula.is_symmetric for formula in formulas),
        pathless=Pathless.ANYTHING if len(directions) > 1 else max(formula.pathless for formula in formulas),
        degree_direction=max(directions, default=Direction.ANY),
        meets_reverse_arcs=topology.is_directed
        and any(
            column.step.direction != Direction.OUT
            for column in columns
            if isinstance(column, LongSum | Adjacent)
        ),
        widest_sum=_widest_long_sum(topology, long_sums, short_sums) if long_sums else widest_two_step,
        widest_two_step=widest_two_step,
    )


def _two_step_groups(topology: Topology, columns: list[Column]) -> tuple[TwoStepGroup, ...]:
    by_steps: dict[tuple[Step, ...], list[Sum]] = {}
    for column in columns:
        if isinstance(column, TwoStep | Community):
            by_steps.setdefault(tuple(map(topology.resolved, column.steps)), []).append(column)
    groups = []
    for steps, sums in by_steps.items():
        two_step = tuple(total for total in sums if isinstance(total, TwoStep))
        community = tuple(total for total in sums if isinstance(total, Community))
        counts_links = len(community) == 1 and topology.has_unit_terms(community[0].weights, steps[0])
        groups.append(TwoStepGroup(steps, two_step, community, counts_links))
    return tuple(groups)


def _widest_two_step(topology: Topology, sums: list[Sum]) -> TwoStep | None:
    if not sums:
        return None
    if isinstance(sums[0], TwoStep) and _covers(topology, sums[0], sums):
        return sums[0]
    return TwoStep(np.zeros(topology.num_nodes), UNWEIGHTED_EDGES, UNWEIGHTED_EDGES)


def _widest_long_sum(topology: Topology, long_sums: list[LongSum], short_sums: list[Sum]) -> LongSum:
    """`long_sums` has the longest first. The rows of a series can list every node, so it covers any sum."""
    longest = long_sums[0]
    if isinstance(longest, Series) or _covers(topology, longest, [*long_sums, *short_sums]):
        return longest
    return Walks(np.zeros(topology.num_nodes), (0.0,) * longest.length, step=UNWEIGHTED_EDGES)


def _covers(topology: Topology, longest: Sum, sums: list[Sum]) -> bool:
    """Whether the walks of a sum, with all the shorter ones, reach whatever other sums reach."""
    own, *others = ([topology.resolved(step).direction for step in total.steps] for total in [longest, *sums])
    return not any(own) or all(directions == own for directions in others)


def pathless_scores(topology: Topology, plan: Plan) -> Array:
    """What non-edges with no path score, by formula and by their ends' degree classes, or else as (formulas, 1, 1)."""
    sources = targets = np.full(1, topology.num_nodes, np.uint32)
    if plan.pathless == Pathless.BY_DEGREES:
        sources, targets = (classes.member for classes in end_classes(topology, plan.degree_direction))
    xs, ys = np.repeat(sources, len(targets)), np.tile(targets, len(sources))
    scores = run_program(plan.program, xs, ys, np.zeros((len(plan.row_of), len(xs))))
    return scores.reshape(-1, len(sources), len(targets))
