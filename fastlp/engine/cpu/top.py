"""The best pairs of the whole graph. Each thread fills a pooled list of its own, and they share their floor."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastlp.arrays import sorted_distinct
from fastlp.engine.cpu.ranker import ranker_for
from fastlp.engine.cpu.schedule import Schedule, all_sources, rows_worth_offering, schedule_of
from fastlp.engine.cpu.scratch import borrow_scratch
from fastlp.engine.listing import Listing, Restriction
from fastlp.engine.planning.cost import chunks_of, row_work
from fastlp.engine.planning.lists import ListPlan
from fastlp.engine.planning.pooled import LONG_LIST, pooled_size
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array
from fastlp.kernels.keys import ends_of_key
from fastlp.kernels.lists import VACANT, Lists, pooled_list
from fastlp.kernels.scope import Scope
from fastlp.runner import Runner, grouped

# Skipping ties costs a second pass, of about a chunk's work. A hub of this degree has about as many tied pairs.
_MANY_TIES = 4096


class _Entries(NamedTuple):
    """A sorted list, best first."""

    scores: Array
    keys: Array


def best_pairs(
    topology: Topology, list_plan: ListPlan, top: int, only: Restriction, runner: Runner
) -> Listing:
    sources = all_sources(topology, list_plan) if only.sources is None else np.unique(only.sources)
    scope = topology.space.each_pair_once(only.sources, only.targets, only.excluded)
    size = pooled_size(topology, list_plan, top, sources, scope.triangular)
    arrange = functools.partial(schedule_of, topology, list_plan, sources, runner)
    schedule = topology.keep(("schedule", list_plan), arrange) if only.sources is None else arrange()
    runner.check_work(schedule.work)

    best = _Entries(np.empty(0), np.empty(0, np.int64))
    skipped_ties = -np.inf
    groups = grouped(schedule.chunks, runner.parts(16))

    def parts() -> Iterator[tuple[Sequence[slice], float]]:
        for chunks in groups:  # On a cluster, each part starts from the floor that earlier ones have reached.
            yield chunks, best.scores[-1] if len(best.scores) == size else list_plan.score_to_beat

    job = functools.partial(_best_of_chunks, list_plan, topology.space.detached(scope), schedule, size)
    for _, (found, skipped) in runner.spread(topology, job, parts(), len(groups), "ranking"):
        best = _best_of([best, found], size) if len(best.keys) else found
        skipped_ties = max(skipped_ties, skipped)
    if len(best.scores) == size and skipped_ties == best.scores[-1]:
        best = _with_earliest_ties(topology, list_plan, only._replace(sources=sources), schedule, best)
    return Listing(*ends_of_key(best.keys), best.scores)


def _best_of(parts: Sequence[_Entries | Lists], size: int, floor: float = -np.inf) -> _Entries:
    scores = np.concatenate([part.scores for part in parts])
    keys = np.concatenate([part.keys for part in parts])
    kept = np.flatnonzero((keys != VACANT) & (scores >= floor))
    best = kept[np.lexsort((keys[kept], -scores[kept]))[:size]]
    return _Entries(scores[best], keys[best])


def _best_of_chunks(
    list_plan: ListPlan,
    scope: Scope,
    schedule: Schedule,
    size: int,
    topology: Topology,
    part: tuple[Sequence[slice], float],
    runner: Runner,
) -> tuple[_Entries, float]:
    """`part` is some chunks and a floor. Returns their best entries, and the highest score of a skipped tie."""
    chunks, known_floor = part
    ranker = ranker_for(topology, list_plan)
    scope = topology.space.attached(scope)
    floor = np.array([known_floor])

    # If each thread has its portion of a list above some score, then together they have a whole list above it.
    threads = max(min(runner.threads, len(chunks)), 1)
    portion = -(-size // threads)
    portion_floors = [-np.inf] * threads
    thread_numbers = itertools.count()

    def work(share: Iterator[slice]) -> Lists:
        lists = pooled_list(size, list_plan.score_to_beat, floor, _MANY_TIES)
        thread = next(thread_numbers)
        with borrow_scratch(topology) as scratch:
            for chunk in share:
                rows = schedule.sources[chunk]
                if schedule.bounds is not None:
                    rows = rows_worth_offering(
                        topology, list_plan, rows, schedule.bounds[chunk], lists, runner
                    )
                ranker.fill(topology, scope, rows, scratch, lists)
                if threads > 1 and size <= LONG_LIST:
                    portion_floors[thread] = np.partition(lists.scores, -portion)[-portion]
                    floor[0] = max(floor[0], min(portion_floors))
        return lists

    filled = runner.run(work, chunks, "ranking")
    return _best_of(filled, size, floor[0]), max(lists.skipped_ties[0] for lists in filled)


def _with_earliest_ties(
    topology: Topology, list_plan: ListPlan, only: Restriction, schedule: Schedule, best: _Entries
) -> _Entries:
    """Complete a list whose ties at the floor were skipped.

    Ties are listed by their sources' positions. So each pair is taken in the row of its source, and rows are
    visited in that order, until the list ends before the next row.
    """
    size = len(best.keys)
    floor = best.scores[-1]
    ranker = ranker_for(topology, list_plan)
    scope = topology.space.each_pair_once(only.sources, only.targets, only.excluded)
    rows = schedule.sources if schedule.bounds is None else schedule.sources[schedule.bounds >= floor]
    positions = topology.position[rows]
    rows = topology.id_at[np.sort(positions[positions <= _last_source(best)])]
    lists = pooled_list(size, list_plan.score_to_beat, np.array([floor]), many_ties=None)
    with borrow_scratch(topology) as scratch:
        for chunk in chunks_of(list_plan.plan, row_work(topology, list_plan.plan, rows)):
            if topology.position[rows[chunk.start]] > _last_source(best):
                break
            ranker.fill(topology, scope, rows[chunk], scratch, lists)
            # Ties come last in a list, so they are all that can change.
            first_tie = int((best.scores > floor).sum())
            ties = np.append(best.keys[first_tie:], lists.keys[lists.scores == floor])
            best.keys[first_tie:] = sorted_distinct(ties)[: size - first_tie]
    return best


def _last_source(entries: _Entries) -> int:
    return ends_of_key(entries.keys[-1])[0]
