"""Reading a large edge list, against the bare parser plus building the Graph."""

import pandas as pd
import pytest

import fastlp
from benchmarks import graphs
from benchmarks.timing import best_time


@pytest.mark.parametrize("labels", ["integers", "strings"])
def test_reading_ten_million_edges(race, tmp_path, labels):
    path, prefix = tmp_path / "edges.csv", "user" if labels == "strings" else ""
    with path.open("w") as file:
        file.write("source,target\n")
        for part in graphs.rmat_edges(10_000_000).reshape(100, -1, 2):
            file.writelines(f"{prefix}{u},{prefix}{v}\n" for u, v in part.tolist())
    ours = race.ours(lambda: fastlp.read_graph(path))
    seconds, theirs = best_time(lambda: fastlp.Graph(pd.read_csv(path)))
    assert (ours.nodes == theirs.nodes).all()
    assert ours.num_edges == theirs.num_edges
    race.at_most(
        race.seconds / seconds, {"integers": 1.2, "strings": 0.6}[labels], "× pandas.read_csv plus Graph"
    )
