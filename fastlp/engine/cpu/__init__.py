"""The executor that runs plans with Numba's kernels, on this machine's threads or on a Dask cluster's workers."""

from fastlp.engine.cpu.matrix import sparse_scores
from fastlp.engine.cpu.pairs import score_pairs
from fastlp.engine.cpu.per_source import best_per_source
from fastlp.engine.cpu.sweeping import sweep
from fastlp.engine.cpu.top import best_pairs

__all__ = ["best_pairs", "best_per_source", "score_pairs", "sparse_scores", "sweep"]
