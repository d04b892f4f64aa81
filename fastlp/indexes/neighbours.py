"""Sums over the common neighbours z of x and y."""

from dataclasses import dataclass

from fastlp.checks import real_number
from fastlp.engine.expression import Expr, TwoStep
from fastlp.indexes.direction import MotifIndex
from fastlp.indexes.index import Index, Stats

MAX_EXPONENT = 10  # Any degree to such a power, squared, is still a finite double.


@dataclass(frozen=True)
class CN(MotifIndex, name="cn"):
    """Common neighbours: their number (Newman 2001)."""

    takes_weights = True

    def formula(self, g: Stats) -> Expr:
        return self.count(g)


@dataclass(frozen=True)
class AA(MotifIndex, name="aa"):
    """Adamic-Adar: the sum of 1 / ln k_z (Adamic and Adar 2003)."""

    takes_weights = True

    def formula(self, g: Stats) -> Expr:
        # The logarithm of a strength below 1 would flip its sign.
        return self.sum_of(g, g.inverse_log_degree)


@dataclass(frozen=True)
class RA(MotifIndex, name="ra"):
    """Resource allocation: the sum of 1 / k_z (Zhou, Lü and Zhang 2009)."""

    takes_weights = True

    def formula(self, g: Stats) -> Expr:
        return self.sum_of(g, g.strength_power(-1))


@dataclass(frozen=True)
class ADP(Index, name="adp"):
    """Adaptive degree penalisation: the sum of k_z^(-beta C) (Martínez, Berzal and Cubero 2016).

    C is the mean clustering coefficient.
    """

    beta: float = 2.5

    def __post_init__(self) -> None:
        self._set(beta=real_number("beta", self.beta, above=-MAX_EXPONENT, most=MAX_EXPONENT))

    def formula(self, g: Stats) -> Expr:
        return TwoStep(g.degree_power(-self.beta * g.clustering.sum() / max(g.num_nodes, 1)))


@dataclass(frozen=True)
class CCLP(Index, name="cclp"):
    """The sum of the common neighbours' clustering coefficients (Wu, Lin, Wang and Gregory 2016)."""

    def formula(self, g: Stats) -> Expr:
        return TwoStep(g.clustering)
