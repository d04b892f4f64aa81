"""The nodes and attributes behind a score, and each one's share of it. `reasons` ranks them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from fastlp.arrays import divide
from fastlp.engine.calls import score_pairs
from fastlp.engine.expression import Community, ThreeStep, TwoStep
from fastlp.engine.planning.formula import Formula, check_for_pairs
from fastlp.engine.planning.pathless import Pathless
from fastlp.engine.products import Product
from fastlp.graph.topology import Topology
from fastlp.kernels.first_steps import COMMUNITY, THREE_STEPS, TWO_STEPS, Paths, first_step_shares
from fastlp.kernels.jit import Array
from fastlp.runner import Runner


class Shares(NamedTuple):
    """Each entry gives a value to one reason of one pair. Entries for the same pair and reason add up.

    A reason is a node's position, or else ``~i`` for ``names[i]``.
    """

    pairs: Array  # Their numbers.
    reasons: Array
    values: Array
    names: Sequence[str] = ()

    @classmethod
    def added(cls, parts: Sequence[Shares]) -> Shares:
        names: list[str] = []
        reasons = []
        for part in parts:
            reasons.append(np.where(part.reasons < 0, part.reasons - len(names), part.reasons))
            names += part.names
        pairs, values = (
            np.concatenate([part.pairs for part in parts]),
            np.concatenate([part.values for part in parts]),
        )
        return cls(pairs, np.concatenate(reasons), values, names)

    def times(self, factors: Array) -> Shares:
        """With a factor for each pair."""
        return self._replace(values=self.values * factors[self.pairs])

    def summing_to(self, totals: Array) -> Shares:
        """The positive values, scaled to add up to a total for each pair."""
        positive = self._replace(values=np.maximum(self.values, 0))
        return positive.times(divide(totals, np.bincount(self.pairs, positive.values, len(totals))))

    def by_reason(self, labels: Array, num_pairs: int) -> tuple[csr_array, Callable[[Array], Array]]:
        """A matrix with a row for each pair and a column for each reason, and a function that names its columns."""
        n = len(labels)
        codes, names = pd.factorize(np.array(self.names, object), sort=True)
        columns = self.reasons.copy()
        columns[columns < 0] = n + codes[~columns[columns < 0]]

        def words(columns: Array) -> Array:
            found = np.empty(columns.shape, object)
            found[columns < n] = labels[columns[columns < n]]
            found[columns >= n] = names[columns[columns >= n] - n]
            return found

        return csr_array((self.values, (self.pairs, columns)), (num_pairs, n + len(names))), words


class Evidence(Protocol):
    def shares(self, topology: Topology, pairs: Array) -> Shares:
        """For (P, 2) ids."""


def _pair_numbers(starts: Array) -> Array:
    return np.arange(len(starts) - 1).repeat(np.diff(starts))


@dataclass(frozen=True, eq=False)
class FirstSteps:
    """Each path of a sum counts for its first inner node, which is a neighbour of the source."""

    total: TwoStep | Community | ThreeStep

    def shares(self, topology: Topology, pairs: Array) -> Shares:
        steps = self.total.steps
        first, middle = (topology.adjacency(step) for step in steps[:2])
        middle_back, last_back = (topology.adjacency(step.reversed) for step in (steps[1], steps[-1]))
        kind = {TwoStep: TWO_STEPS, Community: COMMUNITY, ThreeStep: THREE_STEPS}[type(self.total)]
        paths = Paths(
            kind,
            first.csr,
            middle.csr,
            middle_back.csr,
            last_back.csr,
            *self.total.inner_weights,
            topology.count_walks(steps[:2]),
            topology.count_walks([steps[-1].reversed, steps[1].reversed]),
        )
        xs, ys = pairs.T.copy()
        room = int(first.row_length[xs].sum())
        starts, nodes, values = np.zeros(len(xs) + 1, np.int64), np.empty(room, np.uint32), np.empty(room)
        first_step_shares(paths, xs, ys, np.zeros((2, topology.num_nodes + 1)), starts, nodes, values)
        filled = slice(starts[-1])
        return Shares(
            _pair_numbers(starts), topology.position[nodes[filled]].astype(np.int64), values[filled]
        )


@dataclass(frozen=True, eq=False)
class SharedSlots:
    """Each term of a dot product counts for its slot. Without `names`, the slots are the nodes."""

    product: Product
    names: Sequence[str] = ()

    def shares(self, topology: Topology, pairs: Array) -> Shares:
        xs, ys = topology.position[pairs].T
        terms = self.product.left[xs] * self.product.right[ys]
        if not self.names:
            return Shares(_pair_numbers(terms.indptr), terms.indices.astype(np.int64), terms.data)
        used, places = np.unique(terms.indices, return_inverse=True)
        return Shares(
            _pair_numbers(terms.indptr), ~places, terms.data, [self.names[slot] for slot in used.tolist()]
        )


@dataclass(frozen=True)
class Named:
    """One reason takes all of the credit."""

    name: str

    def shares(self, topology: Topology, pairs: Array) -> Shares:
        return Shares(np.arange(len(pairs)), np.full(len(pairs), ~0), np.ones(len(pairs)), [self.name])


def short_sums(formula: Formula) -> list[TwoStep | Community | ThreeStep]:
    """The sums of a formula's terms, if it adds up paths of two or three steps. Otherwise the list is empty."""
    sums = [total for total, _ in formula.terms if isinstance(total, TwoStep | Community | ThreeStep)]
    return sums if len(sums) == len(formula.terms) and formula.pathless != Pathless.ANYTHING else []


def path_shares(topology: Topology, formula: Formula, pairs: Array, runner: Runner) -> Shares | None:
    """What the paths through each of the source's neighbours add to a score, or None if it is no sum of paths."""
    if not (sums := short_sums(formula)):
        return None
    factors = score_pairs(
        topology, check_for_pairs(topology, [factor for _, factor in formula.terms]), pairs, runner
    )
    return Shares.added(
        [
            FirstSteps(total).shares(topology, pairs).times(own)
            for total, own in zip(sums, factors.T, strict=True)
        ]
    )
