"""The canonical form of an expression: a sum of terms, each a number times a product of powers of atoms.

Spellings of one formula share this form, so whatever is decided from it does not depend on the spelling.
Products of sums are not multiplied out. Nothing cancels in a quotient, because x / x is 0 where x is.
"""

import functools
import math
import operator
from collections.abc import Hashable
from dataclasses import dataclass

from fastlp.caching import cached_property
from fastlp.engine.expression import Constant, End, Expr, Op, Sum
from fastlp.engine.planning.identity import Identities
from fastlp.graph.topology import Topology
from fastlp.kernels import interpreter as ops


class Reads:
    """Bits that say what a value depends on."""

    NOTHING = 0
    SOURCE = 1
    TARGET = 2
    PATHS = 4
    PAIR = 8  # Anything else that belongs to the pair.


@dataclass(eq=False)
class Atom:
    """A factor that is not taken apart: a leaf, a function such as min, or a *group* of terms in brackets."""

    number: int  # Atoms are sorted by the order in which they were met.
    leaf: Expr | None = None
    code: int | None = None  # Unless it is a leaf: the function's instruction, or ops.ADD for a group.
    operands: tuple[Form, ...] = ()

    @property
    def is_group(self) -> bool:
        return self.code == ops.ADD

    @cached_property
    def reads(self) -> int:
        if self.leaf is None:
            return functools.reduce(operator.or_, map(reads_of, self.operands))
        if isinstance(self.leaf, End):
            return Reads.SOURCE if self.leaf.side == ops.SOURCE else Reads.TARGET
        return Reads.PATHS if isinstance(self.leaf, Sum) else Reads.PAIR

    @cached_property
    def expression(self) -> Expr:
        operands = list(map(expression_of, self.operands))
        if self.code is None or self.is_group:
            return self.leaf or operands[0]
        return Op(self.code, *operands)


type Factors = tuple[tuple[Atom, float], ...]  # Atoms with their exponents, sorted.
type Form = dict[Factors, float]  # The coefficient of each term.

ONE: Factors = ()


class Algebra:
    """Makes canonical forms. Only the forms of one Algebra can be compared or combined."""

    def __init__(self, topology: Topology) -> None:
        self.identities = Identities(topology)
        self._atoms: dict[Hashable, Atom] = {}
        self._forms: dict[Expr, Form] = {}

    def form_of(self, expression: Expr) -> Form:
        form = self._forms.get(expression)
        if form is None:
            form = self._of_operation(expression) if isinstance(expression, Op) else self._of_leaf(expression)
            self._forms[expression] = form
        return form

    def _of_leaf(self, leaf: Expr) -> Form:
        if isinstance(leaf, Constant):
            return {ONE: leaf.value}
        return alone(self._atoms.setdefault(self.identities.of_leaf(leaf), Atom(len(self._atoms), leaf)))

    def _of_operation(self, op: Op) -> Form:
        a, b = self.form_of(op.args[0]), self.form_of(op.args[-1])
        match op.code:
            case ops.ADD:
                return added(a, b)
            case ops.SUBTRACT:
                return added(a, times(b, -1.0))
            case ops.MULTIPLY:
                return self.product(a, b)
            case ops.DIVIDE:
                return self.product(a, self.power(b, -1.0))
            case ops.SQRT:
                return self.power(a, 0.5)
            case ops.POWER if is_constant(b) and b[ONE]:
                return self.power(a, b[ONE])
            case ops.ABS:
                coefficient, unit = normalised(a)
                return times(self._function(ops.ABS, unit), abs(coefficient))
        return self._function(op.code, *map(self.form_of, op.args))

    def product(self, a: Form, b: Form) -> Form:
        if is_constant(a) or is_constant(b):
            return times(b, a[ONE]) if is_constant(a) else times(a, b[ONE])
        (a_factors, a_coefficient), (b_factors, b_coefficient) = self._as_one_term(a), self._as_one_term(b)
        return term(a_factors + b_factors, a_coefficient * b_coefficient)

    def power(self, base: Form, exponent: float) -> Form:
        """`exponent` is not 0."""
        factors, coefficient = self._as_one_term(base)
        if coefficient == 0:
            return {ONE: 0.0}
        # The root of a product is the product of the roots only if no factor is negative.
        is_safe = exponent.is_integer() or (
            coefficient > 0 and all(is_never_negative(atom) for atom, _ in factors)
        )
        would_overflow = abs(exponent * math.log10(abs(coefficient))) > 300
        if not is_safe or would_overflow:
            return self._function(ops.POWER, base, {ONE: exponent})
        return term(tuple((atom, own * exponent) for atom, own in factors), coefficient**exponent)

    def _as_one_term(self, form: Form) -> tuple[Factors, float]:
        if len(form) == 1:
            return next(iter(form.items()))
        coefficient, unit = normalised(form)
        [group] = self._function(ops.ADD, unit)
        return group, coefficient

    def _function(self, code: int, *operands: Form) -> Form:
        keys = [key_of(form) for form in operands]
        key = code, frozenset(keys) if code in (ops.MIN, ops.MAX) else tuple(keys)
        return alone(self._atoms.setdefault(key, Atom(len(self._atoms), None, code, operands)))


