"""Recognising a formula that is one sum, scaled by a value of each end. Such top lists have their own kernels."""

import math
from typing import NamedTuple

import numpy as np

from fastlp.engine.expression import End, Expr, LongSum, Sum, ThreeStep, TwoStep, maximum, minimum
from fastlp.engine.planning import canonical
from fastlp.engine.planning.canonical import (
    ONE,
    Algebra,
    Atom,
    Form,
    Reads,
    added,
    is_constant,
    reads_of,
    times,
)
from fastlp.engine.planning.program import node_values
from fastlp.engine.planning.terms import PathTerms
from fastlp.graph.steps import Step
from fastlp.graph.topology import Topology
from fastlp.kernels import interpreter as ops
from fastlp.kernels.jit import Array
from fastlp.kernels.scaling import OVER_MAX, OVER_MIN, OVER_PRODUCT, OVER_SUM, TIMES_SUM, Scaling


class Scale(NamedTuple):
    """The values are positive at every node that the sum can have at that end, and 0 at the others."""

    scaling: Scaling
    source_values: Array
    target_values: Array


class ScaledTwoStep(NamedTuple):
    total: TwoStep
    scale: Scale | None

    def expression(self) -> Expr:
        """The arithmetic that the top-list kernels do, so that all calls agree to the last bit."""
        if self.scale is None:
            return self.total
        (rule, overlap), source_values, target_values = self.scale
        a, b = End(source_values, ops.SOURCE), End(target_values, ops.TARGET)
        if rule == TIMES_SUM:
            return self.total * (a + b)
        if rule == OVER_SUM and overlap:
            return self.total / (a + b - (self.total if overlap == 1 else self.total * overlap))
        divisors = {OVER_SUM: a + b, OVER_PRODUCT: a * b, OVER_MIN: minimum(a, b), OVER_MAX: maximum(a, b)}
        return self.total / divisors[rule]


class ScaledLongSum(NamedTuple):
    """`longer` times the total, plus `shorter` times the same sum without its last step, and then scaled."""

    total: LongSum
    longer: float
    shorter: float
    scale: Scale | None


def scaled_sum(
    topology: Topology, algebra: Algebra, terms: PathTerms
) -> ScaledTwoStep | ScaledLongSum | None:
    """What the formula is on non-edges, if it has one of these shapes."""
    if terms.has_rest_on_non_edges:
        return None
    atoms = sorted(terms.factors, key=lambda atom: isinstance(atom.leaf, LongSum))
    factors = [terms.factors[atom] for atom in atoms]
    match [atom.leaf for atom in atoms]:
        case [TwoStep() as total] if is_constant(factors[0]):
            if factors[0][ONE] != 1:
                total = TwoStep(total.weights * factors[0][ONE], *total.steps)
            return ScaledTwoStep(total, None)
        case [TwoStep() as total]:
            scale = _scale_of(topology, algebra, factors[0], [total], overlapping=atoms[0])
            return None if scale is None else ScaledTwoStep(total, scale)
        case [LongSum() as total]:
            return _scaled_long_sum(topology, algebra, [total], factors)
        case [TwoStep() as short, ThreeStep() as total] if _is_start_of(topology, algebra, short, total):
            return _scaled_long_sum(topology, algebra, [short, total], factors)
    return None


def _is_start_of(topology: Topology, algebra: Algebra, short: TwoStep, long: ThreeStep) -> bool:
    has_same_steps = list(map(topology.resolved, short.steps)) == list(map(topology.resolved, long.steps[:2]))
    return has_same_steps and algebra.identities.of_array(short.weights) == algebra.identities.of_array(
        long.weights
    )


def _scaled_long_sum(
    topology: Topology, algebra: Algebra, sums: list[Sum], factors: list[Form]
) -> ScaledLongSum | None:
    """`sums` is the long sum, perhaps after its two-step start. Their factors must be multiples of each other."""
    numbers, units = zip(*map(canonical.normalised, factors), strict=True)
    if canonical.key_of(units[0]) != canonical.key_of(units[-1]):
        return None
    scale = None if is_constant(units[0]) else _scale_of(topology, algebra, units[0], sums)
    if scale is None and not is_constant(units[0]):
        return None
    assert isinstance(sums[-1], LongSum)
    return ScaledLongSum(sums[-1], numbers[-1], numbers[0] if len(sums) == 2 else 0.0, scale)


