"""Planning a list that all sources share: its size, the order of its rows, and which of them can be left out."""

from fastlp.engine.listing import check_result_size
from fastlp.engine.planning.bounds import row_bounds
from fastlp.engine.planning.formula import Formula
from fastlp.engine.planning.lists import ListPlan, candidate_counts
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array
from fastlp.runner import Runner

LONG_LIST = 1 << 15
_ROUNDING_ALLOWANCE = 1e-7  # A bound that exceeds a score by more than this share is truly above it.


def pooled_size(
    topology: Topology, list_plan: ListPlan, top: int, sources: Array, is_triangular: bool
) -> int:
    """A long list gets no more places than there are candidates."""
    if top <= LONG_LIST:
        return top
    candidates = int(candidate_counts(topology, list_plan, sources).sum())
    size = min(top, candidates // (2 if is_triangular else 1) + 1)
    check_result_size(size, "ask for a smaller top")
    return size


def by_falling_bound(
    topology: Topology, list_plan: ListPlan, sources: Array, runner: Runner
) -> tuple[Array, Array]:
    """The sources whose rows may hold a candidate, and the most that a pair in each row scores."""
    formula = list_plan.formula
    bounds = topology.keep(("bounds", formula), lambda: row_bounds(topology, formula, runner))[sources]
    order = (-bounds).argsort(kind="stable")
    order = order[bounds[order] > list_plan.score_to_beat]
    return sources[order], bounds[order]


def can_only_tie(
    topology: Topology,
    formula: Formula,
    rows: Array,
    bounds: Array,
    floor: float,
    among: Array,
    runner: Runner,
) -> Array:
    """Which of the rows in the mask `among` may reach the floor, but cannot pass it."""
    may_only_tie = among & (bounds >= floor) & (bounds <= floor + _ROUNDING_ALLOWANCE * abs(floor))
    if not may_only_tie.any():
        return may_only_tie
    tight = topology.keep(("tight bounds", formula), lambda: row_bounds(topology, formula, runner, slack=0.0))
    return may_only_tie & (tight[rows] < _next_rounding_point(floor))


def _next_rounding_point(score: float) -> float:
    """Halfway from a rounded score to the next higher one."""
    return score + 0.5 * 10.0 ** (int(f"{score:.11e}".partition("e")[2]) - 11)
