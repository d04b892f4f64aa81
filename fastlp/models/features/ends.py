"""Features that describe each end of a pair by itself."""

from collections.abc import Mapping

import numpy as np

from fastlp.engine.expression import Expr, ends, maximum, minimum, swapped
from fastlp.graph import Graph
from fastlp.kernels.jit import Array


def of_source_and_target(statistics: Mapping[str, Array]) -> dict[str, Expr]:
    features = {}
    for name, values in statistics.items():
        features[f"source's {name}"], features[f"target's {name}"] = ends(values)
    return features


def of_larger_and_smaller(statistics: Mapping[str, Array]) -> dict[str, Expr]:
    """One end is the smaller by all its statistics in turn, so that each feature speaks of the same node."""
    order = np.lexsort(list(statistics.values())[::-1])
    rank = np.empty(len(order))
    rank[order] = np.arange(1.0, len(order) + 1)
    rank_x, rank_y = ends(rank)
    x_is_larger = (rank_x - rank_y + 0.5).clip(0, 1)  # It is a half for a node paired with itself.
    y_is_larger = swapped(x_is_larger)
    features = {}
    for name, values in statistics.items():
        of_x, of_y = ends(values)
        features[f"larger end's {name}"] = of_x * x_is_larger + of_y * y_is_larger
        features[f"smaller end's {name}"] = of_y * x_is_larger + of_x * y_is_larger
    return features


def both_ways(graph: Graph, name: str, of_source: Expr, of_target: Expr) -> dict[str, Expr]:
    """Two features from a value that each end has. Where the ends have no roles, the higher and the lower."""
    if graph.topology.space.is_mirrored:
        return {
            f"higher {name}": maximum(of_source, of_target),
            f"lower {name}": minimum(of_source, of_target),
        }
    return {f"source's {name}": of_source, f"target's {name}": of_target}


def ends_by_position(graph: Graph, values: Array) -> tuple[Expr, Expr]:
    """As `ends`, for a value at each position and then one for unknown nodes."""
    return ends(np.append(values[graph.topology.position], values[-1]))
