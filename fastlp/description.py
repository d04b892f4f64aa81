"""The statistics by which papers describe a network."""

from collections.abc import Iterator
from typing import Unpack

import numpy as np
import pandas as pd

from fastlp.checks import whole_number
from fastlp.engine.cpu.scratch import borrow_scratch
from fastlp.graph.graph import Graph, check_graph
from fastlp.graph.topology import Topology
from fastlp.kernels.distances import WIDTH, count_distances
from fastlp.kernels.jit import Array
from fastlp.runner import Runner, RunOptions, equal_chunks
from fastlp.sampling import Seed, generator


def describe(
    graph: Graph, *, sample_nodes: int | None = None, seed: Seed = 0, **options: Unpack[RunOptions]
) -> pd.Series:
    """Size, mean degree and distance, clustering, density, assortativity, heterogeneity and efficiency.

    The mean distance is over the pairs that a path joins. Efficiency is the mean of 1 / distance over all
    pairs. Both need a search from every node, or are estimated from `sample_nodes` of them. Heterogeneity is
    the mean squared degree over the squared mean degree. What is undefined, as 0 / 0, is NaN.

    A directed graph also has its reciprocity, the share of arcs whose reverse is an arc too. Its edges and density
    count arcs, and the rest ignore direction.

    >>> import fastlp
    >>> describe(fastlp.datasets.load("karate"))[["nodes", "mean_distance", "clustering"]].round(3).tolist()
    [34.0, 2.408, 0.571]
    """
    topology = check_graph(graph)
    runner = Runner.of(options)
    sources, k = topology.locality_order, topology.degree
    if sample_nodes is not None and whole_number("sample_nodes", sample_nodes) < len(sources):
        sources = sources[np.sort(generator(seed).choice(len(sources), sample_nodes, replace=False))]
    counts = _distance_counts(topology, sources, runner)[1:]
    distance, n, ends = np.arange(1.0, len(counts) + 1), np.float64(len(k)), k.sum()
    with np.errstate(invalid="ignore", divide="ignore"):
        centred = k - (k * k).sum() / ends  # From the mean degree at the end of an edge.
        statistics = {
            "nodes": n,
            "edges": topology.num_edges,
            "mean_degree": ends / n,
            "mean_distance": (counts * distance).sum() / counts.sum(),
            "clustering": topology.clustering(runner).sum() / n,
            "density": topology.num_edges / np.float64(topology.space.count),
            "assortativity": (centred * topology.unweighted.sum_neighbours(centred)[:-1]).sum()
            / (k * centred**2).sum(),
            "heterogeneity": (k * k).sum() * n / ends**2,
            "efficiency": (counts / distance).sum() / (len(sources) * (n - 1)),
        }
        if graph.is_directed:
            statistics["reciprocity"] = 2 - ends / topology.num_edges
    return pd.Series(statistics)


def _distance_counts(topology: Topology, sources: Array, runner: Runner) -> Array:
    work = np.full(len(sources), (topology.num_nodes + 2 * topology.num_edges) / 4)
    runner.check_work(work.sum())

    def count(chunks: Iterator[slice]) -> Array:
        counts = np.zeros(topology.num_nodes + 1, np.int64)
        with borrow_scratch(topology) as scratch:
            for chunk in chunks:
                count_distances(topology.unweighted.csr, sources[chunk], scratch.search, counts)
        return counts

    # Without hubs a graph can be very wide, and sources then share little of their searches.
    chunks = equal_chunks(work, WIDTH) if topology.hubs_first else equal_chunks(work * 4)
    return np.sum(runner.run(count, chunks, "distances"), axis=0)
