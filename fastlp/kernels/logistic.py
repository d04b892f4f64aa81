"""Logistic regression on CN, PA and DD, over groups of pairs that have the same features."""

import math
from typing import NamedTuple

import numpy as np

from fastlp.kernels.csr import Csr, degree, row
from fastlp.kernels.jit import Array, inline, kernel

FEATURES = 3
_TERMS = FEATURES + 1
WORK_SHAPE = (_TERMS + 4, _TERMS)
COUNTED = 4  # Non-edges with fewer common neighbours than this are counted by degree class, not listed.
_MAX_STEPS = 500


@kernel
def fit_logistic(groups: Array, work: Array, model: Array) -> None:
    """Set `model` to the intercept and coefficients, on the raw features, of scikit-learn's fit with C=1.

    A row of `groups` is the three features, the number of pairs and the number of edges among them. The
    features are standardised in place. With one class the intercept is infinite.
    """
    pairs = edges = 0.0
    for i in range(len(groups)):
        pairs, edges = pairs + groups[i, FEATURES], edges + groups[i, FEATURES + 1]
    for j in range(_TERMS):
        model[j] = 0.0
    if edges == 0 or edges == pairs:
        model[0] = np.inf if edges else -np.inf
        return
    means, scales = work[_TERMS + 2], work[_TERMS + 3]
    _standardise(groups, pairs, means, scales)
    model[0] = math.log(edges / (pairs - edges))
    _minimise_loss(groups, edges, work, model)
    for j in range(FEATURES):
        model[j + 1] *= scales[j]
        model[0] -= model[j + 1] * means[j]


@inline
def _standardise(groups: Array, pairs: float, means: Array, scales: Array) -> None:
    for j in range(FEATURES):
        origin = groups[0, j]  # Measured from here, a constant column is exactly 0.
        total = squares = 0.0
        for i in range(len(groups)):
            total += groups[i, FEATURES] * (groups[i, j] - origin)
        means[j] = origin + total / pairs
        for i in range(len(groups)):
            squares += groups[i, FEATURES] * (groups[i, j] - means[j]) ** 2
        scales[j] = math.sqrt(pairs / squares) if squares else 0.0
        for i in range(len(groups)):
            groups[i, j] = (groups[i, j] - means[j]) * scales[j]


@inline
def _minimise_loss(groups: Array, edges: float, work: Array, model: Array) -> None:
    """Newton's method. A step that ends on a clear uphill slope went too far, and half of it is taken back."""
    hessian, gradient, step = work[:_TERMS], work[_TERMS], work[_TERMS + 1]
    descent = 0.0
    for _ in range(_MAX_STEPS):
        _derivatives(groups, model, gradient, hessian)
        if descent and -_dot(gradient, step) > 0.1 * descent:
            for j in range(_TERMS):
                step[j] /= 2
                model[j] += step[j]
            descent /= 2
            continue
        _solve(hessian, gradient, step)
        descent = _dot(gradient, step)
        for j in range(_TERMS):
            model[j] -= step[j]
        if descent < 1e-14 * edges:
            break


@inline
def _dot(a: Array, b: Array) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@inline
def _derivatives(groups: Array, model: Array, gradient: Array, hessian: Array) -> None:
    """The penalised loss's gradient, and its Hessian's upper triangle. Sums are spelt out, to stay in registers."""
    w0, w1, w2, w3 = model[0], model[1], model[2], model[3]
    g0, g1, g2, g3 = 0.0, w1, w2, w3
    h00 = h01 = h02 = h03 = h12 = h13 = h23 = 0.0
    h11 = h22 = h33 = 1.0
    for i in range(len(groups)):
        a, b, c, pairs = groups[i, 0], groups[i, 1], groups[i, 2], groups[i, FEATURES]
        chance = 1 / (1 + math.exp(-(w0 + w1 * a + w2 * b + w3 * c)))
        error, curve = pairs * chance - groups[i, FEATURES + 1], pairs * chance * (1 - chance)
        g0, g1, g2, g3 = g0 + error, g1 + error * a, g2 + error * b, g3 + error * c
        h00, h01, h02, h03 = h00 + curve, h01 + curve * a, h02 + curve * b, h03 + curve * c
        h11, h12, h13 = h11 + curve * a * a, h12 + curve * a * b, h13 + curve * a * c
        h22, h23, h33 = h22 + curve * b * b, h23 + curve * b * c, h33 + curve * c * c
    gradient[0], gradient[1], gradient[2], gradient[3] = g0, g1, g2, g3
    hessian[0, 0], hessian[0, 1], hessian[0, 2], hessian[0, 3] = max(h00, 1e-9), h01, h02, h03
    hessian[1, 1], hessian[1, 2], hessian[1, 3] = h11, h12, h13
    hessian[2, 2], hessian[2, 3], hessian[3, 3] = h22, h23, h33


