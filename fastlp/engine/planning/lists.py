"""Choosing how to fill a formula's top lists. Each fast strategy has conditions, and they are all checked here."""

import enum
from dataclasses import dataclass

import numpy as np

from fastlp.arrays import offsets_of
from fastlp.engine.expression import Series
from fastlp.engine.planning.cost import non_edge_counts, row_sizes
from fastlp.engine.planning.formula import Formula
from fastlp.engine.planning.pathless import Pathless, end_classes
from fastlp.engine.planning.plan import Plan, pathless_scores, plan_for
from fastlp.engine.planning.scaled import Scale, ScaledLongSum, ScaledTwoStep
from fastlp.engine.planning.tiers import Tier, tiers_of
from fastlp.graph.steps import Step
from fastlp.graph.topology import Topology
from fastlp.kernels.csr import Csr
from fastlp.kernels.jit import Array
from fastlp.kernels.pathless_top import ClassScores
from fastlp.kernels.scaling import TIMES_SUM
from fastlp.runner import Runner

_LOW_DEGREE = 4.5
_LEEWAY = 1 + 1e-12  # For comparing quantities that may be equal but for rounding.


class Strategy(enum.Enum):
    TWO_STEP = "A kernel sums each row and prunes it as it goes."
    WALKS = "A kernel takes the last step of the walks only to the targets that could enter a list."
    SERIES = "A series is summed only until the best of each row are settled."
    TIERS = "The likeliest pairs come first, and the rest of a row only if it could still enter its list."
    WHOLE_ROWS = "Every pair that has a path is scored."


@dataclass(frozen=True, eq=False)
class ListPlan:
    """Plain data, like the plan that it holds."""

    formula: Formula
    plan: Plan
    strategy: Strategy
    score_to_beat: float  # Only pairs that score more than this are candidates.
    skips_hubs: bool  # For TWO_STEP.
    has_short_rows: bool  # For TWO_STEP. Such rows cost so little that they are taken as they come.
    tiers: tuple[Tier, ...]  # For TIERS.
    # By the classes of both ends, if pairs with no path are candidates and score by their degrees.
    class_scores: Array | None


def list_plan_for(topology: Topology, formula: Formula, runner: Runner) -> ListPlan:
    return topology.keep(("lists", formula), lambda: _list_plan(topology, formula, runner))


def candidate_counts(topology: Topology, list_plan: ListPlan, sources: Array | slice) -> Array:
    """No fewer than each source's candidates."""
    if list_plan.class_scores is None:
        return row_sizes(topology, list_plan.plan, sources)
    return non_edge_counts(topology, sources)


def class_scores_of(topology: Topology, plan: Plan, scores: Array) -> ClassScores:
    """A list plan's `class_scores`, with the order in which to try the targets."""
    of_source, of_target = end_classes(topology, plan.degree_direction)
    targets = topology.id_at[topology.space.first_target : -1]
    by_class = targets[of_target.of[targets].argsort(kind="stable")]
    members = Csr(offsets_of(of_target.sizes(targets)).astype(np.uint32), by_class)
    return ClassScores(of_source.of, scores, (-scores).argsort(axis=1).astype(np.uint32), members)


def least_target_value(scale: Scale | None) -> float:
    """No target's value counts for less than this. A divisor that subtracts the sum can lose all of it."""
    if scale is None or scale.scaling.overlap:
        return 0.0
    return float(scale.target_values[scale.target_values > 0].min(initial=np.inf))


def _list_plan(topology: Topology, formula: Formula, runner: Runner) -> ListPlan:
    plan = plan_for(topology, [formula])
    strategy = _strategy(topology, formula, plan)
    score_to_beat = 0.0 if plan.pathless == Pathless.ZERO else -np.inf
    if plan.pathless == Pathless.CONSTANT:
        score_to_beat = pathless_scores(topology, plan).item()
    return ListPlan(
        formula=formula,
        plan=plan,
        strategy=strategy,
        score_to_beat=score_to_beat,
        skips_hubs=isinstance(formula.scaled, ScaledTwoStep) and _can_skip_hubs(topology, formula.scaled),
        has_short_rows=strategy == Strategy.TWO_STEP and _has_low_even_degrees(topology),
        tiers=tiers_of(topology, formula, plan, runner) if strategy == Strategy.TIERS else (),
        class_scores=pathless_scores(topology, plan)[0] if plan.pathless == Pathless.BY_DEGREES else None,
    )


def _has_low_even_degrees(topology: Topology) -> bool:
    return not topology.hubs_first and 2 * topology.num_edges <= _LOW_DEGREE * topology.num_nodes


def _strategy(topology: Topology, formula: Formula, plan: Plan) -> Strategy:
    match formula.scaled if formula.pathless == Pathless.ZERO else None:
        case ScaledTwoStep() as scaled if _has_positive_divisor(topology, scaled):
            return Strategy.TWO_STEP
        case ScaledLongSum(total=Series() as series) as scaled:
            if scaled.longer > 0 and spread_of_scale(scaled.scale) <= spread_of(series.weights) * _LEEWAY:
                return Strategy.SERIES
    if positive_walks(formula):
        return Strategy.WALKS
    is_costly = plan.long_sums or any(group.community for group in plan.two_step_groups)
    if is_costly and plan.two_step_groups and plan.pathless <= Pathless.CONSTANT:
        return Strategy.TIERS
    return Strategy.WHOLE_ROWS


def positive_walks(formula: Formula) -> ScaledLongSum | None:
    """What the formula is, if that is one scaled sum over walks of limited length, in which nothing is negative."""
    scaled = formula.scaled if formula.pathless == Pathless.ZERO else None
    if not isinstance(scaled, ScaledLongSum) or isinstance(scaled.total, Series):
        return None
    least = min(
        scaled.longer,
        scaled.shorter,
        *(each.min(initial=0) for each in scaled.total.inner_weights),
        *scaled.total.settings,
    )
    return scaled if least >= 0 else None


def _has_positive_divisor(topology: Topology, scaled: ScaledTwoStep) -> bool:
    """Whether the scale divides, and a divisor that subtracts the sum keeps at least the value of either end."""
    if scaled.scale is None:
        return True
    (rule, overlap), source_values, target_values = scaled.scale
    if not overlap:
        return rule != TIMES_SUM
    first, second = scaled.total.steps
    gains = np.maximum(scaled.total.weights, 0) * overlap

    def fits(values: Array, own_step: Step, far_step: Step) -> bool:
        most = topology.adjacency(own_step).sum_neighbours(gains * topology.adjacency(far_step).heaviest)
        return bool((most[:-1] <= values * _LEEWAY).all())

    return fits(source_values, first, second) and fits(target_values, second.reversed, first.reversed)


def _can_skip_hubs(topology: Topology, scaled: ScaledTwoStep) -> bool:
    """With a scale, the kernel finds the targets that only hubs reach by reading their rows from the smallest value."""
    if scaled.scale is None or not topology.hubs_first:
        return topology.hubs_first
    values = scaled.scale.target_values
    return bool(scaled.total.weights.min() >= 0 and (np.diff(values[values > 0]) <= 0).all())


def spread_of(values: Array) -> float:
    """The largest of the positive values over the smallest."""
    positive = values[values > 0]
    return float(positive.max() / positive.min()) if len(positive) else 1.0


def spread_of_scale(scale: Scale | None) -> float:
    """No scale differs by more than this factor between two targets of one source."""
    return 1.0 if scale is None else spread_of(scale.target_values)
