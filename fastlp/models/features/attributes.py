"""The features that come from the nodes' attributes as a whole, and from how those lie along the edges."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import eye_array

from fastlp.engine.expression import Expr
from fastlp.engine.listing import Listing, Restriction
from fastlp.engine.products import Product
from fastlp.evidence import Evidence, SharedSlots
from fastlp.graph import Graph
from fastlp.graph.steps import Direction
from fastlp.kernels.jit import Array
from fastlp.models.features.embeddings import adjacency, smoothed_cosines, unit_length
from fastlp.models.features.ends import both_ways, ends_by_position
from fastlp.models.features.feature import Feature, Recipe, Sampler, as_features
from fastlp.models.features.similarity import Similarity, similarity_of
from fastlp.runner import Runner

_SMOOTHING_STEPS = (0, 1, 2, 3)
_BUDGET = 10_000  # The entries that a proposer reads for one node, so that hubs do not make it slow.
_ALIKE = 4  # How many pairs with like attributes are drawn for each hidden edge.


class _Proposer(NamedTuple):
    product: Product

    def best_pairs(self, graph: Graph, top: int, only: Restriction, runner: Runner) -> Listing:
        return self.product.best_pairs(graph.topology, top, only, runner)

    def best_per_source(self, graph: Graph, k: int, only: Restriction, runner: Runner) -> Listing:
        return self.product.best_per_source(graph.topology, k, only, runner)


def proposers(graph: Graph, recipe: Recipe, runner: Runner) -> list[_Proposer]:
    """Nodes with like attributes, and their neighbours. Neither needs the source to have an edge."""
    if graph.node_attributes is None:
        return []
    similarity = similarity_of(graph.node_attributes, recipe.column_weights, runner)
    return list(map(_Proposer, [similarity.cosine, *_links_of_lookalikes(graph, similarity)]))


def features(graph: Graph, recipe: Recipe, runner: Runner) -> Iterator[Feature]:
    if graph.node_attributes is None:
        return
    similarity = similarity_of(graph.node_attributes, recipe.column_weights, runner)
    shared = SharedSlots(similarity.cosine, similarity.slot_names)
    for describe in (_of_cosine, _of_smoothed, _of_neighbours):
        yield from as_features(describe(graph, similarity), shared)
    yield from as_features(_of_ends(graph, similarity))
    yield from _of_lookalikes(graph, similarity, shared)


def _of_cosine(graph: Graph, similarity: Similarity) -> dict[str, Expr]:
    cosine = similarity.cosine.column(graph.topology)
    typical_x, typical_y = ends_by_position(graph, similarity.typical)
    relative = both_ways(graph, "relative attribute cosine", cosine / typical_x, cosine / typical_y)
    return {"attribute cosine": cosine} | relative


def _of_smoothed(graph: Graph, similarity: Similarity) -> dict[str, Expr]:
    """The cosine of the embeddings, as each node's is mixed with its neighbours' again and again."""
    cosines = smoothed_cosines(graph, unit_length(similarity.embedding), _SMOOTHING_STEPS)
    return {f"embedding cosine, smoothed {steps} times": cosine for steps, cosine in cosines.items()}


def _of_neighbours(graph: Graph, similarity: Similarity) -> dict[str, Expr]:
    """How like each end's neighbours the other end is."""
    best = (similarity.cosine.neighbour_column(graph.topology, end) for end in (0, 1))
    return both_ways(graph, "best cosine of a neighbour", *best)


def _of_ends(graph: Graph, similarity: Similarity) -> dict[str, Expr]:
    statistics = {
        "number of attributes": np.diff(similarity.cosine.left.indptr),
        "cosine to its tenth lookalike": similarity.typical,
        "share in others' lookalikes": np.append(similarity.neighbours.sum(axis=0), 0),
    }
    named: dict[str, Expr] = {}
    for name, values in statistics.items():
        named |= both_ways(graph, name, *ends_by_position(graph, values))
    return named


def _of_lookalikes(graph: Graph, similarity: Similarity, shared: Evidence) -> Iterator[Feature]:
    """A node's lookalikes are the nodes whose attributes are most like its own."""
    topology = graph.topology
    links = _links_of_lookalikes(graph, similarity)
    columns = [product.column(topology) for product in links]
    named = both_ways(graph, "share of lookalikes linked to the other end", *columns)
    for (name, expression), product in zip(named.items(), links, strict=True):
        # Across two sides no pair is alike, so these are the hard non-edges.
        sampler = _sampler(graph, product, _ALIKE // 2) if graph.is_bipartite else None
        yield Feature(name, expression, SharedSlots(product), sampler)
    if not graph.is_bipartite:
        rank = Product(similarity.neighbours, eye_array(*similarity.neighbours.shape, format="csr"))
        share: Expr = rank.column(topology)
        if not graph.is_directed:
            share += rank.column(topology, is_reversed=True)
        yield Feature("share among lookalikes", share, shared, _sampler(graph, rank, _ALIKE))


def _links_of_lookalikes(graph: Graph, similarity: Similarity) -> tuple[Product, Product]:
    """The share of the source's lookalikes that link to the target, and of the target's that the source links to."""
    out = adjacency(graph, Direction.OUT)
    into = adjacency(graph, Direction.IN) if graph.is_directed else out
    return Product(similarity.neighbours, into, _BUDGET), Product(out, similarity.neighbours, _BUDGET)


def _sampler(graph: Graph, product: Product, per_hidden_edge: int) -> Sampler | None:
    in_scope = Product(product.left[: len(graph.left)], product.right)

    def draw(count: int, rng: np.random.Generator) -> Array:
        return graph.topology.id_at[in_scope.draw(count, rng)]

    return Sampler(draw, per_hidden_edge, in_scope.total) if in_scope.total else None
