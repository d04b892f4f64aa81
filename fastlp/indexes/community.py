"""Indexes that reward links among the common neighbours; g_z is z's number of those."""

from dataclasses import dataclass

from fastlp.engine.expression import Community, Expr
from fastlp.indexes.index import Index, Stats


@dataclass(frozen=True)
class CAR(Index, name="car"):
    """CN times the number of links among the common neighbours (Cannistraci, Alanis-Lobato, Ravasi 2013)."""

    def formula(self, g: Stats) -> Expr:
        return g.common_neighbours * Community(g.degree_power(0)) * 0.5


@dataclass(frozen=True)
class CRA(Index, name="cra"):
    """The sum of g_z / k_z (Cannistraci, Alanis-Lobato and Ravasi 2013)."""

    def formula(self, g: Stats) -> Expr:
        return Community(g.degree_power(-1))
