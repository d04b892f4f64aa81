"""Accounting for the pairs that a sweep does not visit, because no path joins them.

They are counted, all together or by the degrees of their ends. Counts of pairs are kept in a table by degree class,
which is 1 x 1 if the degrees do not matter.
"""

import numpy as np

from fastlp.engine.planning.pathless import Pathless, end_classes
from fastlp.engine.planning.plan import Plan, pathless_scores
from fastlp.engine.reducers import Reducer
from fastlp.graph.adjacency import Adjacency
from fastlp.graph.topology import Topology
from fastlp.kernels.counting import count_classes
from fastlp.kernels.csr import Csr
from fastlp.kernels.jit import Array
from fastlp.kernels.scope import Scope


def sweep_scope(topology: Topology, sources: Array | None, excluded: Array | None) -> Scope:
    """Each non-edge once, or else the whole rows of `sources`."""
    space = topology.space
    return space.each_pair_once(excluded=excluded) if sources is None else space.whole_rows(excluded=excluded)


def new_pair_counts(topology: Topology, plan: Plan) -> Array:
    by_degrees = plan.pathless == Pathless.BY_DEGREES
    return np.zeros(
        [*map(len, end_classes(topology, plan.degree_direction))] if by_degrees else (1, 1), np.int64
    )


def count_pairs(topology: Topology, plan: Plan, xs: Array, ys: Array, counts: Array) -> None:
    """Add some pairs to a table of counts."""
    if plan.pathless == Pathless.BY_DEGREES:
        of_source, of_target = end_classes(topology, plan.degree_direction)
        count_classes(of_source.of, of_target.of, xs, ys, counts)
    else:
        counts += len(xs)


def add_unvisited_pairs(
    topology: Topology, plan: Plan, scope: Scope, rows: Array, seen: Array, reducer: Reducer
) -> None:
    """Give the reducer the rest of the rows' pairs. `seen` counts those that it has had."""
    if plan.pathless == Pathless.ANYTHING:
        return
    pathless = _pairs_in_rows(topology, plan, scope, rows) - seen
    if scope.triangular:  # Whole rows hold each pair twice, and it was seen in only one of them.
        pathless -= seen.T
        pathless = np.triu(pathless, 1) + np.diag(pathless.diagonal() // 2)
    if pathless.any():
        scores = pathless_scores(topology, plan)[:, pathless > 0]
        reducer.add(np.ascontiguousarray(scores), pathless[pathless > 0])


def _pairs_in_rows(topology: Topology, plan: Plan, scope: Scope, sources: Array) -> Array:
    """The counts of the non-edges in the sources' whole rows."""
    space = topology.space
    barred = [scope.known, scope.excluded] if scope.has_exclusions else [scope.known]
    if plan.pathless != Pathless.BY_DEGREES:
        num_barred = sum(int(np.diff(csr.indptr)[sources].sum()) for csr in barred)
        return np.array([[len(sources) * space.row_width - num_barred]])
    of_source, of_target = end_classes(topology, plan.degree_direction)
    left_out = new_pair_counts(topology, plan)
    if space.sources_are_targets:
        count_pairs(topology, plan, sources, sources, left_out)
    for csr in barred:
        count_pairs(topology, plan, *_cells_in_rows(topology, csr, sources), left_out)
    return np.outer(of_source.sizes(sources), of_target.sizes(space.is_target)) - left_out


def _cells_in_rows(topology: Topology, csr: Csr, sources: Array) -> tuple[Array, Array]:
    if len(sources) < topology.num_nodes:
        return Adjacency(csr).steps_from(sources)
    return np.arange(len(csr.indptr) - 1, dtype=np.uint32).repeat(np.diff(csr.indptr)), csr.indices
