"""The indexes. Each is a declaration: its node weights, and how its sums combine.

Importing any of them defines them all, so that each can be found by its name.
"""

from fastlp.indexes import (
    attributes,
    bayes,
    community,
    degrees,
    neighbours,
    overlap,
    paths,
    series,
    user,
    walks,
)

__all__ = [
    "attributes",
    "bayes",
    "community",
    "degrees",
    "neighbours",
    "overlap",
    "paths",
    "series",
    "user",
    "walks",
]
