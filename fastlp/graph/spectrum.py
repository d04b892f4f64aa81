"""The largest eigenvalue of the adjacency matrix."""

import math
from collections.abc import Iterator

import numpy as np
lazy from scipy.linalg import eigvalsh_tridiagonal
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

from fastlp.arrays import run_starts
from fastlp.graph.steps import Direction, Step
from fastlp.graph.topology import Topology

_PRECISION = 1e-14
_MOST_POWERS = 2000
_SMALLEST_ENTRY = 1e-200
_GROWTH = 1.25  # The estimate is looked at each time the steps have grown by this factor.


def eigenvalue_bound(topology: Topology) -> float:
    """A quick upper bound: no eigenvalue of a matrix's square exceeds its largest row sum."""
    return math.sqrt(topology.weighted.sum_neighbours(topology.strength).max())


def largest_eigenvalue(topology: Topology) -> float:
    """To 12 digits.

    SciPy's eigsh will not do. Its restarts are very slow on a long, thin graph, and some versions hold a lock
    that Ctrl-C or a fork can leave held.
    """
    find = _by_powers if topology.is_directed else _by_lanczos
    return topology.keep("eigenvalue", lambda: find(topology)) if topology.num_edges else 0.0


def _by_powers(topology: Topology) -> float:
    """For a directed graph. If the powers converge too slowly, the result is an upper bound.

    The eigenvalue is that of some strongly connected component. Within one, it lies between the least and the
    greatest ratio of (A v)_i to v_i, for any positive v (Collatz and Wielandt).
    """
    indptr, indices, weights, _ = topology.adjacency(Step(Direction.OUT)).csr
    cells = np.ones(len(indices)) if weights is None else weights.copy(), indices.copy(), indptr[:-1].copy()
    matrix = csr_array(cells, shape=(topology.num_nodes,) * 2)
    _, component = connected_components(matrix, connection="strong")
    matrix.data *= component.repeat(np.diff(matrix.indptr)) == component[matrix.indices]
    on_cycles = np.flatnonzero(np.bincount(component)[component] > 1)
    if len(on_cycles) == 0:
        return 0.0
    nodes = on_cycles[component[on_cycles].argsort(kind="stable")]
    matrix, starts = matrix[nodes][:, nodes], run_starts(component[nodes])
    sizes = np.diff(starts, append=len(nodes))

    vector = np.ones(len(nodes))
    for _ in range(_MOST_POWERS):
        product = np.asarray(matrix @ vector)
        most, least = (extreme.reduceat(product / vector, starts) for extreme in (np.maximum, np.minimum))
        if most.max() - least.max() <= 10 * _PRECISION * most.max():
            break
        # Keeping some of the last vector stops it from going round a cycle for ever.
        vector = product + vector * (np.sqrt(most) * np.sqrt(least) / 2).repeat(sizes)
        vector = np.maximum(vector / np.maximum.reduceat(vector, starts).repeat(sizes), _SMALLEST_ENTRY)
    return float(f"{most.max():.12g}")


def _by_lanczos(topology: Topology) -> float:
    scale = eigenvalue_bound(topology)  # So that the unit of the weights cannot matter.
    diagonal: list[float] = []
    beside: list[float] = []
    estimate = 0.0
    next_look = 8.0
    for steps, (alpha, beta) in enumerate(_lanczos_steps(topology), 1):
        diagonal.append(alpha / scale)
        is_complete = beta <= _PRECISION * scale
        if is_complete or steps >= next_look:
            earlier = estimate
            estimate = _largest_of_tridiagonal(diagonal, beside)
            if is_complete or estimate - earlier <= _PRECISION * estimate:
                break
            next_look = _GROWTH * steps + 4
        beside.append(beta / scale)
    return float(f"{estimate * scale:.12g}")


def _largest_of_tridiagonal(diagonal: list[float], beside: list[float]) -> float:
    if not beside:
        return diagonal[0]
    last = len(beside)
    return float(eigvalsh_tridiagonal(np.array(diagonal), np.array(beside), "i", (last, last))[0])


def _lanczos_steps(topology: Topology) -> Iterator[tuple[float, float]]:
    """The entries of Lanczos's tridiagonal matrix, on and beside the diagonal.

    Its vectors are not kept orthogonal. That only repeats eigenvalues, which does no harm to the largest.
    """
    vector = topology.degree / math.sqrt(np.einsum("i,i", topology.degree, topology.degree))
    previous = np.zeros(len(vector))
    beta = 0.0
    while True:
        product = topology.weighted.sum_neighbours(vector)[:-1] - beta * previous
        alpha = float(np.einsum("i,i", product, vector))
        product -= alpha * vector
        beta = math.sqrt(np.einsum("i,i", product, product))
        yield alpha, beta
        previous, vector = vector, product / beta
