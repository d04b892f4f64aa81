"""The five main jobs against the fastest rival, on every graph. fastlp's time is that of a new Graph's first call."""

import functools
import itertools
from statistics import geometric_mean

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastlp
from benchmarks import graphs, optional_rivals, rivals
from benchmarks.targets import JOBS, LOW_DEGREE_RA_MEAN, RA_JOBS
from benchmarks.timing import THREADS, best_time, rounds_for

speedups = {}  # By job and graph.


@pytest.fixture(scope="module", params=[*graphs.NAMES, *graphs.DIRECTED])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def graph(name):
    return graphs.load(name)


@pytest.fixture(scope="module")
def prepared(graph):
    return rivals.Prepared(graph)


@pytest.fixture
def target(name, race, request):
    job = request.function.__name__.removeprefix("test_")
    yield JOBS[job].low_degree if name in graphs.LOW_DEGREE else JOBS[job].each
    if "speedup" in race.info:
        speedups[job, name] = race.info["speedup"]


def first_call(race, graph, call):
    """Time ``call(graph)`` on new copies of the graph, and note the time of a later call too."""
    call(graph)  # It compiles.
    race.info["later"] = later = best_time(lambda: call(graph), 0.3)[0]
    return race.fresh(
        lambda: fastlp.Graph(graph.edges, graph.nodes, directed=graph.is_directed),
        call,
        min(rounds_for(later, 1.0), 10),
    )


def time_scorer(rival, prepared, pairs, ours, one_in=1):
    """A rival whose time is linear in the pairs may be timed on a part of them."""
    seconds, theirs = best_time(lambda: rival(prepared, pairs[: len(pairs) // one_in]))
    assert_allclose(theirs, ours[: len(theirs)], rtol=1e-9, atol=1e-9)
    return seconds * one_in


def test_score_ra(race, graph, prepared, target):
    pairs = graphs.mixed_pairs(graph, 1_000_000)
    ours = first_call(race, graph, lambda graph: fastlp.score(graph, pairs, "ra", threads=THREADS))
    times = {
        "GraphBLAS": time_scorer(rivals.graphblas_score_ra, prepared, pairs, ours),
        "SciPy": time_scorer(rivals.scipy_score_ra, prepared, pairs, ours),
    }
    if graph.num_nodes < 20_000:
        times["SciPy"] = min(
            times["SciPy"], time_scorer(rivals.scipy_product_score_ra, prepared, pairs, ours)
        )
    if not graph.is_directed:  # The graph libraries have no RA along a directed path.
        times |= times_of_graph_libraries(prepared, pairs, ours)
    race.faster_than(times, target)


def times_of_graph_libraries(prepared, pairs, ours):
    times = {
        "NetworKit": time_scorer(rivals.networkit_score_ra, prepared, pairs, ours, one_in=20),
        "NetworkX": time_scorer(rivals.networkx_score_ra, prepared, pairs, ours, one_in=100),
    }
    for rival, scorer in [
        ("ensmallen", optional_rivals.ensmallen_score_ra),
        ("graph-tool", optional_rivals.graph_tool_score_ra),
    ]:
        if result := scorer(prepared, pairs):
            times[rival], theirs = result
            assert_allclose(theirs, ours, rtol=1e-4)  # ensmallen works in float32.
    return times


def test_recommend_ra(race, graph, prepared, target):
    ours = first_call(race, graph, lambda graph: fastlp.recommend(graph, "ra", 10, threads=THREADS))
    seconds, theirs = best_time(lambda: rivals.topn_recommend_ra(prepared, 10))
    assert_allclose(theirs.data, ours.score, rtol=1e-9)
    single_seconds, single = best_time(lambda: rivals.similaripy_recommend_ra(prepared, 10))
    assert_allclose(np.sort(single.data[single.data > 0]), np.sort(ours.score), rtol=1e-4)
    race.faster_than({"sparse_dot_topn": seconds, "similaripy": single_seconds}, target)


def test_predict_ra(race, graph, prepared, target):
    ours = first_call(race, graph, lambda graph: fastlp.predict(graph, "ra", 1000, threads=THREADS))
    seconds, theirs = best_time(lambda: rivals.graphblas_predict_ra(prepared, 1000))
    assert_allclose(theirs, ours.score, rtol=1e-9)
    race.faster_than({"GraphBLAS": seconds}, target)


def test_recommend_lp(race, graph, prepared, target):
    ours = first_call(race, graph, lambda graph: fastlp.recommend(graph, "lp", 10, threads=THREADS))
    sparse_work, dense_work = (
        prepared.three_steps.sum(),
        graph.num_nodes * (graph.num_edges + 2 * graph.num_nodes),
    )
    times = {}
    for rival, recommend, one_in in [
        ("SciPy", rivals.scipy_recommend_lp, dense_work // 1e10 + 1),
        ("sparse_dot_topn", rivals.topn_recommend_lp, sparse_work // 1e9 + 1),
        ("GraphBLAS", rivals.graphblas_recommend_lp, sparse_work // 3e8 + 1),
    ]:
        rows = np.arange(
            0, graph.num_nodes, int(one_in)
        )  # A job of many seconds is timed on a part of its rows.
        seconds, theirs = best_time(functools.partial(recommend, prepared, rows, 10))
        assert_allclose(theirs, ours.score[ours.source.isin(rows)], rtol=1e-4)  # They work in float32.
        times[rival] = seconds * graph.num_nodes / len(rows)
    race.faster_than(times, target)


def test_score_lp(race, graph, prepared, target):
    pairs = graphs.mixed_pairs(graph, 100_000)
    ours = first_call(race, graph, lambda graph: fastlp.score(graph, pairs, "lp", threads=THREADS))
    race.faster_than({"GraphBLAS": time_scorer(rivals.graphblas_score_lp, prepared, pairs, ours)}, target)


def record_mean(record_property, jobs, names, target):
    if not speedups.keys() >= set(itertools.product(jobs, names)):
        pytest.skip("not every graph was run")
    mean = geometric_mean(speedups[key] for key in itertools.product(jobs, names))
    record_property(
        "figure", {"value": mean, "unit": "×", "sign": "≥", "target": target, "met": mean >= target}
    )


@pytest.mark.parametrize("job", JOBS)
def test_geometric_mean(job, record_property):
    names = [name for name in graphs.NAMES if name not in graphs.LOW_DEGREE]
    record_mean(record_property, [job], names, JOBS[job].mean)


def test_geometric_mean_of_ra_at_low_degree(record_property):
    record_mean(record_property, RA_JOBS, graphs.LOW_DEGREE, LOW_DEGREE_RA_MEAN)
