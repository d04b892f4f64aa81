"""The methods that learn from a graph. Importing any of them defines them all, and the indexes that they use."""

import fastlp.indexes  # noqa: F401
from fastlp.models import auto, logistic, lp_gra

__all__ = ["auto", "logistic", "lp_gra"]
