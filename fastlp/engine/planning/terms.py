"""A formula as sums over paths, each times a factor that belongs to the pair. Pruning and `explain` both read this."""

from collections.abc import Hashable
from typing import NamedTuple

from fastlp.engine.expression import Adjacent, Community, Expr, Op, Same, Sum
from fastlp.engine.planning.canonical import (
    ONE,
    Algebra,
    Atom,
    Factors,
    Form,
    Reads,
    added,
    key_of,
    reads_of,
    term,
)
from fastlp.kernels import interpreter as ops

_ARITHMETIC = ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE, ops.SQRT, ops.POWER


class PathTerms(NamedTuple):
    """The formula is each of these sums times its factor, plus the `rest`, which no path accounts for."""

    factors: dict[Atom, Form]
    rest: Form

    @property
    def key(self) -> Hashable:
        """Equal for equal terms."""
        return frozenset((total, key_of(factor)) for total, factor in self.factors.items()), key_of(self.rest)

    @property
    def has_rest_on_non_edges(self) -> bool:
        return not all(number == 0 or _is_zero_on_non_edges(factors) for factors, number in self.rest.items())


def may_add_up_paths(expression: Expr) -> bool:
    """A quick test, which is false if every sum is inside a function, as in the formulas of the fitted models."""
    if isinstance(expression, Op):
        return expression.code in _ARITHMETIC and any(map(may_add_up_paths, expression.args))
    return isinstance(expression, Sum)


def path_terms(algebra: Algebra, form: Form) -> PathTerms | None:
    """None if a sum is used in some other way, as in ``1 / CN`` or ``maximum(CN, RA)``."""
    factors_by_sum: dict[Atom, Form] = {}
    rest: Form = {}
    for factors, coefficient in form.items():
        if not reads_of({factors: coefficient}) & Reads.PATHS:
            rest[factors] = coefficient
            continue
        holders = [atom for atom, exponent in factors if exponent > 0 and _holds_sums(atom)]
        if not holders:
            return None
        holder = max(holders, key=_detail)
        others = term(_without(factors, holder), coefficient)
        inner = (
            path_terms(algebra, holder.operands[0])
            if holder.is_group
            else PathTerms({holder: {ONE: 1.0}}, {})
        )
        if inner is None:
            return None
        for total, factor in inner.factors.items():
            factors_by_sum[total] = added(factors_by_sum.get(total, {}), algebra.product(factor, others))
        if inner.rest:
            rest = added(rest, algebra.product(inner.rest, others))
    return PathTerms(factors_by_sum, rest)


def _holds_sums(atom: Atom) -> bool:
    return bool(atom.reads & Reads.PATHS) and (atom.leaf is not None or atom.is_group)


def _detail(atom: Atom) -> tuple[int, bool]:
    """Of two sums in a product, the one with more detail is taken apart. So in CAR, CN belongs to the pair."""
    total = atom.leaf
    return (total.length, isinstance(total, Community)) if isinstance(total, Sum) else (0, False)


def _without(factors: Factors, holder: Atom) -> Factors:
    """The factors divided by one that is among them."""
    lowered = ((atom, exponent - (atom is holder and exponent > 0)) for atom, exponent in factors)
    return tuple((atom, exponent) for atom, exponent in lowered if exponent)


def _is_zero_on_non_edges(factors: Factors) -> bool:
    return any(isinstance(atom.leaf, Adjacent | Same) for atom, _ in factors)
