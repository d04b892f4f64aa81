import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import fastlp
from fastlp import LPGRA
from tests import naive
from tests.graphs import random_graph, small_graphs
from tests.naive import Naive
from tests.test_indexes import check_lists

INDEX_LISTS = [LPGRA().indexes, ("ra",), ("jaccard", "cra", "lnb_cn"), ("pa", "cn"), ("mi", "nrp", "lp")]


def check_against_definition(graph, method):
    slow, indexes = Naive.of(graph), list(method.indexes)
    on_edges, matrix = (fastlp.score(graph, pairs, indexes) for pairs in (slow.edges, slow.non_edges()))
    weights = np.full(len(indexes), 1 / len(indexes))
    if slow.m:
        size = max(int(method.validation_fraction * slow.m), 1)
        drawn = np.random.default_rng(method.seed).choice(slow.m, size, replace=False)
        weights = naive.pnr_weights(on_edges, matrix, drawn, method.bin_size)
    assert_allclose(fastlp.fit(graph, method).weights, weights, rtol=1e-12)
    for pairs, given_rows in [(slow.non_edges(), matrix), (slow.edges, on_edges)]:
        assert_allclose(
            fastlp.score(graph, pairs, method), naive.gra(matrix, weights, method.rho, given_rows), 1e-10
        )
    everything = np.indices((graph.num_nodes,) * 2).T
    is_candidate = (fastlp.score(graph, everything, indexes) > 0).any(axis=-1)
    check_lists(graph, method, 5, is_candidate | bool({*indexes} & {*naive.EVERY_PAIR_IS_A_CANDIDATE}))


@given(small_graphs(), st.sampled_from([1, 2, 7]), st.sampled_from([0.5, 0.1, 1]), st.integers(0, 9))
def test_matches_its_definition(graph, bin_size, rho, seed):
    for indexes in INDEX_LISTS:
        check_against_definition(graph, LPGRA(indexes, rho, bin_size, validation_fraction=0.5, seed=seed))


@pytest.mark.parametrize("bin_size", [1, 10])
@pytest.mark.usefixtures("tiny_chunks")
def test_matches_its_definition_in_many_chunks(bin_size):
    check_against_definition(random_graph(150, 900, 0, 0.8), LPGRA(bin_size=bin_size))


def test_matches_its_definition_on_a_real_network(network):
    check_against_definition(network("usair"), LPGRA())


def test_auc_and_given_weights(karate):
    train, test = fastlp.split(karate, seed=0)
    method, non_edges = LPGRA(weights=[4, 3, 2, 1]), Naive.of(train).non_edges()
    grades = naive.gra(fastlp.score(train, non_edges, method.indexes), [0.4, 0.3, 0.2, 0.1])
    is_test = karate.has_edges(non_edges)
    assert fastlp.auc(train, test, method) == pytest.approx(naive.auc(grades[is_test], grades[~is_test]))


def test_fuses_own_indexes(karate):
    own_cn = fastlp.Custom(lambda g: lambda pairs: fastlp.score(g, pairs, "cn"))
    own_ra = fastlp.CommonNeighborSum(lambda g: 1 / g.degrees)
    pairs = Naive.of(karate).pairs()
    assert_allclose(*(fastlp.score(karate, pairs, LPGRA(each)) for each in ([own_cn, own_ra], ["cn", "ra"])))


def test_sample_nodes_comes_close():
    train, test = fastlp.split(random_graph(1500, 15000, 0, 0.6), seed=0)
    exact, sampled = (fastlp.score(train, test, LPGRA(weights=[1] * 4, sample_nodes=n)) for n in (None, 500))
    assert_allclose(sampled, exact, atol=0.03)
    assert not np.array_equal(sampled, exact)
    weights = [fastlp.fit(train, LPGRA(sample_nodes=n)).weights for n in (None, 1000, 1500)]
    assert_allclose(weights[1], weights[0], atol=0.1)
    assert weights[2].equals(weights[0])


def test_too_many_distinct_scores(karate, monkeypatch):
    monkeypatch.setattr("fastlp.engine.reducers.MAX_DISTINCT_SCORES", 10)
    with pytest.raises(ValueError, match="bin_size=1"):
        fastlp.fit(karate, LPGRA(bin_size=2))


@given(
    arrays(float, st.tuples(st.integers(0, 8), st.just(3)), elements=st.integers(-9, 9)), st.floats(0.01, 1)
)
def test_gra(matrix, rho):
    assert_allclose(fastlp.gra(matrix, [1, 0, 3], rho), naive.gra(matrix, [0.25, 0, 0.75], rho))