def alone(atom: Atom) -> Form:
    return {((atom, 1.0),): 1.0}


def term(factors: Factors, coefficient: float) -> Form:
    """The form of one product. Powers of an atom are merged if they have the same sign."""
    exponents: dict[tuple[Atom, bool], float] = {}
    for atom, exponent in factors:
        exponents[atom, exponent > 0] = exponents.get((atom, exponent > 0), 0.0) + exponent
    merged = tuple(sorted(((atom, own) for (atom, _), own in exponents.items()), key=_order_of_factor))
    if len(merged) == 1 and merged[0][0].is_group and merged[0][1] == 1:  # Its brackets are not needed.
        return times(merged[0][0].operands[0], coefficient)
    return {merged: coefficient}


def added(a: Form, b: Form) -> Form:
    total = dict(a)
    for factors, coefficient in b.items():
        total[factors] = total.get(factors, 0.0) + coefficient
    if len(total) > 1 and total.get(ONE) == 0:
        del total[ONE]
    return total


def times(form: Form, number: float) -> Form:
    return {factors: coefficient * number for factors, coefficient in form.items()}


def is_constant(form: Form) -> bool:
    return len(form) == 1 and ONE in form


def normalised(form: Form) -> tuple[float, Form]:
    """A number, and the form divided by it. Forms that are multiples of each other give the same second part."""
    leading = form[min(form, key=lambda factors: [_order_of_factor(factor) for factor in factors])] or 1.0
    return leading, {factors: coefficient / leading for factors, coefficient in form.items()}


def _order_of_factor(factor: tuple[Atom, float]) -> tuple[int, float]:
    return factor[0].number, factor[1]


def key_of(form: Form) -> Hashable:
    """Equal for forms that are equal but for rounding in their coefficients."""
    return frozenset((factors, f"{coefficient + 0.0:.13e}") for factors, coefficient in form.items())


def reads_of(form: Form) -> int:
    return functools.reduce(operator.or_, (atom.reads for factors in form for atom, _ in factors), 0)


def is_never_negative(atom: Atom) -> bool:
    """False may also mean that it is not known."""
    match atom.leaf:
        case End(values=values):
            return bool(values.min(initial=0) >= 0)
        case Sum(weights=weights, settings=settings):
            return bool(weights.min(initial=0) >= 0) and min(settings, default=0) >= 0
    if atom.code in (ops.ADD, ops.MIN, ops.MAX):
        terms = [item for form in atom.operands for item in form.items()]
        return all(
            number >= 0 and all(is_never_negative(own) for own, _ in factors) for factors, number in terms
        )
    return atom.code in (ops.ABS, ops.EXP)


def expression_of(form: Form) -> Expr:
    """An expression with the form's value."""
    return functools.reduce(operator.add, [_expression_of_term(*item) for item in form.items()])


def _expression_of_term(factors: Factors, coefficient: float) -> Expr:
    parts = [atom.expression**exponent for atom, exponent in factors]
    if coefficient != 1 or not parts:
        parts.append(Constant(coefficient))
    return functools.reduce(operator.mul, parts)
