import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import fastlp
from tests import naive
from tests.graphs import random_graph, small_graphs
from tests.naive import Naive
from tests.test_indexes import check_lists, score_table


def chances(features, is_edge, asked):
    if len(set(is_edge)) < 2:
        return np.full(len(asked), float(is_edge.any()))
    scaler = StandardScaler().fit(features)
    model = LogisticRegression(solver="newton-cg", tol=1e-12, max_iter=1000).fit(
        scaler.transform(features), is_edge
    )
    return model.predict_proba(scaler.transform(asked))[:, 1]


def check_against_scikit_learn(graph):
    n, features, is_edge = (
        graph.num_nodes,
        score_table(graph, ["cn", "pa", "dd"]),
        Naive.of(graph).adjacency() > 0,
    )
    upper, others = np.triu_indices(n, 1), ~np.eye(n, dtype=bool)
    overall = chances(features[upper], is_edge[upper], features.reshape(-1, 3)).reshape(n, n)
    by_row = np.array([chances(features[x, others[x]], is_edge[x, others[x]], features[x]) for x in range(n)])
    by_row = np.maximum(by_row, by_row.T)
    for method, expected in [("lr_1", overall), ("lr_2", by_row), ("lr_m", (overall + by_row) / 2)]:
        assert_allclose(score_table(graph, method), expected, atol=1e-5)
        check_lists(graph, method, 4, is_candidate=True)


pytestmark = pytest.mark.filterwarnings("ignore:.*[lL]ine [sS]earch", "ignore:Rounding errors")


@given(small_graphs(14))
def test_matches_scikit_learn(graph):
    check_against_scikit_learn(graph)


@pytest.mark.usefixtures("tiny_chunks")
def test_matches_scikit_learn_on_graphs_with_hubs():
    check_against_scikit_learn(fastlp.Graph(fastlp.datasets.load("lesmis").to_scipy()))
    check_against_scikit_learn(random_graph(120, 500, 0, 1.3))


@pytest.mark.parametrize("method", ["lr_1", "lr_2", "lr_m"])
def test_exact_auc(karate, method):
    train, test = fastlp.split(karate, 0.3, seed=0)
    pos, neg = (fastlp.score(train, pairs, method) for pairs in (test, Naive.of(karate).non_edges()))
    assert fastlp.auc(train, test, method) == pytest.approx(naive.auc(pos, neg))


def test_an_unknown_end_gives_nothing(karate):
    assert fastlp.score(karate, ("new", "newer"), "lr_2", unknown="isolated") == 0
