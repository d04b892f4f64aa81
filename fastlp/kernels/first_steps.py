"""A sum over the paths of each pair, taken apart by the paths' first inner node; and the largest parts of each pair."""

from typing import NamedTuple

from fastlp.kernels.csr import Csr, row, span, times
from fastlp.kernels.jit import Array, inline, kernel, unsigned
from fastlp.kernels.rounding import rounded

TWO_STEPS, COMMUNITY, THREE_STEPS = range(3)


class Paths(NamedTuple):
    """The paths x-u-y or x-u-v-y. A name that ends in "back" has the rows of that step, taken from its other end."""

    kind: int
    first: Csr
    middle: Csr
    middle_back: Csr
    last_back: Csr
    weights: Array  # Those of u.
    last_weights: Array  # Those of v.
    walks_ahead: Array  # The number of walks of the first two steps from each node.
    walks_back: Array  # And that of the last two, backwards.


@kernel
def first_step_shares(
    paths: Paths, xs: Array, ys: Array, zeros: Array, starts: Array, nodes: Array, shares: Array
) -> None:
    """List each u whose share of pair i is not 0, in [starts[i], starts[i + 1]) of `nodes` and `shares`.

    Those need room for every first step of every pair. `zeros` is (2, N + 1), and ``starts[0]`` is 0.
    """
    before_y, onward = zeros[0], zeros[1]
    filled = 0
    for i in range(len(xs)):
        x, y = xs[i], ys[i]
        # The middle step is taken from whichever end has fewer of them.
        goes_back = paths.kind == THREE_STEPS and paths.walks_back[y] < paths.walks_ahead[x]
        _mark_last_steps(paths, x, y, before_y, 1.0)
        if goes_back:
            _spread_back(paths, y, before_y, onward, 1.0)
        if paths.kind == COMMUNITY:
            for p in row(paths.first, x):
                onward[paths.first.indices[p]] = before_y[paths.first.indices[p]]
        for p in row(paths.first, x):
            u = paths.first.indices[p]
            if paths.kind == TWO_STEPS:
                rest = before_y[u]
            elif paths.kind == COMMUNITY:
                rest = _sum_along(paths.middle, u, onward) if before_y[u] else 0.0
            else:
                rest = onward[u] if goes_back else _sum_along(paths.middle, u, before_y)
            if rest != 0 and u != y:
                nodes[unsigned(filled)] = u
                shares[unsigned(filled)] = times(paths.first.weights, p, paths.weights[u] * rest)
                filled += 1
        starts[i + 1] = filled
        if goes_back:
            _spread_back(paths, y, before_y, onward, 0.0)
        if paths.kind == COMMUNITY:
            for p in row(paths.first, x):
                onward[paths.first.indices[p]] = 0.0
        _mark_last_steps(paths, x, y, before_y, 0.0)


@inline
def _mark_last_steps(paths: Paths, x: int, y: int, before_y: Array, factor: float) -> None:
    """Write, times `factor`, what the last step to y counts as. In a path of three steps, that includes w_v."""
    for q in row(paths.last_back, y):
        v = paths.last_back.indices[q]
        weight = paths.last_weights[v] if paths.kind == THREE_STEPS else 1.0
        before_y[v] = times(paths.last_back.weights, q, weight * factor)
    before_y[x] = 0.0


@inline
def _spread_back(paths: Paths, y: int, before_y: Array, onward: Array, factor: float) -> None:
    """Add up at each u its paths u-v-y. With a `factor` of 0, it sets those sums back to 0."""
    for q in row(paths.last_back, y):
        v = paths.last_back.indices[q]
        for r in row(paths.middle_back, v):
            u = paths.middle_back.indices[r]
            onward[u] = factor * (onward[u] + times(paths.middle_back.weights, r, before_y[v]))


@inline
def _sum_along(csr: Csr, u: int, values: Array) -> float:
    total = 0.0
    for q in row(csr, u):
        total += times(csr.weights, q, values[csr.indices[q]])
    return total


@kernel
def largest_in_rows(starts: Array, columns: Array, values: Array, best_values: Array, out: Array) -> None:
    """Set ``out[i]`` to the columns of row i's largest positive values, largest first. It must be filled with -1.

    Columns are ascending in each row, and the earlier wins a tie. `best_values` has room for one row of `out`.
    """
    size = out.shape[1]
    for i in range(len(out)):
        for place in range(size):
            best_values[place] = 0.0
        for p in span(starts[i], starts[i + 1]):
            value = rounded(values[p])
            place = size
            while place > 0 and value > best_values[place - 1]:
                place -= 1
                if place + 1 < size:
                    best_values[place + 1], out[i, place + 1] = best_values[place], out[i, place]
            if place < size:
                best_values[place], out[i, place] = value, columns[p]
