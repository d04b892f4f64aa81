"""``networkx.algorithms.cluster`` on undirected, unweighted graphs. Both libraries ignore self-loops here."""

from collections.abc import Callable
from typing import Any

from fastlp.graph import Graph
from fastlp.integrations.networkx.structure import Handle
from fastlp.kernels.jit import Array


def _by_node(handle: Handle, nodes: Any, statistic: Callable[[Graph], Array]) -> Any:
    structure = handle.structure()
    values = structure.keep(statistic, lambda: [value or 0 for value in statistic(structure.graph).tolist()])
    if nodes is None:
        return dict(zip(structure.nodes, values, strict=True))
    if nodes in handle.original:
        return values[structure.position[nodes]]
    return {node: values[structure.position[node]] for node in handle.original.nbunch_iter(nodes)}


def _triangles(graph: Graph) -> Array:
    return graph.triangles


def _clustering(graph: Graph) -> Array:
    return graph.clustering


def triangles(G: Handle, nodes: Any = None) -> Any:
    return _by_node(G, nodes, _triangles)


def clustering(G: Handle, nodes: Any = None, weight: None = None) -> Any:
    return _by_node(G, nodes, _clustering)


def average_clustering(G: Handle, nodes: Any = None, weight: None = None, count_zeros: bool = True) -> float:
    values = [value for value in clustering(G, nodes).values() if count_zeros or value]
    return sum(values) / len(values)


def transitivity(G: Handle) -> float:
    graph = G.structure().graph
    closed = 2 * int(graph.triangles.sum())
    degrees = graph.degrees
    return closed and closed / int((degrees * (degrees - 1)).sum())
