"""LP_GRA and its exact AUC in straightforward dense NumPy."""

import numpy as np


def _rounded(values):
    scale = 10.0 ** (11 - np.floor(np.log10(np.where(values == 0, 1, abs(values)))))
    return np.rint(values * scale) / scale


def _indexes(a):
    n, k = len(a), a.sum(axis=1)
    cn = a @ a
    lp = cn + 0.001 * (cn @ a - a * (k[:, None] + k - 1))
    ra = (a / np.maximum(k, 1)) @ a
    triangles = (cn * a).sum(axis=1) / 2
    odds = (n * (n - 1) / k.sum() - 1) * (triangles + 1) / (k * (k - 1) / 2 - triangles + 1)
    lnb_aa = (a * np.where(k > 1, np.log(odds) / np.log(np.maximum(k, 2)), 0)) @ a
    links = np.zeros((n, n))
    for x in range(n):
        near = np.flatnonzero(a[x])
        rows = a[near]
        links[x] = ((rows[:, near] @ rows) * rows).sum(axis=0) / 2
    return lp, ra, lnb_aa, cn * links


def lp_gra_auc(train, test):
    a, hidden = train.to_scipy().toarray(), np.zeros((train.num_nodes,) * 2, bool)
    hidden[tuple(test.T)] = True
    upper = np.triu_indices(len(a), 1)
    scores = np.stack([_rounded(index[upper]) for index in _indexes(a)], axis=1)
    is_edge = a[upper] > 0
    drawn = np.flatnonzero(is_edge)[
        np.random.default_rng(0).choice(train.num_edges, train.num_edges // 10, False)
    ]
    weights = []
    for column in scores.T:
        bins = np.unique(column, return_inverse=True)[1]
        weights.append(
            (np.bincount(bins, is_edge) / np.maximum(np.bincount(bins, ~is_edge), 1))[bins[drawn]].sum()
        )
    matrix = scores[~is_edge]
    z = matrix / np.linalg.norm(matrix, axis=0) * weights / sum(weights)
    grades = []
    for ideal in (z.max(axis=0), z.min(axis=0)):
        d = abs(z - ideal)
        grades.append(((d.min() + 0.5 * d.max()) / (d + 0.5 * d.max())).mean(axis=1))
    fused, is_test = _rounded(grades[0] / (grades[0] + grades[1])), hidden[upper][~is_edge]
    positives, negatives = fused[is_test], np.sort(fused[~is_test])
    return (
        (negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")).mean()
        / 2
        / len(negatives)
    )
