"""Rank tests and effect sizes. Values are to be minimised, and inf ranks last."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from foamwright_optimisers.space import Floats

ALPHA = 0.05
#: From this many pairs, the signed-rank test uses the normal approximation, as the published
#: comparison does with its 24. Below it the approximation is too generous.
APPROXIMATE_FROM = 20
#: With tied differences, SciPy tries every pattern of signs up to this many, and else a sample.
_SIGN_PATTERNS = 2**14


def mean_ranks(values: Floats) -> Floats:
    """Of each column of (blocks, methods), from 1. Equal values share the mean of their ranks."""
    return np.asarray(stats.rankdata(values, axis=1).mean(axis=0))


def friedman(values: Floats) -> float:
    """The p-value of Friedman's test on (blocks, methods), for three methods or more."""
    ranks = stats.rankdata(values, axis=1)
    if np.ptp(ranks) == 0:
        return 1.0
    return float(stats.friedmanchisquare(*ranks.T).pvalue)


def critical_difference(blocks: int, methods: int) -> float:
    """The gap in mean rank that Nemenyi's test needs: Demšar, JMLR 7 (2006), section 3.2.2."""
    q_alpha = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    return float(q_alpha * np.sqrt(methods * (methods + 1) / (6 * blocks)))


def signed_ranks(a: Floats, b: Floats) -> Floats:
    """The rank of each |a − b|, with its sign. Equal pairs are dropped, infinite ones too."""
    differences = a[a != b] - b[a != b]
    return np.asarray(np.sign(differences) * stats.rankdata(np.abs(differences)))


def wilcoxon(a: Floats, b: Floats) -> float:
    """The two-sided p-value of the signed-rank test, with no correction for continuity."""
    ranks = signed_ranks(a, b)
    if len(ranks) < 2:
        return 1.0
    if len(ranks) >= APPROXIMATE_FROM:
        return float(stats.wilcoxon(ranks, method="approx").pvalue)
    if len(np.unique(np.abs(ranks))) == len(ranks):
        return float(stats.wilcoxon(ranks, method="exact").pvalue)
    # SciPy's exact distribution holds only without ties.
    patterns = stats.PermutationMethod(_SIGN_PATTERNS, rng=np.random.default_rng(0))
    return float(stats.wilcoxon(ranks, method=patterns).pvalue)


def vargha_delaney(a: Floats, b: Floats) -> float:
    """The effect size A₁₂: the chance that a run of `a` beats one of `b`, a tie counting half."""
    wins = np.less.outer(a, b).mean()
    ties = np.equal.outer(a, b).mean()
    return float(wins + ties / 2)


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's adjusted p-values, in the order given."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
