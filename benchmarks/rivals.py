"""The jobs as an expert would write them with other libraries.

Each rival takes a Prepared graph, whose conversions and node weights are not timed. On a directed graph, RA is over
the paths x→z→y, and LP counts the bi-fans x→u←v→y.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise

import graphblas as gb
import networkit as nk
import networkx as nx
import numpy as np
import scipy.sparse as sp
import similaripy
from sparse_dot_topn import sp_matmul_topn

from benchmarks.timing import THREADS

gb.ss.config["nthreads"] = THREADS
nk.setNumberOfThreads(THREADS)

_DENSE_CELLS = 1 << 20  # The dense factor has about so many cells, and from 16 to 64 columns.
_GROUPS = 64


class Prepared:
    def __init__(self, graph):
        self.n, self.edges, self.degree = graph.num_nodes, graph.edges, graph.degrees
        a = graph.to_scipy()
        self.a = sp.csr_array((a.data, a.indices.astype(np.int32), a.indptr.astype(np.int32)), a.shape)
        self.is_directed = graph.is_directed
        self.into = self.a.T.tocsr() if self.is_directed else self.a
        self.single, self.single_into = self.a.astype(np.float32), self.into.astype(np.float32)
        self.identity = sp.eye_array(self.n, format="csr", dtype=np.float32)
        self.shares = self.a.copy()
        self.shares.data = 1 / self.degree[self.a.indices]
        self.out_degree, self.in_degree = graph.out_degrees, graph.in_degrees
        self.two_steps = self.a @ self.out_degree
        self.zigzags = self.a @ self.in_degree
        self.three_steps = np.minimum(self.a @ (self.into @ self.out_degree), self.a.nnz)

    @cached_property
    def gb_a(self):
        return gb.Matrix.from_csr(self.a.indptr, self.a.indices, 1, "INT32", ncols=self.n)

    @cached_property
    def gb_into(self):
        return self.gb_a.T.new() if self.is_directed else self.gb_a

    @cached_property
    def gb_identity(self):
        return gb.Vector.from_scalar(1, self.n, "INT32").diag()

    @cached_property
    def single_shares(self):
        return self.shares.astype(np.float32)

    @cached_property
    def barred(self):
        return self.single + self.identity

    @cached_property
    def lp_step(self):
        """A Aᵀ times this is LP."""
        longer = np.float32(0.001) * self.single
        return longer if self.is_directed else self.identity + longer

    @cached_property
    def padded_lp_step(self):
        return sp.vstack(
            [self.lp_step.T, sp.csr_array((-self.n % _GROUPS, self.n), dtype=np.float32)], format="csr"
        )

    @cached_property
    def last_lp_factor(self):
        """After the rows of A A and of the identity, it gives LP less a large number on edges and the diagonal."""
        return sp.csr_matrix(sp.vstack([self.lp_step, -1e9 * self.barred]))

    @cached_property
    def gb_shares(self):
        return gb.io.from_scipy_sparse(self.shares)

    @cached_property
    def networkit(self):
        return nk.GraphFromCoo(tuple(self.edges.T.astype(np.uint64, order="C")), n=self.n)

    @cached_property
    def networkx(self):
        graph = nx.empty_graph(self.n)
        graph.add_edges_from(self.edges.tolist())
        return graph

    @cached_property
    def barring_factors(self):
        """Factors whose product is RA, less a large number on edges and the diagonal."""
        left = sp.hstack([self.shares, self.identity], format="csr")
        return sp.csr_matrix(left), sp.csr_matrix(sp.vstack([self.a, -1e9 * self.barred], format="csr"))


def blocks(work, size):
    """Runs of items with about `size` work each."""
    spent = np.cumsum(work)
    cuts = np.unique([0, *np.searchsorted(spent, np.arange(size, spent[-1], size)), len(work)])
    return [slice(*ends) for ends in pairwise(cuts.tolist())]


def on_threads(function, items):
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, items))


def _sorted_pairs(g, pairs):
    """The distinct pairs, sorted, and where each given one is among them. An edge has its larger end first."""
    x, y = pairs.T
    keys = np.where(g.is_directed | (g.degree[x] >= g.degree[y]), x << 32 | y, y << 32 | x)
    keys, places = np.unique(keys, return_inverse=True)
    return keys >> 32, keys & 0xFFFFFFFF, places


def _mask(rows, columns, shape, dtype):
    indptr = np.append(0, np.bincount(rows, minlength=shape[0]).cumsum())
    return gb.Matrix.from_csr(indptr, columns, 0, dtype, ncols=shape[1])


def _values(matrix):
    return matrix.to_coo(rows=False, columns=False)[2]


def graphblas_score_ra(g, pairs):
    xs, ys, places = _sorted_pairs(g, pairs)
    scores = _mask(xs, ys, (g.n, g.n), float)
    scores(scores.S, gb.binary.plus) << gb.semiring.plus_first[float](g.gb_shares @ g.gb_into.T)
    return _values(scores)[places]


def scipy_score_ra(g, pairs):
    def block(part):
        return g.shares[pairs[part, 0]].multiply(g.into[pairs[part, 1]]).sum(axis=1)

    return np.concatenate(on_threads(block, blocks(g.degree[pairs].sum(axis=1) + 1, 1e6)))


def scipy_product_score_ra(g, pairs):
    """Whole rows of the product, which wins on small graphs."""
    xs, ys, places = _sorted_pairs(g, pairs)

    def block(part):
        own = slice(*xs.searchsorted([part.start, part.stop]))
        return (g.shares[part] @ g.a).toarray()[xs[own] - part.start, ys[own]]

    return np.concatenate(on_threads(block, blocks(np.full(g.n, g.n), 1e6)))[places]


def networkit_score_ra(g, pairs):
    listed = list(map(tuple, pairs.tolist()))
    scores = dict(nk.linkprediction.ResourceAllocationIndex(g.networkit).runOn(listed))
    return np.array([scores[pair] for pair in listed])


def networkx_score_ra(g, pairs):
    return np.array([score for _, _, score in nx.resource_allocation_index(g.networkx, pairs.tolist())])


def topn_recommend_ra(g, k):
    return sp_matmul_topn(*g.barring_factors, top_n=k, threshold=0.0, sort=True, n_threads=THREADS)


def similaripy_recommend_ra(g, k):
    """In float32, which is all that it has. Its lists are not sorted."""
    return similaripy.dot_product(
        g.single_shares, g.single, k, filter_cols=g.barred, verbose=False, num_threads=THREADS
    )


def graphblas_predict_ra(g, top):
    best, threshold = np.empty(0), 0.0
    first, *others = blocks(g.two_steps + 1, 8e6)
    opening = max(first.stop // 16, 1)  # A small first block finds a threshold cheaply.
    for part in [slice(0, opening), slice(opening, first.stop), *others]:
        if part.start == part.stop:
            continue
        # Only the lower triangle is needed; cutting A pays where the block is much more work than A is.
        is_cut = not g.is_directed and g.two_steps[part].sum() > 6 * g.a.nnz
        right = g.gb_a[:, : part.stop].new() if is_cut else g.gb_a
        product = gb.semiring.plus_first[float](g.gb_shares[part, :].new() @ right).new()
        rows, columns, scores = product.select(">=", threshold).new().to_coo(sort=False)
        rows, columns = rows.astype(np.int64) + part.start, columns.astype(np.int64)
        lower = columns != rows if g.is_directed else columns < rows
        if lower.any():
            best = np.append(best, scores[lower][g.a[rows[lower], columns[lower]] == 0])
        if len(best) >= top:
            best = np.partition(best, -top)[-top:]
            threshold = best[0]
    return np.sort(best)[::-1]


def scipy_recommend_lp(g, rows, k):
    """The last step is a sparse by dense product in float32, with a column for each row.

    Partitioning the columns would take longer than the product. So the targets are dealt into groups, and only
    those that reach the k-th best of the groups' maxima are sorted.
    """

    def block(part):
        own, near = rows[part], g.single[rows[part]]
        square, dense = (near @ g.single_into).tocoo(), np.zeros((g.n, len(own)), np.float32)
        dense[square.col, square.row] = square.data
        scores = g.padded_lp_step @ dense
        scores[near.nonzero()[::-1]] = scores[own, np.arange(len(own))] = 0
        maxima = scores.reshape(-1, _GROUPS * len(own)).max(axis=0).reshape(_GROUPS, -1)
        cells = np.flatnonzero(scores >= np.maximum(np.partition(maxima, -k, axis=0)[-k], np.float32(1e-30)))
        columns, values = cells % len(own), scores.ravel()[cells]
        order = np.lexsort((-values, columns))
        columns = columns[order]
        return values[order[np.arange(len(order)) - columns.searchsorted(columns) < k]]

    return np.concatenate(on_threads(block, blocks(np.ones(len(rows)), np.clip(_DENSE_CELLS // g.n, 16, 64))))


def topn_recommend_lp(g, rows, k):
    """The last step is a sparse product that keeps only each row's best, which wins where rows are short."""

    def block(part):
        left = sp.hstack([g.single[rows[part]] @ g.single_into, g.identity[rows[part]]], format="csr")
        return sp_matmul_topn(sp.csr_matrix(left), g.last_lp_factor, top_n=k, threshold=0.0, sort=True).data

    return np.concatenate(on_threads(block, blocks(g.zigzags[rows] + 1, 1e6)))


