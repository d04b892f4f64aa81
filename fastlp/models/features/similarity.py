"""What `auto` derives from attributes alone. It does not depend on the edges, so all of a fit's folds share it."""

from collections.abc import Mapping

import numpy as np
lazy from scipy.sparse import csr_array
lazy from threadpoolctl import threadpool_limits

from fastlp.arrays import offsets_of
from fastlp.engine.listing import Restriction
from fastlp.engine.products import Product
from fastlp.graph import Graph
from fastlp.graph.attributes.table import NodeAttributes
from fastlp.graph.attributes.vectors import Encoded, encoded_columns, unit_vectors
from fastlp.graph.labels import Labels
from fastlp.graph.wiring import Wiring
from fastlp.kernels.jit import Array
from fastlp.runner import Runner

FEW_COLUMNS = 24  # A matrix this narrow is taken as a table of numbers.
NEIGHBOURS = 20
RANK = 128

_TYPICAL_NEIGHBOUR = 10
# The search for all nodes' neighbours may read so many entries. But a node may always read so many for each of its own.
_ENTRIES = 1e9
_LEAST_PER_ENTRY = 500
_LEAF_SIZE = 64
_ITERATIONS = 4


def columns_of(attributes: NodeAttributes) -> list[Encoded]:
    return attributes.keep("columns", lambda: encoded_columns(attributes, FEW_COLUMNS))


def similarity_of(attributes: NodeAttributes, weights: Mapping[str, float], runner: Runner) -> Similarity:
    return attributes.keep(tuple(weights.items()), lambda: Similarity(attributes, weights, runner))


class Similarity:
    """Every array has a row for each position, and then one for unknown nodes.

    cosine: of the nodes' vectors, weighted by column and by inverse document frequency.
    embedding: those vectors in their RANK main directions.
    neighbours: each node's most similar nodes on its own side. A row sums to 1, with more for the more similar.
    typical: the cosine of each node's tenth neighbour.
    """

    def __init__(self, attributes: NodeAttributes, weights: Mapping[str, float], runner: Runner) -> None:
        columns = columns_of(attributes)
        vectors = unit_vectors(columns, idf=True, weights=weights)
        num_nodes = vectors.shape[0] - 1
        self.slot_names = [name for column in columns for name in column.slot_names]
        self.embedding = _embedding(vectors)
        budget = int(max(_ENTRIES, _LEAST_PER_ENTRY * vectors.nnz) / max(num_nodes, 1))
        self.cosine = Product(vectors, vectors, budget, _similar_together(self.embedding[:-1]))
        self.neighbours, self.typical = self._find_neighbours(
            [len(side) for side in attributes.sides], runner
        )

    def _find_neighbours(self, side_sizes: list[int], runner: Runner) -> tuple[csr_array, Array]:
        n = sum(side_sizes)
        no_edges = Graph.from_wiring(Wiring(Labels(np.arange(n)), np.empty((0, 2), np.uint32))).topology
        parts = []
        for side in np.split(no_edges.id_at[:-1], side_sizes[:-1]):
            only = Restriction(side, side if len(side) < n else None)
            found = self.cosine.best_per_source(no_edges, 2 * NEIGHBOURS, only, runner)
            # A search on a budget can miss some of a pair's terms, so its best are scored again.
            exact = found._replace(scores=self.cosine.of_positions(found.sources, found.targets))
            parts.append(exact.best_of_each(side, NEIGHBOURS))
        sources, targets, cosines = map(np.concatenate, zip(*parts, strict=True))
        starts = offsets_of(np.bincount(sources, minlength=n + 1))
        places = np.arange(len(sources)) - starts[sources]
        shares = 1 / (places + 3.0)
        typical = np.zeros(n + 1)
        is_typical = places == _TYPICAL_NEIGHBOUR - 1
        typical[sources[is_typical]] = cosines[is_typical]
        shares /= np.bincount(sources, shares, n + 1)[sources]
        return csr_array((shares, targets, starts), (n + 1, n)), typical


def _embedding(vectors: csr_array) -> Array:
    """The rows in the basis of their first right singular vectors, which subspace iteration finds."""
    used = vectors[:, np.flatnonzero(np.bincount(vectors.indices, minlength=vectors.shape[1]) > 1)]
    matrix = used.astype(np.float32)
    rank = min(RANK, *matrix.shape)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], rank), np.float32)
    with threadpool_limits(1):  # The last digits of a product depend on how threads share it out.
        for _ in range(_ITERATIONS):
            basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
        rows = matrix @ basis
        rows = rows @ np.linalg.eigh(rows.T @ rows)[1][:, ::-1]
    return rows


def _similar_together(embedding: Array) -> Array:
    """The positions in the order of a k-d tree, which halves each cell along the next main direction."""
    n, rank = embedding.shape
    order = np.arange(n)
    for level in range(int(np.log2(max(n / _LEAF_SIZE, 1))) + 1 if rank else 0):
        cell = (np.arange(n) << level) // n
        order = order[np.lexsort((embedding[order, level % rank], cell))]
    return order
