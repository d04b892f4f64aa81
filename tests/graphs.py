"""Random graphs on the nodes 0..n-1."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import fastlp


def random_graph(n, m, seed, skew=0.0):
    """`skew` above 0 makes hubs, at scattered positions."""
    rng = np.random.default_rng(seed)
    chance = rng.permutation(np.arange(1.0, n + 1) ** -skew)
    return fastlp.Graph(rng.choice(n, (m, 2), p=chance / chance.sum()), nodes=range(n))


@st.composite
def small_graphs(draw, max_nodes=20):
    n = draw(st.integers(1, max_nodes))
    m = draw(st.integers(0, draw(st.sampled_from([n, 3 * n, n * n]))))
    return random_graph(n, m, draw(st.integers(0, 999)), draw(st.sampled_from([0.0, 1.0])))


KINDS = {
    "plain": {},
    "weighted": {"combine": "sum"},
    "directed": {"directed": True},
    "two-sided": {"bipartite": True},
}


def people(kind="plain", n=200, seed=0, groups=10):
    """Most edges join two people of one town. Their tags say a little about the town, and their ages nothing."""
    rng = np.random.default_rng(seed)
    sources = rng.integers(n, size=3 * n)
    same_town = rng.integers(n // groups, size=len(sources)) * groups + sources % groups
    edges = np.stack(
        [sources, np.where(rng.random(len(sources)) < 0.9, same_town, rng.integers(n, size=3 * n))], 1
    )
    towns = np.arange(n) % groups
    table = pd.DataFrame(
        {
            "town": [f"town {town}" for town in towns],
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.integers(18, 80, n) + 0.5),
            "likes": [[f"t{tag}" for tag in {town, *rng.integers(30, size=2)}] for town in towns],
        }
    )
    weight = rng.integers(1, 4, len(edges)) if kind == "weighted" else None
    is_two_sided = kind == "two-sided"
    graph = fastlp.Graph(edges, (range(n),) * 2 if is_two_sided else range(n), weight=weight, **KINDS[kind])
    return graph.with_attributes((table, table) if is_two_sided else table)


def rows(table):
    return list(table.itertuples(index=False, name=None))
