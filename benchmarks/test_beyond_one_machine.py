"""Stored graphs, and a cluster against local threads."""

from distributed import Client, LocalCluster

import fastlp
from benchmarks import graphs
from benchmarks.timing import best_time, timed


def test_opening_a_stored_graph(race, tmp_path):
    edges = graphs.rmat_edges(8_300_000)
    seconds, graph = best_time(lambda: fastlp.Graph(edges))
    fastlp.save_graph(graph, tmp_path / "g.fastlp")
    assert race.ours(lambda: fastlp.read_graph(tmp_path / "g.fastlp")).num_edges == graph.num_edges
    race.faster_than({"building it": seconds}, 10)


def test_two_workers_against_two_threads(race):
    train, test = fastlp.split(fastlp.Graph(graphs.rmat_edges(7_000_000)), 0.01, seed=0)
    small = fastlp.split(graphs.from_edges(graphs.rmat_edges(200_000)), seed=0)
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        fastlp.auc(*small, "ra", client=client)  # The workers import and load their kernels.
        ours = race.once(lambda: fastlp.auc(train, test, "ra", client=client))
    fastlp.auc(*small, "ra")
    seconds, local = timed(lambda: fastlp.auc(train, test, "ra", threads=2))
    assert ours == local
    race.at_most(race.seconds / seconds, 1.25, "× two local threads")
    race.at_least(seconds, 10, "s on threads")
    race.note(2e9 * race.seconds / (train.degrees**2).sum() * 2, "ns of one worker for each path")