def graphblas_recommend_lp(g, rows, k, epsilon=0.001):
    best = []
    for part in blocks(g.three_steps[rows] + 1, 1e8):
        near = g.gb_a[rows[part], :].new()
        square = gb.semiring.plus_pair["FP32"](near @ g.gb_into).new()
        barred = near.ewise_add(g.gb_identity[rows[part], :].new()).new()
        scores = gb.semiring.plus_first["FP32"](square @ g.gb_a).new(mask=~barred.S)
        scores << scores * np.float32(epsilon)
        if not g.is_directed:
            scores(~barred.S, gb.binary.plus) << square
        best.append(_values(scores.ss.compactify("largest", k)))
    return np.concatenate(best)


def graphblas_score_lp(g, pairs, epsilon=0.001):
    xs, ys, places = _sorted_pairs(g, pairs)
    sources, row = np.unique(xs, return_inverse=True)
    scores = []
    for part in blocks(g.zigzags[sources] + 1, 3e7):
        own = slice(*row.searchsorted([part.start, part.stop]))
        common = _mask(row[own] - part.start, ys[own], (part.stop - part.start, g.n), "INT32")
        walks = common.dup()
        near = g.gb_a[sources[part], :].new()
        square = gb.semiring.plus_pair["INT32"](near @ g.gb_into).new()
        if not g.is_directed:
            common(common.S, gb.binary.plus) << gb.semiring.plus_pair["INT32"](near @ g.gb_a.T)
        walks(walks.S, gb.binary.plus) << gb.semiring.plus_first(square @ g.gb_into.T)
        scores.append(_values(common) + epsilon * _values(walks))
    turning_back = g.a[xs, ys] * (g.out_degree[xs] + g.in_degree[ys] - 1)
    return (np.concatenate(scores) - epsilon * turning_back)[places]
