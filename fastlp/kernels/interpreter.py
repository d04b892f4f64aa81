"""The interpreter that turns sums into scores.

Why it is fast: it runs each instruction on a tile of pairs at once. Decoding the instruction then costs almost
nothing, and its loop is simple enough for LLVM to vectorise. So a new formula needs no compiling.
"""

from typing import NamedTuple

import numpy as np

from fastlp.kernels.jit import Array, inline, kernel
from fastlp.kernels.rounding import LARGE, power_for, rounded, rounded_by

TILE = 256  # The pairs in a register: few enough for all registers to stay in the first-level cache.

# Instructions that move values. Their operand says which array is meant.
SUM, ZERO, SOURCE, TARGET, TABLE, OUTPUT = range(6)
# Instructions that calculate. Their operands are registers.
ADD, SUBTRACT, MULTIPLY, DIVIDE, MIN, MAX, ABS, SQRT, POWER, EXP, ROUND, KEEP = range(6, 18)


class Program(NamedTuple):
    """Formulas in the form that `evaluate` runs."""

    code: Array  # Each row is an instruction, its own register, and two operands.
    constants: Array  # The values of the first registers.
    node_values: Array  # (any, N + 1), read by SOURCE and TARGET.
    tables: Array  # (any, D, D), read by TABLE at the two ends' degree classes.
    degree_class: Array
    num_registers: int
    num_outputs: int


@kernel
def evaluate(program: Program, xs: Array, ys: Array, sums: Array, registers: Array, out: Array) -> bool:
    """Set ``out[j, i]`` to formula j for the pair ``xs[i]``, ``ys[i]``, whose sums are ``sums[:, i]``.

    `registers` is (num_registers, TILE) and is overwritten. Returns whether all that it rounded was finite.
    """
    code = program.code
    is_finite = True
    for r in range(len(program.constants)):
        for i in range(min(TILE, len(xs))):
            registers[r, i] = program.constants[r]
    for start in range(0, len(xs), TILE):
        size = min(TILE, len(xs) - start)
        for line in range(len(code)):
            instruction, operand = code[line, 0], code[line, 2]
            register = registers[code[line, 1]]
            if instruction == SUM:
                _copy(size, register, sums[operand][start:])
            elif instruction == ZERO:
                for i in range(size):
                    register[i] = 0.0
            elif instruction == OUTPUT:
                _copy(size, out[operand][start:], register)
            elif instruction <= TABLE:
                _look_up(program, instruction, operand, size, register, xs[start:], ys[start:])
            elif instruction == ROUND:
                is_finite &= _round(size, register, registers[operand])
            else:
                _calculate(instruction, size, register, registers[operand], registers[code[line, 3]])
    return is_finite


@inline
def _copy(size: int, result: Array, values: Array) -> None:
    for i in range(size):
        result[i] = values[i]


@inline
def _look_up(
    program: Program, instruction: int, which: int, size: int, result: Array, xs: Array, ys: Array
) -> None:
    if instruction == TABLE:
        for i in range(size):
            result[i] = program.tables[which, program.degree_class[xs[i]], program.degree_class[ys[i]]]
    else:
        values = program.node_values[which]
        nodes = xs if instruction == SOURCE else ys
        for i in range(size):
            result[i] = values[nodes[i]]


@inline
def _round(size: int, result: Array, values: Array) -> bool:
    """As `rounded`, but with the table look-ups in a loop of their own, so that the arithmetic is vectorised."""
    if values[0] == np.rint(values[0]) and _are_small_integers(size, values):
        for i in range(size):
            result[i] = values[i] + 0.0  # That turns -0.0 into 0.0.
        return True
    all_small = is_finite = True
    for i in range(size):
        result[i] = power_for(values[i])
    for i in range(size):
        result[i] = rounded_by(values[i], result[i])
        all_small &= abs(values[i]) < LARGE
    if not all_small:
        for i in range(size):
            result[i] = rounded(values[i])
            is_finite &= abs(result[i]) < np.inf
    return is_finite


@inline
def _are_small_integers(size: int, values: Array) -> bool:
    """Such numbers, which are common, need no rounding."""
    are_all = True
    for i in range(size):
        are_all &= (values[i] == np.rint(values[i])) & (abs(values[i]) < LARGE)
    return are_all


@inline
def _calculate(instruction: int, size: int, result: Array, a: Array, b: Array) -> None:
    """What mathematics leaves undefined is 0: division by 0, 0 to a negative power, and a negative number's root."""
    if instruction == ADD:
        for i in range(size):
            result[i] = a[i] + b[i]
    elif instruction == SUBTRACT:
        for i in range(size):
            result[i] = a[i] - b[i]
    elif instruction == MULTIPLY:
        for i in range(size):
            result[i] = a[i] * b[i]
    elif instruction == DIVIDE:
        for i in range(size):
            quotient = a[i] / b[i]
            result[i] = quotient if b[i] != 0 else 0.0
    elif instruction == MIN:
        for i in range(size):
            result[i] = a[i] if a[i] < b[i] else b[i]
    elif instruction == MAX:
        for i in range(size):
            result[i] = a[i] if a[i] > b[i] else b[i]
    elif instruction == ABS:
        for i in range(size):
            result[i] = abs(a[i])
    elif instruction == SQRT:
        for i in range(size):
            result[i] = np.sqrt(0.0 if a[i] < 0 else a[i])
    elif instruction == POWER:
        for i in range(size):
            is_undefined = (a[i] == 0 and b[i] < 0) or (a[i] < 0 and b[i] != np.rint(b[i]))
            result[i] = 0.0 if is_undefined else a[i] ** b[i]
    elif instruction == EXP:
        for i in range(size):
            result[i] = np.exp(a[i])
    else:  # KEEP
        for i in range(size):
            value = a[i]
            result[i] = value if b[i] > 0 else -np.inf