@inline
def _solve(upper: Array, right: Array, out: Array) -> None:
    """Solve a positive definite system, given by its upper triangle, which is overwritten."""
    for i in range(_TERMS):
        out[i] = right[i]
    for i in range(_TERMS):
        for below in range(i + 1, _TERMS):
            factor = upper[i, below] / upper[i, i]
            out[below] -= factor * out[i]
            for j in range(below, _TERMS):
                upper[below, j] -= factor * upper[i, j]
    for i in range(_TERMS - 1, -1, -1):
        for j in range(i + 1, _TERMS):
            out[i] -= upper[i, j] * out[j]
        out[i] /= upper[i, i]


class RowTargets(NamedTuple):
    """The nodes that the rows hold, by degree class."""

    degree_class: Array
    class_degree: Array
    class_size: Array
    include_source: bool  # Whether the sizes count a row's own source.


class NearPairs(NamedTuple):
    """The non-edges that have a common neighbour, in the order of their rows."""

    xs: Array
    ys: Array
    common: Array


class RegressionBuffers(NamedTuple):
    counts: Array  # (COUNTED, D).
    groups: Array  # (N, FEATURES + 2).
    work: Array  # WORK_SHAPE.


@kernel
def fit_rows(
    csr: Csr,
    targets: RowTargets,
    edge_common: Array,
    sources: Array,
    near: NearPairs,
    buffers: RegressionBuffers,
    models: Array,
) -> None:
    """Fit ``models[x]`` to the row of each source. `edge_common` is the CN of each edge, beside ``csr.indices``."""
    start = 0
    for x in sources:
        stop = start
        while stop < len(near.xs) and near.xs[stop] == x:
            stop += 1
        size = _group_row(csr, targets, edge_common, x, near.ys[start:stop], near.common[start:stop], buffers)
        fit_logistic(buffers.groups[:size], buffers.work, models[x])
        start = stop


@inline
def _group_row(
    csr: Csr,
    targets: RowTargets,
    edge_common: Array,
    x: int,
    ys: Array,
    common: Array,
    buffers: RegressionBuffers,
) -> int:
    """Put row x's pairs in groups with equal features, and return the number of groups.

    Every target starts as a non-edge with no common neighbour, and edges and near pairs are moved out of that count.
    """
    counts, groups, degree_class = buffers.counts, buffers.groups, targets.degree_class
    k_x = float(degree(csr, x))
    size = 0
    for c in range(len(targets.class_size)):
        counts[0, c] = targets.class_size[c] - (c == degree_class[x]) * targets.include_source
        for few in range(1, COUNTED):
            counts[few, c] = 0
    for p in row(csr, x):
        counts[0, degree_class[csr.indices[p]]] -= 1
        size = _add_group(groups, size, edge_common[p], k_x, float(degree(csr, csr.indices[p])), 1.0, 1.0)
    for i in range(len(ys)):
        counts[0, degree_class[ys[i]]] -= 1
        if common[i] < COUNTED:
            counts[int(common[i]), degree_class[ys[i]]] += 1
        else:
            size = _add_group(groups, size, common[i], k_x, float(degree(csr, ys[i])), 1.0, 0.0)
    for few in range(COUNTED):
        for c in range(len(targets.class_size)):
            if counts[few, c]:
                size = _add_group(
                    groups, size, float(few), k_x, float(targets.class_degree[c]), counts[few, c], 0.0
                )
    return size


@inline
def _add_group(
    groups: Array, i: int, common: float, k_x: float, k_y: float, pairs: float, edges: float
) -> int:
    groups[i, 0], groups[i, 1], groups[i, 2] = common, k_x * k_y, abs(k_x - k_y)
    groups[i, FEATURES], groups[i, FEATURES + 1] = pairs, edges
    return i + 1
