"""Rivals for `score` that do not install everywhere. Each returns its time and its scores, or None if it is missing.

Each is given its graph for free. ensmallen takes the pairs as a second graph, and scores them in sorted order.
Building that graph is free too, but putting the scores back in the order given is timed.
"""

import importlib.util
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import THREADS, best_time

os.environ["RAYON_NUM_THREADS"] = str(THREADS)


def ensmallen_score_ra(g, pairs):
    if importlib.util.find_spec("ensmallen") is None:
        return None
    keys = np.unique(pairs[:, 0] << 32 | pairs[:, 1])
    graph = _ensmallen_graph(g.edges, g.n, directed=False)
    asked = _ensmallen_graph(np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1), g.n, directed=True)

    def job():
        places = np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_inverse=True)[1]
        return graph.get_resource_allocation_index_scores(asked)[places]

    return best_time(job)


def _ensmallen_graph(edges, n, directed):
    import ensmallen

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.tsv")
        pd.DataFrame(edges).to_csv(path, sep="\t", header=False, index=False)
        return ensmallen.Graph.from_csv(
            directed=directed,
            edge_path=str(path),
            edge_list_separator="\t",
            edge_list_header=False,
            sources_column_number=0,
            destinations_column_number=1,
            edge_list_numeric_node_ids=True,
            number_of_nodes=n,
            verbose=False,
        )


def graph_tool_score_ra(g, pairs):
    python = os.environ.get("FASTLP_GRAPH_TOOL_PYTHON")
    if python is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "edges.npy"), g.edges)
        np.save(Path(folder, "pairs.npy"), pairs)
        script = Path(__file__).with_name("graph_tool_rival.py")
        seconds = subprocess.check_output([python, script, folder, str(g.n), str(THREADS)], text=True)
        return float(seconds), np.load(Path(folder, "scores.npy"))
