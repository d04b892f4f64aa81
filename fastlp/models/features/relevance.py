"""How much each column of attributes should count when two nodes are compared."""

import numpy as np

from fastlp.engine.products import Product
from fastlp.graph import Graph
from fastlp.graph.attributes.vectors import column_vectors
from fastlp.graph.steps import EDGES, Step
from fastlp.kernels.jit import Array
from fastlp.models.features.similarity import columns_of
from fastlp.models.features.walks import walk_ends

_PAIRS = 10_000
_MOST_COLUMNS = 200  # With more, there is too little evidence about each, and they all count the same.
_LEAST_WEIGHT = 0.01  # Beside the best column's 1. It still orders the nodes that tie on that column.
_STANDARD_ERRORS = 2


def column_weights(graph: Graph) -> dict[str, float]:
    """A column counts by how much more alike it is in close nodes than in others.

    Close nodes are linked, or share a neighbour. The second kind also finds columns in which opposites attract.
    """
    if (
        graph.node_attributes is None
        or not 1 < len(columns := columns_of(graph.node_attributes)) <= _MOST_COLUMNS
    ):
        return {}
    rng = np.random.default_rng(0)
    close = [pairs for steps in ([EDGES], [EDGES, EDGES]) for pairs in _close_pairs(graph, steps, rng)]
    independent = min(graph.num_edges, _PAIRS)
    weights = {}
    for column in columns:
        vectors = column_vectors(column, idf=True)
        cosine = Product(vectors, vectors)
        weights[column.name] = max(_weight(cosine, pairs, independent) for pairs in close)
    best = max(weights.values())
    return {name: max(weight / best, _LEAST_WEIGHT) for name, weight in weights.items()} if best else {}


def _close_pairs(graph: Graph, steps: list[Step], rng: np.random.Generator) -> list[Array]:
    """The positions at the ends of random walks, for each side that they start from."""
    pairs = graph.topology.position[walk_ends(graph.topology, steps, _PAIRS, rng)]
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    starts_left = pairs[:, 0] < len(graph.left)
    return [pairs[starts_left], pairs[~starts_left]]


def _weight(cosine: Product, pairs: Array, independent: int) -> float:
    """The coefficient of a linear discriminant between the pairs and the same nodes paired at random."""
    if len(pairs) < 2:
        return 0.0
    xs, ys = pairs.T
    others = np.roll(ys, 1)
    close, far = cosine.of_positions(xs, ys), cosine.of_positions(xs, others) * (xs != others)
    variance = close.var() + far.var()
    gap = close.mean() - far.mean() - _STANDARD_ERRORS * (variance / min(independent, len(pairs))) ** 0.5
    return float(max(gap, 0) / variance) if variance else 0.0
