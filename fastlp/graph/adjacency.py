"""Adjacency arrays: building them, and what is derived from one set of them."""

from typing import NamedTuple

import numpy as np

from fastlp.arrays import joined_ranges, offsets_of, sorted_distinct
from fastlp.caching import cached_property
from fastlp.graph.origin import Origin
from fastlp.kernels import csr as kernels
from fastlp.kernels.csr import Csr
from fastlp.kernels.jit import Array
from fastlp.kernels.keys import ends_of_key, pair_key

# Up to this mean squared degree over squared mean degree, a graph has no hubs to gather. The input's own
# order, which often puts neighbours close together, is then worth more.
_EVEN_DEGREES = 1.25


class Adjacency:
    """The rows that one kind of step follows. Node N, the unknown node, has an empty row."""

    def __init__(self, csr: Csr, origin: Origin | None = None) -> None:
        self._csr = csr
        self._origin = origin
        self.num_nodes = len(csr.indptr) - 2

    @property
    def csr(self) -> Csr:
        """Every use of the arrays comes through here, because they may be mapped from a file that has changed."""
        if self._origin is not None:
            self._origin.check()
        return self._csr

    @cached_property
    def row_length(self) -> Array:
        """N + 1 floats."""
        return np.diff(self.csr.indptr).astype(float)

    @cached_property
    def degree(self) -> Array:
        """The same without the unknown node."""
        return self.row_length[:-1]

    @property
    def heaviest(self) -> Array:
        """The largest edge value in each of the N rows, or 1."""
        return np.ones(self.num_nodes) if self.csr.heaviest is None else self.csr.heaviest[:-1]

    @cached_property
    def diagonal(self) -> Array:
        """The place in each node's row where the neighbours with lower ids end."""
        out = np.empty(self.num_nodes, np.uint32)
        kernels.find_diagonal(Csr(*self.csr[:2]), out)
        return out

    @cached_property
    def hub_bits(self) -> Array:
        """For each node, a word that says which of the first 64 rows hold it."""
        bits = np.zeros(self.num_nodes, np.int64)
        kernels.mark_hubs(Csr(*self.csr[:2]), bits)
        return bits

    def sum_neighbours(self, values: Array) -> Array:
        """Each node's sum of its neighbours' `values` times their edges' values, and a 0 for the unknown node."""
        out = np.empty(self.num_nodes + 1)
        kernels.sum_neighbours(self.csr, values, out)
        return out

    def largest_neighbour(self, values: Array) -> Array:
        """For each of the N nodes, the largest of the terms that `sum_neighbours` adds up, or 0 if that is larger."""
        out = np.empty(self.num_nodes)
        kernels.largest_neighbour(self.csr, values, out)
        return out

    def steps_from(self, nodes: Array) -> tuple[Array, Array]:
        """Each of `nodes` beside each node in its row."""
        sizes = self.row_length[nodes].astype(np.int64)
        return nodes.repeat(sizes), self.csr.indices[joined_ranges(self.csr.indptr[nodes], sizes)]

    def squared(self) -> Adjacency:
        """The same rows, with each edge's value squared."""
        weights, heaviest = (None if values is None else values**2 for values in self.csr[2:])
        return Adjacency(self.csr._replace(weights=weights, heaviest=heaviest), self._origin)

    def values_of(self, ids: Array) -> Array:
        """For (P, 2) ids: the value of the edge from the first to the second, and 0 where there is none."""
        out = np.empty(len(ids))
        kernels.look_up_edges(self.csr, ids[:, 0].copy(), ids[:, 1].copy(), out)
        return out


class Arcs(NamedTuple):
    """A directed graph's rows: of the arcs that leave each node, and of those that enter it."""

    out: Csr
    into: Csr

    @classmethod
    def of(cls, arcs: Array, n: int, weights: Array | None) -> Arcs:
        return cls(build_directed_csr(arcs, n, weights), build_directed_csr(arcs[:, ::-1], n, weights))


def build_directed_csr(arcs: Array, n: int, weights: Array | None = None) -> Csr:
    """The rows of (M, 2) ids, less self-loops and repeats. With `weights`, there must be none of those."""
    keys = pair_key(*arcs.astype(np.int64).T)
    if weights is None:
        keys = sorted_distinct(keys[arcs[:, 0] != arcs[:, 1]])
    else:
        order = keys.argsort()
        keys, weights = keys[order], weights[order]
    sources, targets = ends_of_key(keys)
    csr = Csr(offsets_of(np.bincount(sources, minlength=n + 1)).astype(np.uint32), targets.astype(np.uint32))
    if weights is None:
        return csr
    heaviest = np.zeros(n + 1)
    np.maximum.at(heaviest, sources, weights)
    return csr._replace(weights=weights, heaviest=heaviest)


def build_csr(ends: Array, n: int, hubs_first: bool = False) -> tuple[Csr, Array | None, int]:
    """Build the simple graph on (M, 2) uint32 `ends`. With `hubs_first`, uneven degrees make it renumber the nodes.

    Returns the graph, each node's old number if it did so, and how many self-loops were dropped.
    There is one row more than there are nodes: an isolated node that stands for any unknown label.
    """
    starts = np.zeros(n + 1, np.uint32)
    buckets = np.empty(2 * len(ends), np.uint32)
    degrees = np.zeros(n, np.uint32)
    loops = kernels.bucket_edges(ends, starts, buckets, np.zeros(n, np.uint32), degrees)
    total = int(degrees.sum(dtype=np.int64))
    order = None
    if hubs_first and n * np.einsum("i,i", degrees, degrees, dtype=float) > _EVEN_DEGREES * total**2:
        largest = degrees.max()
        order = np.argsort((largest - degrees).astype(np.min_scalar_type(largest)), kind="stable")
        order = order.astype(np.uint32)
    indptr = np.full(n + 2, total, np.uint32)
    indptr[0] = 0
    np.cumsum(degrees if order is None else degrees[order], out=indptr[1 : n + 1])
    cursors = indptr[:n].copy()
    if order is not None:
        cursors[order] = indptr[:n]
    indices = np.empty(total, np.uint32)
    visits = np.arange(n, dtype=np.uint32) if order is None else order
    kernels.transpose(starts, degrees, buckets, visits, cursors, indices)
    return Csr(indptr, indices), order, loops


def with_weights(csr: Csr, ends: Array, weights: Array) -> Csr:
    """`csr` with the weights of all its edges, whose ends are ids. An edge that is given twice gets the greater."""
    beside = np.zeros(len(csr.indices))
    heaviest = np.zeros(len(csr.indptr) - 1)
    kernels.place_weights(csr, ends, weights, beside, heaviest)
    return csr._replace(weights=beside, heaviest=heaviest)
