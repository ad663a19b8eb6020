"""The report's tests, against SciPy and statsmodels."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from foamwright_optimisers.report.statistics import friedman, holm, wilcoxon


def sample(seed, shape, tied):
    values = np.random.default_rng(seed).normal(np.linspace(0, 1, shape[1]), size=shape)
    return np.round(2 * values) if tied else values


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("shape", [(5, 3), (24, 12)])
def test_friedman_matches_scipy(shape, tied):
    values = sample(0, shape, tied)
    ranks, p = friedman(values)
    assert ranks == pytest.approx(stats.rankdata(values, axis=1).mean(axis=0))
    assert p == pytest.approx(stats.friedmanchisquare(*values.T).pvalue, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n", "tied", "method"),
    [
        (5, False, "exact"),
        (19, False, "exact"),
        (8, True, stats.PermutationMethod()),
        (24, False, "asymptotic"),
        (40, True, "asymptotic"),
    ],
)
def test_wilcoxon_matches_scipy(seed, n, tied, method):
    a, b = sample(seed, (n, 2), tied).T
    assert wilcoxon(a, b) == pytest.approx(stats.wilcoxon(a, b, method=method).pvalue, rel=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_holm_matches_statsmodels(seed):
    p_values = (np.random.default_rng(seed).random(10) ** 3).round(2)
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.filterwarnings("error", "default::ResourceWarning")
def test_runs_with_nothing_feasible_rank_last_and_equal_methods_do_not_differ():
    a, b = np.array([1, 2, 3, np.inf]), np.full(4, np.inf)
    assert wilcoxon(a, b) == 0.25
    assert wilcoxon(b, b) == 1
    assert friedman(np.column_stack([a, b]))[0].tolist() == [1.125, 1.875]
    assert friedman(np.column_stack([b, b]))[1] == 1