def _scale_of(
    topology: Topology, algebra: Algebra, factor: Form, sums: list[Sum], overlapping: Atom | None = None
) -> Scale | None:
    """Express a factor as a rule and two arrays. A divisor may subtract the `overlapping` sum, as Jaccard's does."""
    divisor = dict(algebra.power(factor, -1.0))
    overlap = -divisor.pop(((overlapping, 1.0),), 0.0) if overlapping and len(divisor) > 1 else 0.0
    if not overlap and (parts := _as_product(divisor)):
        scaling = Scaling(OVER_PRODUCT)
    elif overlap >= 0 and (parts := _as_sum(divisor)):
        scaling = Scaling(OVER_SUM, overlap + 0.0)
    elif not overlap and (extreme := _as_extreme(algebra, divisor)):
        scaling, parts = Scaling(extreme[0]), extreme[1]
    elif parts := _as_sum(factor):
        scaling = Scaling(TIMES_SUM)
    else:
        return None
    source_values = _positive_values(topology, parts[0], [total.steps[0] for total in sums])
    target_values = _positive_values(topology, parts[1], [total.steps[-1].reversed for total in sums])
    if source_values is None or target_values is None:
        return None
    return Scale(scaling, source_values, target_values)


def _as_product(form: Form) -> tuple[Form, Form] | None:
    """A function of the source and a function of the target, whose product is the form."""
    [(factors, coefficient), *others] = form.items()
    if (
        others
        or coefficient <= 0
        or any(atom.reads not in (Reads.SOURCE, Reads.TARGET) for atom, _ in factors)
    ):
        return None
    of_source, of_target = (
        {tuple(factor for factor in factors if factor[0].reads == side): math.sqrt(coefficient)}
        for side in (Reads.SOURCE, Reads.TARGET)
    )
    return of_source, of_target


def _as_sum(form: Form) -> tuple[Form, Form] | None:
    """The same, whose sum is the form. Each takes half of its constant term."""
    parts: dict[int, Form] = {side: {ONE: form.get(ONE, 0.0) / 2} for side in (Reads.SOURCE, Reads.TARGET)}
    for factors, coefficient in form.items():
        side = reads_of({factors: coefficient})
        if side in parts:
            parts[side] = added(parts[side], {factors: coefficient})
        elif side != Reads.NOTHING:
            return None
    return parts[Reads.SOURCE], parts[Reads.TARGET]


def _as_extreme(algebra: Algebra, form: Form) -> tuple[int, tuple[Form, Form]] | None:
    """The same, whose minimum or maximum is the form, with the rule that says which."""
    varying = [item for item in form.items() if item[0] != ONE]
    if len(varying) != 1 or len(varying[0][0]) != 1:
        return None
    [(((atom, exponent),), coefficient)] = varying
    operands = sorted(atom.operands, key=reads_of)
    if atom.code not in (ops.MIN, ops.MAX) or list(map(reads_of, operands)) != [Reads.SOURCE, Reads.TARGET]:
        return None
    # A power keeps or reverses the order only of positive numbers. A 0 gives a value of 0, which is refused later.
    if coefficient <= 0 or (exponent != 1 and (ONE in form or not canonical.is_never_negative(atom))):
        return None
    of_source, of_target = (
        added(times(algebra.power(operand, exponent), coefficient), {ONE: form.get(ONE, 0.0)})
        for operand in operands
    )
    return OVER_MIN if (atom.code == ops.MIN) == (exponent > 0) else OVER_MAX, (of_source, of_target)


def _positive_values(topology: Topology, form: Form, first_steps: list[Step]) -> Array | None:
    """The form's value at each node that can take one of the steps, and 0 elsewhere. None if one is not positive."""
    values = node_values(topology, canonical.expression_of(form))
    can_step = np.any([topology.adjacency(step).row_length[:-1] > 0 for step in first_steps], axis=0)
    if not ((values > 0) & (values < np.inf) | ~can_step).all():
        return None
    return np.where(can_step, values, 0.0)
