"""Offering a row to its list in tiers: the likeliest pairs first, and more only if the rest could still enter.

Most pairs that have a path score little. They are far apart, or their only common neighbour is a hub. Interval
arithmetic bounds what such pairs score in each row, so a list whose floor is above that bound is complete.
The two degrees below affect only the speed.
"""

from typing import NamedTuple

import numpy as np

from fastlp.engine.expression import Community, Expr, ThreeStep, TwoStep
from fastlp.engine.planning.bounds import Interval, row_bounds
from fastlp.engine.planning.formula import Formula
from fastlp.engine.planning.plan import Plan
from fastlp.engine.planning.traversal import leaves_of
from fastlp.graph.steps import UNWEIGHTED_EDGES
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array
from fastlp.kernels.two_step_rows import Selection
from fastlp.runner import Runner

_HUB_DEGREE = 32
_LARGE_DEGREE = 128  # A target with more neighbours can have many three-step paths, however far it is.


class Tier(NamedTuple):
    """A part of each row, chosen by the sum `counter`."""

    counter: TwoStep
    selection: Selection
    bounds: Array  # In each row, the most that any pair outside this part scores.


def tiers_of(topology: Topology, formula: Formula, plan: Plan, runner: Runner) -> tuple[Tier, ...]:
    """Each tier holds the one before it. The last tier, the whole row, is not listed."""
    # Without a long sum, a second try costs little, so every node may count as a hub.
    is_hub = topology.degree >= (_HUB_DEGREE if plan.long_sums else 0)
    num_large = int((topology.degree > _LARGE_DEGREE).sum()) if plan.long_sums and topology.hubs_first else 0
    counter = _counter(topology, plan, is_hub)

    far: dict[Expr, Interval] = {}
    small_target: dict[Expr, Interval] = {}
    one_hub: dict[Expr, Interval] = {}
    for leaf in leaves_of([formula.expression]):
        if isinstance(leaf, TwoStep | Community):
            far[leaf] = 0.0, 0.0
        if isinstance(leaf, TwoStep):
            one_hub[leaf] = _through_one(topology, leaf, is_hub)
        if isinstance(leaf, ThreeStep):
            small_target[leaf] = _to_small_targets(topology, leaf, topology.degree[num_large:].max(initial=0))

    def bounds(narrowed: dict[Expr, Interval]) -> Array:
        return row_bounds(topology, formula, runner, narrowed)

    # Without large targets, being far implies having a small target.
    far_bounds = bounds(far if num_large else far | small_target) if plan.long_sums else None
    tiers = []
    if is_hub.any():
        minor = bounds(far | small_target | one_hub)
        outside = minor if far_bounds is None else np.maximum(minor, far_bounds)
        tiers.append(Tier(counter, Selection(least=2.0, reached_below=num_large), outside))
    if far_bounds is not None:
        tiers.append(Tier(counter, Selection(), far_bounds))
    if num_large:
        tiers.append(Tier(counter, Selection(all_below=num_large), bounds(far | small_target)))
    return tuple(tier for tier in tiers if (tier.bounds < np.inf).any())


def _counter(topology: Topology, plan: Plan, is_hub: Array) -> TwoStep:
    """A sum that gives 1 for a common neighbour that is a hub, and 2 for any other. The plan may have it already."""
    for group in plan.two_step_groups:
        if is_hub.all() and group.steps == (UNWEIGHTED_EDGES, UNWEIGHTED_EDGES):
            for total in group.sums:
                if topology.has_unit_terms(total.weights, total.first):
                    return total
    return TwoStep(np.where(is_hub, 1.0, 2.0), UNWEIGHTED_EDGES, UNWEIGHTED_EDGES)


def _through_one(topology: Topology, total: TwoStep, is_hub: Array) -> Interval:
    """What a pair's sum can be if it has at most one path, and that runs through a hub."""
    terms = np.where(is_hub, total.weights, 0.0) * topology.adjacency(total.second).heaviest
    first = topology.adjacency(total.first)
    least = -first.largest_neighbour(-terms) if terms.min(initial=0) < 0 else 0.0
    return least, first.largest_neighbour(terms)


def _to_small_targets(topology: Topology, total: ThreeStep, degree: float) -> Interval:
    """None of a target's `degree` edges brings more than all the source's neighbours can bring to one node."""
    first, middle, last = map(topology.adjacency, total.steps)
    of_first, of_last = map(abs, total.inner_weights)
    most = first.sum_neighbours(of_first * middle.heaviest)[:-1] * (
        degree * (of_last * last.heaviest).max(initial=0)
    )
    return -most, most
