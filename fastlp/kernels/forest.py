"""The sum of many small decision trees, for many pairs at once.

Why it is fast: no pair walks down a tree. Each split is tested on a whole tile of pairs, with no branch, so the
tests run in vectors. A pair that goes right at a split loses the leaves on that split's left.
Why it is correct: every leaf to the left of the pair's own is lost at the split where their paths part, and its own
leaf is never lost. So its leaf is the first that remains (Lucchese et al. 2015, QuickScorer).
"""

from typing import NamedTuple

from fastlp.kernels.csr import span
from fastlp.kernels.jit import Array, kernel, unsigned
from fastlp.kernels.simd import lowest_bit

MAX_LEAVES = 63
TILE = 128


class Splits(NamedTuple):
    """Tree t has the splits [starts[t], starts[t + 1]). It has one more leaf, and those begin at starts[t] + t."""

    starts: Array
    feature: Array
    threshold: Array  # A greater value goes right.
    kept_leaves: Array  # A bit for each leaf of the tree, which is 0 for those on the split's left.


@kernel
def sum_leaves(
    splits: Splits, leaves: Array, features: Array, tile: Array, remaining: Array, out: Array
) -> None:
    """Add to ``out[p]`` the row of `leaves` that pair p reaches in each tree.

    `features` is (F, P), `leaves` is (L, C) and `out` is (P, C). `tile` is (F, TILE) and `remaining` TILE integers.
    """
    for first in range(0, len(out), TILE):
        size = min(TILE, len(out) - first)
        for feature in range(len(features)):
            for p in span(0, size):
                tile[feature, p] = features[feature, unsigned(first) + p]
        for tree in range(len(splits.starts) - 1):
            for p in span(0, size):
                remaining[p] = -1
            for split in span(splits.starts[tree], splits.starts[tree + 1]):
                values, threshold, kept = (
                    tile[splits.feature[split]],
                    splits.threshold[split],
                    splits.kept_leaves[split],
                )
                for p in span(0, size):
                    remaining[p] &= kept if values[p] > threshold else -1
            own_leaves = leaves[splits.starts[tree] + tree :]
            for column in span(0, leaves.shape[1]):
                for p in span(0, size):
                    out[unsigned(first) + p, column] += own_leaves[unsigned(lowest_bit(remaining[p])), column]
