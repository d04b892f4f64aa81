"""`reasons=`, grouped explanations, and the explanation of `auto`."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastlp
from tests.graphs import KINDS, people, rows

METHODS = {
    "plain": ["ra", "jaccard", "car", "cra", "mi", "lp", "l3", "nrp", "lnb_aa"],
    "weighted": ["ra", "lp", "l3", "nrp"],
    "directed": ["ra", "cn:via=cycle", "ra:via=any", "l3", "nrp", "lp"],
    "two-sided": ["l3", "nrp", "lp"],
}


def by_first_step(graph, x, y, method):
    """From the listed paths, which the tests of `explain` tie to the definitions."""
    totals = Counter()
    table = fastlp.explain(graph, x, y, method)
    for via, contribution in zip(table.via, table.contribution, strict=True):
        totals[via[0] if isinstance(via, tuple) else via] += contribution
    return totals


@given(st.sampled_from([(kind, method) for kind in KINDS for method in METHODS[kind]]), st.integers(0, 99))
def test_reasons_and_groups_follow_from_the_paths(case, seed):
    kind, method = case
    graph = people(kind, 20, seed, groups=2)
    for x, y, score, reasons in rows(fastlp.predict(graph, method, 6, reasons=2)):
        expected = by_first_step(graph, x, y, method)
        grouped = fastlp.explain(graph, x, y, method, grouped=True)
        assert grouped.contribution.sum() == pytest.approx(score)
        assert dict(rows(grouped[grouped.contribution != 0])) == pytest.approx(
            {via: v for via, v in expected.items() if v}
        )
        largest = sorted(
            (value for via, value in expected.items() if via is not None and value > 0), reverse=True
        )
        assert [expected[via] for via in reasons] == pytest.approx(largest[:2])
    for x, y in graph.edges[:3].tolist():
        grouped = fastlp.explain(graph, x, y, method, grouped=True)
        assert dict(rows(grouped[grouped.contribution != 0])) == pytest.approx(
            {via: value for via, value in by_first_step(graph, x, y, method).items() if value}
        )


def test_reasons_do_not_depend_on_chunks_or_change_the_list(request):
    graph = people(n=100)
    whole = {method: fastlp.recommend(graph, method, 3, reasons=3) for method in ("nrp", "lp_gra", "auto")}
    request.getfixturevalue("many_chunks")
    for method, table in whole.items():
        assert table.equals(fastlp.recommend(graph, method, 3, reasons=3))
        assert table.drop(columns="reasons").equals(fastlp.recommend(graph, method, 3))


def test_a_fusion_of_one_index_has_its_reasons(karate):
    fused, alone = (
        fastlp.predict(karate, method, 20, reasons=3) for method in (fastlp.LPGRA(["nrp"]), "nrp")
    )
    assert fused.reasons.equals(alone.reasons)


def test_shared_attributes_are_reasons():
    table = pd.DataFrame({"town": ["Oslo", "Rome", "Oslo"], "likes": ["x|y", "x", "y|z"]}, list("abc"))
    graph = fastlp.Graph([("a", "b")]).with_attributes(table)
    assert rows(fastlp.predict(graph, "attributes", reasons=10**9)) == [
        ("a", "c", 0.75, ("town=Oslo", "likes=y"))
    ]
    assert rows(fastlp.explain(graph, "a", "c", "attributes")) == [("town=Oslo", 0.5), ("likes=y", 0.25)]


@pytest.mark.parametrize("kind", KINDS)
def test_auto_explains_itself(kind):
    graph = people(kind, 100)
    best = fastlp.predict(graph, "auto", 30, reasons=4)
    for x, y, score, _ in rows(best[:3]):
        table = fastlp.explain(graph, x, y, "auto").set_index("feature")
        assert table.contribution.sum() == pytest.approx(np.log(score / (1 - score)))
        assert table.contribution[:-1].is_monotonic_decreasing
        if kind == "plain":
            assert (
                table.value[["cn", "l3"]].tolist() == fastlp.score(graph, [(x, y)], ["cn", "l3"])[0].tolist()
            )
    towns = [
        (x, reason) for x, _, _, reasons in rows(best) for reason in reasons if str(reason).startswith("town")
    ]
    assert len(towns) > 10
    assert all(reason == f"town=town {x % 10}" for x, reason in towns)


def test_the_reasons_of_auto_are_neighbours_of_the_source():
    graph = fastlp.datasets.load("lesmis")
    table = fastlp.recommend(graph, "auto", 2, reasons=3).explode("reasons").dropna()
    assert len(table) > 150
    assert graph.has_edges(table[["source", "reasons"]].to_numpy()).all()


@pytest.mark.parametrize(
    ("method", "reasons", "message"),
    [("pa", 1, "no reasons"), ("katz", 1, "no reasons"), ("ra", -1, "at least 0")],
)
def test_refusals(karate, method, reasons, message):
    with pytest.raises(ValueError, match=message):
        fastlp.recommend(karate, method, reasons=reasons)
    with pytest.raises(ValueError, match="none to group"):
        fastlp.explain(karate, 0, 33, "lp_gra", grouped=True)


def test_on_the_command_line_reasons_stay_text(run, file):
    edges = file("g.csv", "source,target\na,=1+1\nb,=1+1\na,m\nb,m\nm,c\n")
    table = pd.read_csv(io.StringIO(run("recommend", edges, "--node", "a", "--reasons", 2)[1]))
    assert table.reasons.tolist() == ["'=1+1; m", "m"]
    assert (
        run("explain", "lesmis", "Cosette", "Fantine", "-m", "l3", "--grouped")[1]
        .splitlines()[1]
        .startswith("Tholomyes,")
    )
    assert (
        run("recommend", "karate", "--node", 99, "--unknown", "skip", "--reasons", 1)[1]
        == "source,target,score,reasons\n"
    )
