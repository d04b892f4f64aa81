"""What it takes to run plans on some kind of processor."""

from collections.abc import Callable
from typing import Protocol

lazy import scipy.sparse

from fastlp.engine.listing import Listing, Restriction
from fastlp.engine.planning.lists import ListPlan
from fastlp.engine.planning.plan import Plan
from fastlp.engine.planning.sweeps import Coarse
from fastlp.engine.reducers import Reducer
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array
from fastlp.runner import Runner


class Executor(Protocol):
    """An executor sees plans, and never methods. ``calls`` has the contract of each of these."""

    def score_pairs(self, topology: Topology, plan: Plan, pairs: Array, runner: Runner) -> Array: ...

    def best_pairs(
        self, topology: Topology, list_plan: ListPlan, top: int, only: Restriction, runner: Runner
    ) -> Listing: ...

    def best_per_source(
        self, topology: Topology, list_plan: ListPlan, k: int, only: Restriction, runner: Runner
    ) -> Listing: ...

    def sweep[R: Reducer](
        self,
        topology: Topology,
        plan: Plan,
        new_reducer: Callable[[], R],
        runner: Runner,
        excluded: Array | None,
        sources: Array | None,
        label: str,
        coarse: Coarse | None,
    ) -> R: ...

    def sparse_scores(
        self, topology: Topology, plan: Plan, excluded: Array | None, runner: Runner
    ) -> scipy.sparse.csr_array: ...
