"""The ways in which the top-list kernels can scale a sum by a value of the source and a value of the target."""

from typing import NamedTuple

from fastlp.kernels.jit import inline
from fastlp.kernels.simd import Vector

# With a and b for the two values, the score is:
OVER_SUM = 0  # total / (a + b - overlap * total)
OVER_PRODUCT = 1  # total / (a * b)
OVER_MIN = 2  # total / min(a, b)
OVER_MAX = 3  # total / max(a, b)
TIMES_SUM = 4  # total * (a + b)


class Scaling(NamedTuple):
    """Kernels take None in its place for an unscaled sum, and Numba then compiles the scaling away."""

    rule: int
    overlap: float = 0.0


@inline
def scaled(scaling: Scaling | None, total: Vector, a: Vector, b: Vector) -> Vector:
    """The score of a sum, for numbers or for vectors. It never falls as `total` rises."""
    if scaling is None:
        return total
    if scaling.rule == TIMES_SUM:
        return total * (a + b)
    return total / divisor(scaling, total, a, b)


@inline
def divisor(scaling: Scaling, total: Vector, a: Vector, b: Vector) -> Vector:
    if scaling.rule == OVER_SUM:
        return a + b - total * scaling.overlap
    if scaling.rule == OVER_PRODUCT:
        return a * b
    return min(a, b) if scaling.rule == OVER_MIN else max(a, b)
