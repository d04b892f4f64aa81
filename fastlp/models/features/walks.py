"""Drawing pairs that are a few steps apart."""

import functools
from collections.abc import Sequence

import numpy as np

from fastlp.arrays import RowSampler
from fastlp.graph.steps import Step
from fastlp.graph.topology import Topology
from fastlp.kernels.jit import Array


def walk_ends(topology: Topology, steps: Sequence[Step], count: int, rng: np.random.Generator) -> Array:
    """The ids at the ends of random walks that take these steps. Each starts along a random edge."""

    @functools.cache
    def rows_of(step: Step) -> RowSampler:
        return RowSampler(*topology.adjacency(step).csr[:3])

    start = end = rows_of(steps[0].reversed).from_any_row(count, rng)
    for step in steps:
        end = rows_of(step).from_rows(end, rng)
    return np.stack([start, end], axis=1)
