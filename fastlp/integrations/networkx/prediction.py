"""``networkx.algorithms.link_prediction``, with NetworkX's rules for self-loops and its exceptions."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from fastlp.api import fit, score
from fastlp.arrays import divide
from fastlp.catalogue import Fitted, Method
from fastlp.engine.expression import Distance
from fastlp.engine.planning.formula import check
from fastlp.graph import Graph
from fastlp.indexes.user import CommonNeighborSum
from fastlp.integrations.networkx.structure import Handle, Structure
from fastlp.kernels.jit import Array

Scored = Iterator[tuple[Any, Any, Any]]
# A scorer gives (P, 2) positions their scores, and may raise through `_Failure` at one of them.
Scorer = Callable[[Array], Array]

_BLOCK = 1 << 17
_FIRST_BLOCK = 1 << 10  # So that taking a few of a huge stream is quick.


class _Failure(Exception):
    """NetworkX raises `error` on reaching the pair at `place`."""

    def __init__(self, place: int, error: Exception) -> None:
        self.place, self.error = place, error


def _fail_where(is_bad: Array, error: Callable[[int], Exception]) -> None:
    if is_bad.any():
        raise _Failure(int(is_bad.argmax()), error(int(is_bad.argmax())))


def _predict(handle: Handle, structure: Structure, ebunch: Any, scorer: Scorer) -> Scored:
    """Unknown nodes raise at once, and scores come lazily."""

    def block(pairs: list[Any]) -> tuple[list[Any], list[Any], Array]:
        us, vs = [u for u, _ in pairs], [v for _, v in pairs]
        try:
            return (
                us,
                vs,
                np.stack([structure.positions(us), structure.positions(vs)], axis=1),
            )
        except KeyError, TypeError:
            stranger = next(
                node for pair in zip(us, vs, strict=True) for node in pair if node not in handle.original
            )
            raise nx.NodeNotFound(f"Node {stranger} not in G.") from None

    def scored(us: list[Any], vs: list[Any], pairs: Array) -> Iterator[Scored]:
        try:
            # An array's buffer yields Python's own numbers, and spares a list of them all.
            yield zip(us, vs, scorer(pairs).data, strict=True)
        except _Failure as failure:
            yield zip(us, vs, scorer(pairs[: failure.place]).tolist(), strict=False)
            raise failure.error from None

    def non_edges() -> Iterator[list[Any]]:
        stream = nx.non_edges(handle.original)
        size = _FIRST_BLOCK
        while pairs := list(itertools.islice(stream, size)):
            yield pairs
            size = min(2 * size, _BLOCK)

    blocks = map(block, non_edges()) if ebunch is None else [block(list(ebunch))]
    return itertools.chain.from_iterable(part for each in blocks for part in scored(*each))


def _sum_of(graph: Graph, name: str, weight: Callable[[], Array]) -> Scorer:
    fitted = graph.topology.keep(
        ("networkx", name), lambda: fit(graph, CommonNeighborSum(lambda _: weight()))
    )
    return lambda pairs: score(graph, pairs, fitted, progress=False)


def _common(graph: Graph, pairs: Array) -> Array:
    return score(graph, pairs, "cn", progress=False).astype(np.int64)


def _resource(structure: Structure, graph: Graph) -> Scorer:
    return _sum_of(graph, "ra", lambda: divide(1, structure.degrees))


def resource_allocation_index(G: Handle, ebunch: Any = None) -> Scored:
    structure = G.structure()
    return _predict(G, structure, ebunch, _resource(structure, structure.graph))


def adamic_adar_index(G: Handle, ebunch: Any = None) -> Scored:
    structure = G.structure()
    graph, degrees = structure.graph, structure.degrees
    total = _sum_of(graph, "aa", lambda: divide(1, np.log(np.maximum(degrees, 1))))

    def scorer(pairs: Array) -> Array:
        selves = np.flatnonzero(pairs[:, 0] == pairs[:, 1])  # Only these can share a neighbour of degree 1.
        if len(selves):
            leaves = np.zeros(len(pairs), bool)
            leaves[selves] = _sum_of(graph, "leaves", lambda: degrees == 1)(pairs[selves])
            _fail_where(leaves, lambda _: ZeroDivisionError("division by zero"))
        return total(pairs)

    return _predict(G, structure, ebunch, scorer)


def preferential_attachment(G: Handle, ebunch: Any = None) -> Scored:
    structure = G.structure()
    return _predict(
        G, structure, ebunch, lambda pairs: structure.degrees[pairs[:, 0]] * structure.degrees[pairs[:, 1]]
    )


def jaccard_coefficient(G: Handle, ebunch: Any = None) -> Scored:
    structure = G.structure()
    graph = structure.graph
    has_loops = structure.keep("has loops", structure.loops.any)

    def scorer(pairs: Array) -> Array:
        if not has_loops:
            return score(graph, pairs, "jaccard", progress=False)
        # A loop puts its node in the union, unless the other end has put it there already.
        loops = structure.loops[pairs]
        common = _common(graph, pairs)
        added = np.where(pairs[:, 0] == pairs[:, 1], loops[:, 0], loops.sum(axis=1) * ~graph.has_edges(pairs))
        return divide(common, (structure.degrees[pairs] - 2 * loops).sum(axis=1) - common + added)

    return _predict(G, structure, ebunch, scorer)


def common_neighbor_centrality(G: Handle, ebunch: Any = None, alpha: float = 0.8) -> Scored:
    structure = G.structure()
    graph = structure.graph
    distance = structure.keep("distance", lambda: Fitted(Method(), graph, check(graph.topology, Distance())))

    def scorer(pairs: Array) -> Array:
        _fail_where(
            pairs[:, 0] == pairs[:, 1], lambda _: nx.NetworkXAlgorithmError("Self loops are not supported")
        )
        if alpha == 1:
            return _common(graph, pairs)
        steps = score(graph, pairs, distance, progress=False)
        return alpha * _common(graph, pairs) + divide((1 - alpha) * graph.num_nodes, steps)

    return _predict(G, structure, ebunch, scorer)


class _Communities:
    """The nodes' communities as they are now, since setting one does not clear NetworkX's cache."""

    def __init__(self, handle: Handle, attribute: Any) -> None:
        self._handle = handle
        self.structure = handle.structure()
        graph = self.structure.graph
        code_of = dict[Any, int]()
        data = handle.original._node
        codes = [
            code_of.setdefault(data[node][attribute], len(code_of)) if attribute in data[node] else -1
            for node in self.structure.nodes
        ]
        self._codes = np.array(codes, np.int64)
        latest = self.structure.keep("communities", dict[str, Any])
        known, self.inner = latest.get("graph", (None, graph))
        if known is None or not np.array_equal(known, self._codes):
            ends = graph.edges
            # Here two nodes have in common only those neighbours that share a community with both.
            self.inner = Graph(ends[self._codes[ends[:, 0]] == self._codes[ends[:, 1]]], nodes=graph.nodes)
            latest["graph"] = self._codes, self.inner

    def predict(self, ebunch: Any, scorer: Scorer) -> Scored:
        structure = self.structure
        is_missing = self._codes < 0
        lacking = fit(structure.graph, CommonNeighborSum(lambda _: is_missing)) if is_missing.any() else None

        def error(pair: list[int]) -> Exception:
            u, v = (structure.nodes[end] for end in pair)
            asked = [u, v, *nx.common_neighbors(self._handle.original, u, v)]
            node = next(node for node in asked if is_missing[structure.position[node]])
            return nx.NetworkXAlgorithmError(f"No community information available for Node {node}")

        def checked(pairs: Array) -> Array:
            if lacking:
                is_same = self._codes[pairs[:, 0]] == self._codes[pairs[:, 1]]
                is_bad = is_missing[pairs].any(axis=1) | (
                    is_same & (score(structure.graph, pairs, lacking) > 0)
                )
                _fail_where(is_bad, lambda place: error(pairs[place].tolist()))
            return scorer(pairs)

        return _predict(self._handle, structure, ebunch, checked)


def cn_soundarajan_hopcroft(G: Handle, ebunch: Any = None, community: Any = "community") -> Scored:
    groups = _Communities(G, community)
    return groups.predict(
        ebunch, lambda pairs: _common(groups.structure.graph, pairs) + _common(groups.inner, pairs)
    )


def ra_index_soundarajan_hopcroft(G: Handle, ebunch: Any = None, community: Any = "community") -> Scored:
    groups = _Communities(G, community)
    return groups.predict(ebunch, _resource(groups.structure, groups.inner))


def within_inter_cluster(
    G: Handle, ebunch: Any = None, delta: float = 0.001, community: Any = "community"
) -> Scored:
    if delta <= 0:
        raise nx.NetworkXAlgorithmError("Delta must be greater than zero")
    groups = _Communities(G, community)

    def scorer(pairs: Array) -> Array:
        within = _common(groups.inner, pairs)
        return within / (_common(groups.structure.graph, pairs) - within + delta)

    return groups.predict(ebunch, scorer)
