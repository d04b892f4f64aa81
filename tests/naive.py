"""Slow, obvious definitions, written from the formulas with sets and dense matrices."""

import itertools
import math
from fractions import Fraction

import numpy as np


def rounded(value):
    return float(f"{value:.11e}")


def div(a, b):
    return a / b if b else 0.0


def power(k, exponent):
    return float(k) ** exponent if k else 0.0


class Naive:
    """A graph on the nodes 0..n-1."""

    def __init__(self, n, edges):
        self.n = n
        self.edges = sorted({(min(u, v), max(u, v)) for u, v in edges if u != v})
        self.near = [set() for _ in range(n)]
        for u, v in self.edges:
            self.near[u].add(v)
            self.near[v].add(u)
        self.m, self.u = len(self.edges), n * (n - 1) // 2
        self.k = [len(near) for near in self.near]
        self.t = [sum(len(near & self.near[v]) for v in near) // 2 for near in self.near]
        self.cc = [div(2 * t, k * (k - 1)) for t, k in zip(self.t, self.k, strict=True)]
        self._memo = {}

    @classmethod
    def of(cls, graph):
        position = {label: i for i, label in enumerate(graph.nodes.tolist())}
        return cls(graph.num_nodes, [(position[u], position[v]) for u, v in graph.edges.tolist()])

    def memo(self, key, make):
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]

    def pairs(self):
        return list(itertools.combinations(range(self.n), 2))

    def non_edges(self):
        return [(x, y) for x, y in self.pairs() if y not in self.near[x]]

    def adjacency(self):
        a = np.zeros((self.n, self.n))
        for u, v in self.edges:
            a[u, v] = a[v, u] = 1
        return a

    def common(self, x, y):
        return self.near[x] & self.near[y]

    def paths(self, x, y):
        return [(u, v) for u in self.near[x] - {y} for v in (self.near[u] & self.near[y]) - {x}]

    def walk(self, x, y, t):
        def chances():
            return np.linalg.matrix_power(self.adjacency() / np.maximum(self.k, 1)[:, None], t)

        p = self.memo(("walk", t), chances)
        return div(self.k[x] * p[x, y] + self.k[y] * p[y, x], 2 * self.m)

    def log_odds(self, z):
        s = Fraction(self.u, self.m) - 1 if 0 < self.m < self.u else 1
        return math.log(s * Fraction(self.t[z] + 1, self.k[z] * (self.k[z] - 1) // 2 - self.t[z] + 1))

    def surprise(self, x, y):
        def of_degrees():
            if kx == 0 or ky == 0:
                return math.log2(max(self.u, 1))
            if kx + ky > self.m:
                return 0.0
            product = math.prod(Fraction(self.m - kx - i + 1, self.m - i + 1) for i in range(1, ky + 1))
            return -math.log2(1 - product)

        kx, ky = self.k[x], self.k[y]
        return self.memo(("surprise", kx, ky), of_degrees)

    def evidence(self, z):
        def of_node():
            surprises = [self.surprise(u, v) for u, v in itertools.combinations(self.near[z], 2)]
            return div(math.fsum(surprises), len(surprises)) + math.log2(self.cc[z] or 1 / self.u)

        return self.memo(("evidence", z), of_node)

    def score(self, method, x, y):
        name, _, setting = method.partition(":")
        parameters = [float(setting.partition("=")[2])] if setting else []
        return rounded(INDEXES[name](self, x, y, *parameters))

    def scores(self, method, pairs):
        return np.array([self.score(method, x, y) for x, y in pairs], float)


def over_common(term):
    return lambda g, x, y: math.fsum(term(g, z) for z in g.common(x, y))


def over_paths(g, x, y, exponent):
    return math.fsum((g.k[u] * g.k[v]) ** exponent for u, v in g.paths(x, y))


def cn(g, x, y):
    return len(g.common(x, y))


def inside(g, x, y, z):
    return len(g.near[z] & g.common(x, y))


def nrp(g, x, y, beta=0.5):
    influence = div(power(g.k[x], beta - 1) + power(g.k[y], beta - 1), 2 * g.m)
    return influence * (INDEXES["ra"](g, x, y) + over_paths(g, x, y, -1))


INDEXES = {
    "cn": cn,
    "aa": over_common(lambda g, z: div(1, math.log(g.k[z]))),
    "ra": over_common(lambda g, z: 1 / g.k[z]),
    "pa": lambda g, x, y: g.k[x] * g.k[y],
    "dd": lambda g, x, y: abs(g.k[x] - g.k[y]),
    "jaccard": lambda g, x, y: div(cn(g, x, y), len(g.near[x] | g.near[y])),
    "salton": lambda g, x, y: div(cn(g, x, y), math.sqrt(g.k[x] * g.k[y])),
    "sorensen": lambda g, x, y: div(cn(g, x, y), (g.k[x] + g.k[y]) / 2),
    "hpi": lambda g, x, y: div(cn(g, x, y), min(g.k[x], g.k[y])),
    "hdi": lambda g, x, y: div(cn(g, x, y), max(g.k[x], g.k[y])),
    "lhn": lambda g, x, y: div(cn(g, x, y), g.k[x] * g.k[y]),
    "adp": lambda g, x, y, beta=2.5: math.fsum(g.k[z] ** (-beta * sum(g.cc) / g.n) for z in g.common(x, y)),
    "cclp": over_common(lambda g, z: g.cc[z]),
    "lnb_cn": over_common(lambda g, z: g.log_odds(z)),
    "lnb_aa": over_common(lambda g, z: div(g.log_odds(z), math.log(g.k[z]))),
    "lnb_ra": over_common(lambda g, z: g.log_odds(z) / g.k[z]),
    "car": lambda g, x, y: cn(g, x, y) * sum(inside(g, x, y, z) / 2 for z in g.common(x, y)),
    "cra": lambda g, x, y: math.fsum(inside(g, x, y, z) / g.k[z] for z in g.common(x, y)),
    "lp": lambda g, x, y, epsilon=0.001: cn(g, x, y) + epsilon * len(g.paths(x, y)),
    "blp": lambda g, x, y: div(cn(g, x, y), g.n - 2) + div(len(g.paths(x, y)), 2 * (g.n - 2) * (g.n - 3)),
    "l3": lambda g, x, y: over_paths(g, x, y, -0.5),
    "nrp": nrp,
    "lrw": lambda g, x, y, steps=3: g.walk(x, y, int(steps)),
    "srw": lambda g, x, y, steps=3: sum(g.walk(x, y, t) for t in range(1, int(steps) + 1)),
    "mi": lambda g, x, y: math.fsum(g.evidence(z) for z in g.common(x, y)) - g.surprise(x, y),
}

VARIANTS = ["adp:beta=-1", "lp:epsilon=-0.3", "lp:epsilon=2", "nrp:beta=1.5", "nrp:beta=-1"]
VARIANTS += [f"{walk}:steps={steps}" for walk in ("lrw", "srw") for steps in (1, 2, 4, 5)]
ALL = [*INDEXES, *VARIANTS]
EVERY_PAIR_IS_A_CANDIDATE = ("pa", "dd", "mi")


def gra(matrix, weights, rho=0.5, rows=None):
    """The grades of the matrix's own rows, or of further `rows` under the matrix's constants."""
    rows = matrix if rows is None else rows
    if len(matrix) == 0:
        return np.full(len(rows), 0.5)
    norms = np.sqrt((matrix**2).sum(axis=0))
    scale = np.array([div(w, norm) for w, norm in zip(weights, norms, strict=True)])
    z = matrix * scale
    grades = []
    for ideal in (z.max(axis=0), z.min(axis=0)):
        d = abs(z - ideal)
        if d.max() == 0:
            return np.full(len(rows), 0.5)
        own = abs(np.clip(rows * scale, z.min(axis=0), z.max(axis=0)) - ideal)
        grades.append(((d.min() + rho * d.max()) / (own + rho * d.max())).mean(axis=1))
    return grades[0] / (grades[0] + grades[1])


def pnr_weights(edge_scores, non_edge_scores, drawn, bin_size):
    """Columns are indexes; `drawn` are rows of `edge_scores`."""
    weights = []
    for edges, others in zip(edge_scores.T, non_edge_scores.T, strict=True):
        bin_of = {score: i // bin_size for i, score in enumerate(sorted({*edges, *others}))}
        edge_bins, other_bins = [bin_of[s] for s in edges], [bin_of[s] for s in others]
        weights.append(
            sum(edge_bins.count(edge_bins[e]) / max(other_bins.count(edge_bins[e]), 1) for e in drawn)
        )
    return np.array(weights) / sum(weights)


def best(scored, count):
    """The best of (source, target, score) rows, ties by position."""
    return sorted(scored, key=lambda row: (-row[2], row[0], row[1]))[:count]


def auc(pos, neg):
    pos, neg = np.asarray(pos)[:, None], np.asarray(neg)
    return ((pos > neg) + (pos == neg) / 2).mean()


def precision(pos, neg, top):
    everything = sorted([*pos, *neg], reverse=True)
    top = min(top, len(everything))
    cut = everything[top - 1]
    places_at_cut = top - sum(score > cut for score in everything)
    return (
        sum(score > cut for score in pos) + places_at_cut * list(pos).count(cut) / everything.count(cut)
    ) / top
