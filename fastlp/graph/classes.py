"""Degree classes. A class is all the nodes of one degree, and there are at most about 2 sqrt(M) classes."""

import numpy as np

from fastlp.kernels.jit import Array


class DegreeClasses:
    def __init__(self, degrees: Array) -> None:
        """`degrees` has an integer for each id, and a 0 for the unknown node."""
        self.degree = np.flatnonzero(np.bincount(degrees))  # Of each class, ascending. The first is always 0.
        class_of_degree = np.zeros(self.degree[-1] + 1, np.uint32)
        class_of_degree[self.degree] = np.arange(len(self.degree))
        self.of = class_of_degree[degrees]  # The class of each node, and of the unknown node.
        # One node of each class. If no node has degree 0, the unknown node stands for that.
        self.member = np.full(len(self.degree), len(degrees) - 1, np.uint32)
        self.member[self.of[:-1]] = np.arange(len(degrees) - 1)

    def __len__(self) -> int:
        return len(self.degree)

    def sizes(self, nodes: Array) -> Array:
        """How many of `nodes`, which are ids or a mask, are in each class."""
        return np.bincount(self.of[:-1][nodes], minlength=len(self))

    def determine(self, values: Array) -> bool:
        """Whether all the nodes of a class have the same one of these values."""
        return np.array_equal(values[self.member[self.of[:-1]]], values[: len(self.of) - 1])
