"""Public benchmarks with fixed splits, and generated graphs with attributes."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import fastlp


def _path(name):
    path = Path(os.environ.get("FASTLP_TEST_DATA", "")) / "benchmarks" / name
    if not path.exists():
        pytest.skip(f"FASTLP_TEST_DATA does not hold benchmarks/{name}")
    return path


def fixed_split(name, number=None):
    """The training graph, with its attributes if it has any, and the split's arrays. Only cora-ml has several."""
    arrays = {
        key: each if number is None else each[number]
        for key, each in np.load(_path(f"{name}.split.npz")).items()
    }
    if name in ("pubmed", "ddi"):
        return fastlp.Graph(arrays["train"], range(max(each.max() for each in arrays.values()) + 1)), arrays
    words = scipy.sparse.load_npz(_path(f"{name}.attributes.npz"))
    graph = fastlp.Graph(arrays["train"], range(words.shape[0]), directed=number is not None)
    return graph.with_attributes(words), arrays


def planted(num_nodes, num_words=1000, seed=0):
    """Groups of 100 nodes that mostly link inside their group, and take half of their 20 words from its 30."""
    rng = np.random.default_rng(seed)
    sources = rng.integers(num_nodes, size=5 * num_nodes)
    inside = sources // 100 * 100 + rng.integers(100, size=len(sources))
    targets = np.where(rng.random(len(sources)) < 0.8, inside, rng.integers(num_nodes, size=len(sources)))
    of_groups = rng.integers(num_words, size=(num_nodes // 100, 30))
    own = of_groups[np.arange(num_nodes)[:, None] // 100, rng.integers(30, size=(num_nodes, 10))]
    words = np.hstack([own, rng.integers(num_words, size=(num_nodes, 10))])
    cells = np.ones(words.size), (np.arange(num_nodes).repeat(20), words.ravel())
    graph = fastlp.Graph(np.stack([sources, targets], axis=1), range(num_nodes))
    return graph.with_attributes(scipy.sparse.csr_array(cells, (num_nodes, num_words)))
