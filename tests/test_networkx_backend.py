import copy
import itertools
import os
import pickle
import pickletools
import subprocess
import sys

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastlp.integrations.networkx import CLUSTERING, PREDICTORS, backend, structure

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions")
NODE = st.sampled_from([0, 1, 2, 3, "a", "b", (0, 1), 2.5])


@st.composite
def graphs(draw):
    graph = nx.Graph(draw(st.lists(st.tuples(NODE, NODE), max_size=25)))
    graph.add_nodes_from(draw(st.lists(NODE, max_size=2)))
    lacking = draw(st.lists(NODE, max_size=1))
    for node in graph:
        if node not in lacking:
            graph.nodes[node]["community"] = draw(st.sampled_from([0, "x"]))
    return graph


def outcome(name, graph, backend, **options):
    """What a call gives, then whether it raised at once or only on the way, and what."""
    found = []
    try:
        result = getattr(nx, name)(graph, backend=backend, **options)
        found.append("returned")
        for item in (
            result if name in PREDICTORS else result.items() if isinstance(result, dict) else [(result,)]
        ):
            assert type(item[-1]) in (int, float)
            found += item
    except (nx.NetworkXException, ZeroDivisionError, AttributeError) as error:
        found += [type(error), str(error)]
    return found


def assert_same(name, graph, **options):
    theirs = outcome(name, graph, "networkx", **options)
    assert outcome(name, graph, "fastlp", **options) == [
        pytest.approx(x) if isinstance(x, float) else x for x in theirs
    ]


@settings(max_examples=150)
@given(graphs(), st.none() | st.lists(st.tuples(NODE, NODE), max_size=6), st.sampled_from([1, 0.3]))
def test_predictions_match_networkx(graph, ebunch, alpha):
    for name in PREDICTORS:
        assert_same(
            name, graph, ebunch=ebunch, **({"alpha": alpha} if name == "common_neighbor_centrality" else {})
        )


@settings(max_examples=100)
@given(graphs(), st.none() | NODE | st.lists(NODE, max_size=4), st.booleans())
def test_clustering_matches_networkx(graph, nodes, count_zeros):
    assert_same("transitivity", graph)
    assert_same("triangles", graph, nodes=nodes)
    assert_same("clustering", graph, nodes=nodes)
    assert_same("average_clustering", graph, nodes=nodes, count_zeros=count_zeros)


def test_changes_give_fresh_answers_from_one_conversion_each(monkeypatch):
    conversions, convert = [], structure.Structure
    monkeypatch.setattr(structure, "Structure", lambda graph: conversions.append(1) or convert(graph))
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, nx.get_node_attributes(graph, "club"), "community")
    view = graph.subgraph(range(20))
    for change in [
        lambda: None,
        lambda: graph.nodes[2].update(community="Officer"),
        lambda: graph.add_edge(5, 7),
    ]:
        change()
        for name in [*PREDICTORS, *CLUSTERING]:
            assert_same(name, graph)
    assert len(conversions) == 2
    for _ in range(2):
        assert_same("jaccard_coefficient", view)
        graph.remove_edges_from(list(graph.edges(0)))


def test_a_converted_graph_can_still_be_copied():
    graph = nx.karate_club_graph()
    assert_same("resource_allocation_index", graph)
    twin = copy.deepcopy(graph)
    assert_same("resource_allocation_index", twin)


def test_streams_and_generators():
    graph = nx.path_graph(200_000)
    assert len(list(itertools.islice(nx.jaccard_coefficient(graph, backend="fastlp"), 5))) == 5
    assert list(nx.jaccard_coefficient(graph, iter([(0, 2)]), backend="fastlp")) == [(0, 2, 0.5)]


def test_declines():
    large = nx.gnm_random_graph(2000, 20_000, seed=0)
    for graph, options in [(nx.DiGraph(large), {}), (large, {"weight": "w"})]:
        with pytest.raises(NotImplementedError):
            nx.clustering(graph, backend="fastlp", **options)
    assert backend.should_run("jaccard_coefficient", (large, [(0, 1)]), {}) is not True
    assert backend.should_run("triangles", (large, 0), {}) is not True
    assert backend.should_run("jaccard_coefficient", (large,), {}) is True


def python(*arguments, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True, cwd=cwd
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_priority_reaches_an_unchanged_program_and_importing_is_light():
    code = """
import sys, networkx as nx
print("numba" in sys.modules)
graph = nx.gnm_random_graph(2000, 20000, seed=0)
nx.transitivity(graph)
print("fastlp" in graph.__networkx_cache__)"""
    assert python("-c", code, NETWORKX_BACKEND_PRIORITY="fastlp").split() == ["False", "True"]


def test_networkxs_own_tests_pass_and_arrive(tmp_path):
    (tmp_path / "counting.py").write_text("""
from fastlp.integrations.networkx import backend
arrived, find = set(), backend.__getattr__
def counted(name):
    function = find(name)
    call = lambda *args, **kwargs: (arrived.add(name), function(*args, **kwargs))[1]
    call.__wrapped__ = function
    return call
backend.__getattr__ = counted
def pytest_terminal_summary(terminalreporter):
    terminalreporter.line("arrived: " + " ".join(sorted(arrived)))
""")
    modules = [f"networkx.algorithms.tests.test_{name}" for name in ("link_prediction", "cluster")]
    output = python(
        "-m",
        "pytest",
        "-p",
        "counting",
        "-rx",
        "--pyargs",
        *modules,
        cwd=tmp_path,
        NETWORKX_TEST_BACKEND="fastlp",
    )
    assert "arrived: " + " ".join(sorted([*PREDICTORS, *CLUSTERING])) in output
    assert not [
        line for line in output.splitlines() if line.startswith("XFAIL") and "link_prediction" in line
    ]


@pytest.mark.filterwarnings("ignore:Note. conversions")
def test_a_change_that_fails_partway_is_seen():
    graph = nx.path_graph(4)
    assert nx.triangles(graph, 0, backend="fastlp") == 0
    with pytest.raises(nx.NetworkXError):
        graph.add_edges_from([(0, 2), (1,)])
    assert nx.triangles(graph, 0, backend="fastlp") == 1


@pytest.mark.filterwarnings("ignore:Note. conversions")
def test_a_used_graph_unpickles_without_fastlp():
    graph = nx.karate_club_graph()
    expected = nx.clustering(graph, backend="fastlp")
    stored = pickle.dumps(graph)
    modules = [
        argument for _, argument, _ in pickletools.genops(stored) if str(argument).startswith("fastlp.")
    ]
    assert modules == []
    for again in (pickle.loads(stored), copy.deepcopy(graph)):
        assert nx.clustering(again, backend="fastlp") == expected
