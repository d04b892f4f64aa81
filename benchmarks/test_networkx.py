"""The NetworkX backend against NetworkX itself, with the list of tuples consumed."""

import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastlp
from benchmarks import graphs
from benchmarks.timing import THREADS, best_time

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions")


@pytest.mark.parametrize("function", ["resource_allocation_index", "jaccard_coefficient"])
@pytest.mark.parametrize(("name", "target"), [("fbk", 10), ("github", 20), ("slashdot", 20)])
def test_backend(race, name, target, function):
    graph = nx.Graph(graphs.load(name).edges.tolist())
    pairs = list(map(tuple, graphs.mixed_pairs(graphs.load(name), 100_000).tolist()))

    def call(backend):
        return list(getattr(nx, function)(graph, pairs, backend=backend))

    def first_call():
        graph.__networkx_cache__.clear()
        return call("fastlp")

    ours = race.ours(lambda: call("fastlp"))
    seconds, theirs = best_time(lambda: call("networkx"))
    assert_allclose(ours, theirs, rtol=1e-10)
    race.faster_than({"NetworkX": seconds}, target)
    race.at_least(seconds / best_time(first_call)[0], 3, "× with the conversion")


def test_import_networkx(race):
    code = "import typing, importlib; import fastlp.integrations.networkx"  # NetworkX loads those two anyway.
    command = [sys.executable, "-X", "importtime", "-c", code]
    log = race.once(lambda: subprocess.run(command, capture_output=True, text=True))
    race.at_most(int(log.stderr.splitlines()[-1].split("|")[1]) / 1000, 5, "ms added to importing NetworkX")


def test_one_source_against_many_targets(race):
    graph, rng = graphs.load("slashdot"), np.random.default_rng(0)
    pairs = rng.integers(graph.num_nodes, size=(2000, 1000, 2))
    pairs[:, :, 0] = rng.choice(graph.edges.ravel(), (2000, 1))
    race.ours(lambda: fastlp.score(graph, pairs, "ra", threads=THREADS))
    race.note(2e6 / race.seconds / 1e6, "million pairs a second")
