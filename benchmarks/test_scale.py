"""Building, small calls on large graphs, threads, and memory."""

import functools

import numpy as np
import pytest
import scipy.sparse as sp

import fastlp
from benchmarks import graphs
from benchmarks.timing import THREADS, best_time, in_new_process, timed


@pytest.mark.parametrize("name", ["fbk", "slashdot", "ddi", "grid", "rmat_8m"])
def test_building(race, name):
    edges = graphs.rmat_edges(8_000_000) if name == "rmat_8m" else graphs.load(name).edges

    def with_scipy():
        n = edges.max() + 1
        half = sp.csr_array((np.ones(len(edges), bool), (edges[:, 0], edges[:, 1])), shape=(n, n))
        return half + half.T

    ours = race.ours(lambda: fastlp.Graph(edges))
    seconds, theirs = best_time(with_scipy)
    assert 2 * ours.num_edges == theirs.nnz - theirs.diagonal().sum()
    race.faster_than({"SciPy": seconds}, 1)


@pytest.mark.parametrize("method", ["ra", "jaccard", "car", "lp"])
@pytest.mark.parametrize("call", ["score", "recommend"])
def test_small_calls_cost_the_same_on_a_large_graph(race, call, method):
    def small_call(graph):
        if call == "recommend":
            return lambda: fastlp.recommend(graph, method, nodes=[5050])
        return lambda: fastlp.score(graph, [(x, x + 2) for x in range(5000, 5010)], method)

    race.ours(small_call(graphs.load("grid")))
    on_small = best_time(small_call(graphs.from_edges(graphs.grid_edges(100))))[0]
    race.at_most(race.seconds / on_small, 1.2, "× as long on a million nodes as on 10 thousand")


@pytest.mark.parametrize("job", ["score", "recommend", "auc"])
def test_two_threads(race, job):
    graph = graphs.load("rmat")
    call = {
        "score": functools.partial(fastlp.score, graph, graphs.mixed_pairs(graph, 10_000_000), "ra"),
        "recommend": functools.partial(fastlp.recommend, graph, "lp"),
        "auc": functools.partial(fastlp.auc, *fastlp.split(graph, seed=0), "ra"),
    }[job]
    race.ours(lambda: call(threads=2))
    race.at_least(best_time(lambda: call(threads=1))[0] / race.seconds, 1.8, "× faster than one thread")


@pytest.mark.parametrize("edges", [800_000, 8_000_000, 80_000_000])
def test_time_and_memory(race, edges):
    code = f"""
import fastlp
from benchmarks.graphs import rmat_edges
from benchmarks.timing import timed
edges = rmat_edges({edges})
seconds, graph = timed(lambda: fastlp.Graph(edges))
del edges
print(seconds)
print(timed(lambda: fastlp.predict(graph, "ra", 1000, threads={THREADS}))[0])
train, test = fastlp.split(graph, seed=0)
print(timed(lambda: fastlp.auc(train, test, "ra", samples=1_000_000, seed=0, threads={THREADS}))[0])"""
    seconds, megabytes = race.once(lambda: in_new_process(code))
    for step, taken in zip(["to build", "to predict", "for a sampled AUC"], seconds, strict=True):
        race.note(float(taken), f"s {step}")
    if edges == 8_000_000:
        race.at_most(megabytes, 2000, "MB")
    else:
        race.note(megabytes, "MB")


def test_lp_gra_from_sampled_nodes(race):
    graph = graphs.load("slashdot")
    sampled = race.once(lambda: fastlp.predict(graph, "lp_gra:sample_nodes=2000", 1000, threads=THREADS))
    seconds, exact = timed(lambda: fastlp.predict(graph, "lp_gra", 1000, threads=THREADS))
    race.note(seconds / race.seconds, "× faster than the exact fit")
    race.note(len(sampled.merge(exact, on=["source", "target"])), "of the exact top 1000 found")
