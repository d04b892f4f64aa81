"""The Graph: users' labels over a topology that is laid out for the kernels."""

from fastlp.graph.graph import Graph

__all__ = ["Graph"]
