"""Time graph-tool's RA on given pairs. It installs only from conda-forge, so another Python runs this file.

Arguments: a folder that holds edges.npy and pairs.npy, the number of nodes, and the number of threads.
It writes scores.npy there, and prints the least time of three calls.
"""

import sys
import time
from pathlib import Path

import numpy as np


def main(folder, nodes, threads):
    import graph_tool  # Not at the top: pytest imports every file in this folder.
    from graph_tool.topology import vertex_similarity

    graph_tool.openmp_set_num_threads(threads)
    graph = graph_tool.Graph(directed=False)
    graph.add_vertex(nodes)
    graph.add_edge_list(np.load(folder / "edges.npy"))
    pairs = np.load(folder / "pairs.npy")
    times = []
    for _ in range(3):
        start = time.perf_counter()
        scores = vertex_similarity(graph, "resource-allocation", vertex_pairs=pairs)
        times.append(time.perf_counter() - start)
    np.save(folder / "scores.npy", scores)
    print(min(times))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
