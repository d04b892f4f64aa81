"""A NetworkX graph's structure, converted once for all functions."""

import contextlib
import itertools
import struct
from collections.abc import Callable, Hashable
from typing import Any

import networkx as nx
import numpy as np

from fastlp.graph import Graph
from fastlp.graph.labels import Labels, as_labels
from fastlp.graph.wiring import Wiring
from fastlp.kernels.grouping import look_up
from fastlp.kernels.jit import Array, read_only

# NetworkX pickles its cache with the graph. What fastlp keeps there comes back as None, which means "not cached".
_NOTHING: tuple[Any, ...] = (type(None), ())


class Handle:
    """What NetworkX keeps as the converted graph. It holds nothing that could go stale."""

    __networkx_backend__ = "fastlp"

    def __init__(self, original: Any) -> None:
        self.original = original

    def __reduce__(self) -> tuple[Any, ...]:
        return _NOTHING

    def is_directed(self) -> bool:
        return self.original.is_directed()

    def is_multigraph(self) -> bool:
        return self.original.is_multigraph()

    @property
    def cache(self) -> dict[str, Any]:
        """NetworkX empties this when the graph changes, but not a view's when the graph under it does."""
        cache = getattr(self.original, "__networkx_cache__", None)
        is_kept = (
            cache is not None and nx.config.cache_converted_graphs and not hasattr(self.original, "_graph")
        )
        return cache if cache is not None and is_kept else {}

    def structure(self) -> Structure:
        cache = self.cache
        structure = cache.get("fastlp")
        # A change that fails partway, as add_edges_from can, does not empty the cache. It shows in the degrees.
        if structure is None or structure.row_lengths != _row_lengths(self.original):
            structure = cache["fastlp"] = Structure(self.original)
        return structure


def _row_lengths(original: Any) -> list[int]:
    return list(map(len, original._adj.values()))


class Structure:
    """`graph` has NetworkX's nodes, in its order, as 0..N-1."""

    def __init__(self, original: Any) -> None:
        self.nodes = list(original)
        self.row_lengths = _row_lengths(original)
        self.position = dict(zip(self.nodes, itertools.count()))
        self._table = None
        if set(map(type, self.nodes)) == {int}:
            self._table = Labels(as_labels(np.array(self.nodes, object))).table
        rows = list(map(original._adj.__getitem__, self.nodes))
        sources = np.arange(len(rows), dtype=np.uint32).repeat(np.fromiter(map(len, rows), int, len(rows)))
        targets = self.positions(list(itertools.chain.from_iterable(rows))).astype(np.uint32)
        self.loops = np.zeros(len(rows), np.int64)
        self.loops[sources[sources == targets]] = 1
        once = np.flatnonzero(sources < targets)
        self.graph = Graph.from_wiring(
            Wiring(Labels(np.arange(len(rows))), np.stack([sources[once], targets[once]], axis=1))
        )
        self.degrees = self.graph.degrees + 2 * self.loops  # As NetworkX counts them.

    def __reduce__(self) -> tuple[Any, ...]:
        return _NOTHING

    def positions(self, nodes: list[Any]) -> Array:
        if self._table:  # A dictionary of many nodes misses the cache at each look-up.
            with contextlib.suppress(struct.error, TypeError):
                numbers = np.frombuffer(struct.pack(f"{len(nodes)}q", *nodes), np.int64)
                found = np.empty(len(nodes), np.uint32)
                if not look_up(read_only(numbers), *self._table, len(self.nodes), found):
                    return found.astype(np.int64)
        return np.fromiter(map(self.position.__getitem__, nodes), np.int64, len(nodes))

    def keep[T](self, key: Hashable, make: Callable[[], T]) -> T:
        return self.graph.topology.keep(("networkx", key), make)
