"""Indexes that weigh each common neighbour by the evidence that it gives."""

from dataclasses import dataclass

import numpy as np

from fastlp.arrays import divide
from fastlp.engine.expression import DegreeTable, Expr, TwoStep
from fastlp.indexes.index import Index, Stats
from fastlp.kernels.counting import sum_class_pairs
from fastlp.kernels.jit import Array


def _log_odds(g: Stats) -> Array:
    """ln s + ln R_z, as one logarithm, so that it is exactly 0 where the two cancel."""
    edges, non_edges = g.num_edges, g.num_pairs - g.num_edges
    if edges == 0 or non_edges == 0:
        edges = non_edges = 1
    closed = g.triangles
    unclosed = g.degree * (g.degree - 1) / 2 - closed
    return np.log(non_edges * (closed + 1) / (edges * (unclosed + 1)))


@dataclass(frozen=True)
class LNBCN(Index, name="lnb_cn"):
    """Local naive Bayes CN: the sum of ln s + ln R_z (Liu, Zhang, Lü and Zhou 2011)."""

    def formula(self, g: Stats) -> Expr:
        return TwoStep(_log_odds(g))


@dataclass(frozen=True)
class LNBAA(Index, name="lnb_aa"):
    """Local naive Bayes AA: the sum of (ln s + ln R_z) / ln k_z (Liu, Zhang, Lü and Zhou 2011)."""

    def formula(self, g: Stats) -> Expr:
        return TwoStep(_log_odds(g) * g.inverse_log_degree)


@dataclass(frozen=True)
class LNBRA(Index, name="lnb_ra"):
    """Local naive Bayes RA: the sum of (ln s + ln R_z) / k_z (Liu, Zhang, Lü and Zhou 2011)."""

    def formula(self, g: Stats) -> Expr:
        return TwoStep(divide(_log_odds(g), g.degree))


@dataclass(frozen=True)
class MI(Index, name="mi"):
    """Mutual information: the sum of J_z + log2 CC_z, minus I(x, y) (Tan, Xia and Zhu 2014).

    I is the surprise of a link given only the two degrees, and J_z its mean over pairs of z's neighbours.
    """

    crosses_sides = True

    def formula(self, g: Stats) -> Expr:
        topology = g.topology
        rarest = 1 / max(g.num_pairs, 1)  # It stands in for a probability of 0.
        surprise = _surprise(topology.classes().degree, g.num_edges, rarest)
        totals = np.empty(g.num_nodes)
        counts, present = np.zeros((2, len(surprise) + 1), np.int64)
        sum_class_pairs(topology.weighted.csr, topology.classes().of, surprise, counts, present, totals)
        mean_surprise = divide(totals, g.degree * (g.degree - 1))
        clustering = np.where(g.clustering > 0, g.clustering, rarest)
        return TwoStep(mean_surprise + np.log2(clustering)) - DegreeTable(surprise)


def _surprise(degrees: Array, edges: int, rarest: float) -> Array:
    """I for each two of the ascending `degrees`, the first of which is 0."""
    table = np.full((len(degrees),) * 2, -np.log2(rarest))
    for larger, k in enumerate(degrees[1:], 1):
        # The product is symmetric, so it can run to the smaller degree. Logarithms keep 1 - product exact.
        taken = np.minimum(k / (edges - np.arange(k)), 1)
        with np.errstate(divide="ignore"):
            log_product = np.log1p(-taken).cumsum()[degrees[1 : larger + 1] - 1]
        table[larger, 1 : larger + 1] = table[1 : larger + 1, larger] = -np.log2(-np.expm1(log_product))
    return table
