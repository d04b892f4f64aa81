"""Refusing, before the work, to hold more distinct scores than the limit."""

import functools
from collections.abc import Sequence

import numpy as np

from fastlp.engine import reducers
from fastlp.engine.calls import sweep
from fastlp.engine.planning.cost import row_sizes
from fastlp.engine.planning.formula import Formula
from fastlp.engine.planning.plan import plan_for
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array
from fastlp.runner import Runner

_SAMPLES = 8
_SAMPLED_SHARE = 0.25  # Of the limit: the pairs in all samples together.


def check_distinct_scores(
    topology: Topology, formulas: Sequence[Formula], sources: Array | None, runner: Runner
) -> None:
    """Estimate the distinct scores in the rows of `sources`, or of all nodes, from a few samples of those rows.

    Chao's estimator counts the scores that are in just one sample and in just two, as ecologists count species
    in plots. It errs low, so a count near the limit is left for the full pass to refuse.
    """
    limit = reducers.MAX_DISTINCT_SCORES
    rows = np.random.default_rng(0).permutation(topology.row_order if sources is None else sources)
    pairs = row_sizes(topology, plan_for(topology, formulas), rows).cumsum()
    if len(rows) < _SAMPLES or pairs[-1] <= 2 * limit:
        return
    sampled = rows[: max(int(pairs.searchsorted(_SAMPLED_SHARE * limit)), _SAMPLES)]
    new_reducer = functools.partial(reducers.DistinctScores, len(formulas))
    samples = [
        sweep(topology, formulas, new_reducer, runner.local(), sources=sample, label="").tallies()
        for sample in np.array_split(sampled, _SAMPLES)
    ]
    for tallies in zip(*samples, strict=True):
        _, appearances = np.unique(np.concatenate([values for values, _ in tallies]), return_counts=True)
        once, twice = int((appearances == 1).sum()), int((appearances == 2).sum())
        # Chao and Lin's form, for samples that are a known share of the whole.
        share = len(sampled) / len(rows)
        unseen = once**2 / (2 * twice * _SAMPLES / (_SAMPLES - 1) + once * share / (1 - share + 1e-9) + 1)
        if len(appearances) + unseen > limit:
            raise reducers.too_many_distinct_scores()
