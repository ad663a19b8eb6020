"""Rank tests. Values are to be minimised, and inf, for a run with nothing feasible, ranks last."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, ndtr

from foamwright_optimisers.space import Floats

#: From this many pairs, the signed-rank test uses the normal approximation, as the published
#: comparison does with its 24. Below it the approximation is too generous, so the test is exact.
APPROXIMATE_FROM = 20


def ranks(values: Floats) -> Floats:
    """From 1; equal values share the mean of their ranks."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1) / 2


def friedman(values: Floats) -> tuple[Floats, float]:
    """The mean rank of each column of (runs, methods), and the p-value, corrected for ties."""
    table = np.array([ranks(row) for row in values])
    (n, k), means = table.shape, table.mean(axis=0)
    if not (spread := np.sum((table - (k + 1) / 2) ** 2)):
        return means, 1.0
    return means, float(chdtrc(k - 1, (k - 1) * n**2 * np.sum((means - (k + 1) / 2) ** 2) / spread))


def wilcoxon(a: Floats, b: Floats) -> float:
    """The two-sided p-value of the signed-rank test. Equal pairs are dropped, and there is no
    correction for continuity."""
    differences = a[a != b] - b[a != b]
    sizes = ranks(np.abs(differences))
    smaller = min(sizes[differences > 0].sum(), sizes[differences < 0].sum())
    if len(sizes) >= APPROXIMATE_FROM:
        return float(2 * ndtr((smaller - sizes.sum() / 2) / np.sqrt(sizes @ sizes / 4)))
    chances = np.ones(1)  # of each sum of doubled ranks, which are whole even with ties
    for size in (2 * sizes).astype(int):
        chances = (np.pad(chances, (0, size)) + np.pad(chances, (size, 0))) / 2
    return min(1.0, 2 * float(chances[: int(2 * smaller) + 1].sum()))


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's adjusted p-values, in the order given."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
