"""Counting scores in narrow bins, straight from the lanes, where only their order among some levels matters.

All the scores in a bin that has no level in it, or near it, rank alike. So those pairs are only counted, and their
scores need not be exact to the last bit. The pairs in the other bins are left to be scored exactly.
"""

from typing import NamedTuple

import numpy as np

from fastlp.kernels.csr import at
from fastlp.kernels.jit import Array, inline, unsigned
from fastlp.kernels.rounding import SLACK, TINY
from fastlp.kernels.simd import Vector, at_least, bits_of, lowest_bit, splat, store

_HAS_LEVEL = np.iinfo(np.int64).min  # Such a bin's count starts here, and so stays negative.


class ScoreBins(NamedTuple):
    """A positive score's bin is its bits, less their last `shift`, minus `base`. The outer bins have no end."""

    shift: int
    base: int
    lowest: float  # A score in the first bin.
    highest: float  # A score in the last bin.
    counts: Array

    def scores_of(self, bins: Array) -> Array:
        """A score in each of these bins."""
        return ((bins + self.base) << self.shift).view(float)


def bins_around(levels: Array) -> ScoreBins:
    """About 16 bins for each of some ascending levels, all of which are positive and far from overflow."""
    below, above = (levels * (1 - SLACK)).view(np.int64), (levels * (1 + SLACK)).view(np.int64)
    spread = int(above[-1] - below[0])
    # Even the narrowest bins are wider than the slack, so that a level marks at most two.
    shift = min(max(spread.bit_length() - min(len(levels).bit_length() + 4, 19), 24), 52)
    base = (int(below[0]) >> shift) - 1
    counts = np.zeros((int(above[-1]) >> shift) - base + 2, np.int64)
    counts[(below >> shift) - base] = counts[(above >> shift) - base] = _HAS_LEVEL
    lowest, highest = (np.array([base, base + len(counts) - 1]) << shift).view(float).tolist()
    return ScoreBins(shift, base, lowest, highest, counts)


@inline
def count_in_bins(bins: ScoreBins, scores: Vector, lanes: int, room: Array) -> int:
    """Count the positive scores in `lanes`. Returns the lanes whose bins have a level. `room` holds one vector."""
    lanes &= at_least(scores, splat(TINY))
    store(room, 0, min(max(scores, splat(bins.lowest)), splat(bins.highest)))
    left = 0
    while lanes:
        own = unsigned((bits_of(at(room, lowest_bit(lanes))) >> bins.shift) - bins.base)
        bins.counts[own] = count = bins.counts[own] + 1
        left |= lanes & -lanes & (count >> 63)
        lanes &= lanes - 1
    return left
