"""The Jaccard family: the number of common neighbours, CN, relative to the two degrees."""

from dataclasses import dataclass

from fastlp.engine.expression import Expr, maximum, minimum
from fastlp.indexes.direction import MotifIndex
from fastlp.indexes.index import Stats


@dataclass(frozen=True)
class Jaccard(MotifIndex, name="jaccard"):
    """CN / (k_x + k_y - CN) (Jaccard 1901)."""

    def formula(self, g: Stats) -> Expr:
        k_x, k_y = self.set_sizes(g)
        return self.count(g) / (k_x + k_y - self.count(g))


@dataclass(frozen=True)
class Salton(MotifIndex, name="salton"):
    """Cosine similarity: CN / sqrt(k_x k_y) (Salton and McGill 1983)."""

    def formula(self, g: Stats) -> Expr:
        k_x, k_y = self.set_sizes(g)
        return self.count(g) / (k_x * k_y) ** 0.5


@dataclass(frozen=True)
class Sorensen(MotifIndex, name="sorensen"):
    """2 CN / (k_x + k_y) (Sørensen 1948)."""

    def formula(self, g: Stats) -> Expr:
        k_x, k_y = self.set_sizes(g)
        return 2 * self.count(g) / (k_x + k_y)


@dataclass(frozen=True)
class HPI(MotifIndex, name="hpi"):
    """Hub promoted: CN / min(k_x, k_y) (Ravasz et al. 2002)."""

    def formula(self, g: Stats) -> Expr:
        return self.count(g) / minimum(*self.set_sizes(g))


@dataclass(frozen=True)
class HDI(MotifIndex, name="hdi"):
    """Hub depressed: CN / max(k_x, k_y) (Zhou, Lü and Zhang 2009)."""

    def formula(self, g: Stats) -> Expr:
        return self.count(g) / maximum(*self.set_sizes(g))


@dataclass(frozen=True)
class LHN(MotifIndex, name="lhn"):
    """CN / (k_x k_y) (Leicht, Holme and Newman 2006)."""

    def formula(self, g: Stats) -> Expr:
        k_x, k_y = self.set_sizes(g)
        return self.count(g) / (k_x * k_y)
