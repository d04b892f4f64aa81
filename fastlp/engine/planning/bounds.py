"""An upper bound on every score in each row, by interval arithmetic on the formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastlp.engine.expression import (
    Adjacent,
    Community,
    Constant,
    DegreeTable,
    End,
    Expr,
    Op,
    Same,
    ThreeStep,
    TwoStep,
    Walks,
)
from fastlp.engine.planning.formula import Formula
from fastlp.engine.planning.traversal import in_order
from fastlp.graph.topology import Topology
from fastlp.kernels import interpreter as ops
from fastlp.kernels.jit import Array
from fastlp.kernels.rounding import SLACK
from fastlp.runner import Runner

Interval = tuple[Any, Any]  # The least and the greatest value: numbers, or arrays with one for each row.
_ANYTHING = (-np.inf, np.inf)
_UNLISTED = np.finfo(float).min / 2  # Below any score, and yet finite, so that it can be widened.


def row_bounds(
    topology: Topology,
    formula: Formula,
    runner: Runner,
    narrowed: Mapping[Expr, Interval] | None = None,
    slack: float = SLACK,
) -> Array:
    """For each id, a number that no rounded score of a non-edge in its row exceeds.

    Only the non-edges whose sums lie in the `narrowed` intervals count. `slack` allows for rounding.
    Without it, a bound that some pair reaches is that pair's score before it is rounded.
    """
    if topology.num_nodes == 0:
        return np.empty(0)
    intervals: dict[Expr, Interval] = {}
    parts = in_order([formula.expression])
    last_user = {arg: part for part in parts for arg in part.args}
    with np.errstate(all="ignore"):
        for part in parts:
            if isinstance(part, Op):
                low, high = _of_operation(part.code, intervals[part.args[0]], intervals[part.args[-1]], slack)
            elif narrowed and part in narrowed:
                least, most = _widened(narrowed[part], slack)
                low, high = _of_leaf(topology, part, slack, runner) if np.any(most - least) else (least, most)
                low, high = np.maximum(low, least), np.minimum(high, most)
            else:
                low, high = _of_leaf(topology, part, slack, runner)
            # NaN means that there is no bound.
            intervals[part] = np.fmax(low, -np.inf), np.fmin(high, np.inf)
            for arg in set(part.args):
                if last_user[arg] is part:
                    del intervals[arg]
        return np.broadcast_to(_widened(intervals[formula.expression], slack)[1], topology.num_nodes)


def _widened(interval: Interval, slack: float) -> Interval:
    low, high = interval
    return (low - slack * abs(low), high + slack * abs(high)) if slack else interval


def _of_leaf(topology: Topology, leaf: Expr, slack: float, runner: Runner) -> Interval:
    match leaf:
        case Constant():
            return leaf.value, leaf.value
        case Adjacent() | Same():
            return 0.0, 0.0
        case End():
            values = leaf.values[: topology.num_nodes]
            return (values, values) if leaf.side == ops.SOURCE else (values.min(), values.max())
        case DegreeTable():
            own = topology.classes().of[:-1]
            return leaf.table.min(axis=1)[own], leaf.table.max(axis=1)[own]
        case TwoStep():
            return _widened(two_step_range(topology, leaf), slack)
        case Community():
            return _widened(_of_community(topology, leaf, runner), slack)
        case ThreeStep() | Walks():
            return _widened(_of_walks(topology, leaf), slack)
    return _ANYTHING


def two_step_range(topology: Topology, total: TwoStep) -> Interval:
    """At the extremes, a target shares all of the source's negative neighbours, or all of its positive ones."""
    terms = total.weights * topology.adjacency(total.second).heaviest
    first = topology.adjacency(total.first)
    return first.sum_neighbours(np.minimum(terms, 0))[:-1], first.sum_neighbours(np.maximum(terms, 0))[:-1]


def _of_community(topology: Topology, total: Community, runner: Runner) -> Interval:
    """Each g_z is below z's degree, and all of them together count each triangle at the source at most twice."""
    sizes = abs(total.weights)
    by_degrees = topology.unweighted.sum_neighbours(sizes * topology.degree)[:-1]
    most = np.minimum(by_degrees, 2 * sizes.max() * topology.triangles(runner))
    return -most * (total.weights.min() < 0), most


def _of_walks(topology: Topology, total: ThreeStep | Walks) -> Interval:
    """Wherever a walk is before its last step, only one such step ends at the target."""
    onward = topology.adjacency(total.step).heaviest
    # If a walk of three steps comes from a leaf, it ends at the source or at one of its neighbours.
    if total.length == 3:
        onward = onward * (topology.degree > 1)
    earlier_steps = total.steps[1::-1] if isinstance(total, ThreeStep) else total.steps * (total.length - 1)
    first, later = total.inner_weights
    most = np.zeros(topology.num_nodes)
    for number, (coefficient, step) in enumerate(zip(total.coefficients[1:], earlier_steps, strict=True)):
        onward = topology.adjacency(step).sum_neighbours(abs(first if number else later) * onward)[:-1]
        most += abs(coefficient) * onward
    return -most * (min(first.min(), later.min(), *total.coefficients) < 0), most


def _of_operation(code: int, a: Interval, b: Interval, slack: float) -> Interval:
    match code:
        case ops.ADD:
            return a[0] + b[0], a[1] + b[1]
        case ops.SUBTRACT:
            return a[0] - b[1], a[1] - b[0]
        case ops.MULTIPLY:
            return _product(a, b)
        case ops.DIVIDE:
            is_positive = b[0] > 0
            least = np.where(is_positive, 1 / b[1], -np.inf)
            return _product(a, (least, np.where(is_positive, 1 / b[0], np.inf)))
        case ops.MIN:
            return np.minimum(a[0], b[0]), np.minimum(a[1], b[1])
        case ops.MAX:
            return np.maximum(a[0], b[0]), np.maximum(a[1], b[1])
        case ops.ABS:
            return np.maximum(np.maximum(a[0], -a[1]), 0), np.maximum(-a[0], a[1])
        case ops.SQRT:
            return np.sqrt(np.maximum(a[0], 0)), np.sqrt(np.maximum(a[1], 0))
        case ops.POWER:
            return _widened(_power(a, b), slack)
        case ops.EXP:
            return np.exp(a[0]), np.exp(a[1])
        case ops.KEEP:
            return -np.inf, np.where(b[1] > 0, a[1], _UNLISTED)
    return _widened(a, slack)  # ROUND


def _product(a: Interval, b: Interval) -> Interval:
    corners = np.broadcast_arrays(*(x * y for x in a for y in b))
    finite_or_not = np.nan_to_num(corners, posinf=np.inf, neginf=-np.inf)  # 0 times infinity is 0 here.
    return finite_or_not.min(axis=0), finite_or_not.max(axis=0)


def _power(base: Interval, exponent: Interval) -> Interval:
    """A power is monotone in both, so long as the base is positive, or is 0 under a positive exponent."""
    corners = np.array(np.broadcast_arrays(*(np.power(x, y) for x in base for y in exponent)))
    is_monotone = (base[0] > 0) | ((base[0] == 0) & (exponent[0] > 0))
    return np.where(is_monotone, corners.min(axis=0), -np.inf), np.where(
        is_monotone, corners.max(axis=0), np.inf
    )
