"""The report's statistics, against tables, counting by hand, and statsmodels."""

import itertools

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from foamwright_optimisers.report.rank_diagram import groups
from foamwright_optimisers.report.statistics import (
    critical_difference,
    friedman,
    holm,
    mean_ranks,
    vargha_delaney,
    wilcoxon,
)


def sample(seed, shape, tied):
    values = np.random.default_rng(seed).normal(np.linspace(0, 1, shape[1]), size=shape)
    return np.round(2 * values) if tied else values


def test_friedman_on_methods_that_always_come_in_one_order():
    values = np.tile([1.0, 2.0, np.inf], (5, 1))
    assert mean_ranks(values).tolist() == [1, 2, 3]
    assert friedman(values) == pytest.approx(np.exp(-5))  # χ² = 10, with two degrees of freedom


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_wilcoxon_on_few_pairs_is_the_share_of_sign_patterns_as_extreme(seed, tied):
    a, b = sample(seed, (8, 2), tied).T
    differences = (a - b)[a != b]
    ranks = stats.rankdata(np.abs(differences))
    sums = np.array(list(itertools.product([-1, 1], repeat=len(ranks)))) @ ranks
    assert wilcoxon(a, b) == pytest.approx(np.mean(abs(sums) >= abs(np.sign(differences) @ ranks)))


def test_wilcoxon_on_24_pairs_is_the_normal_approximation_without_continuity_correction():
    z = 150 / np.sqrt(24 * 25 * 49 / 24)
    assert wilcoxon(np.zeros(24), np.arange(1.0, 25)) == pytest.approx(2 * stats.norm.sf(z))


def test_the_critical_difference_has_the_tabulated_factor_and_bars_join_close_ranks():
    assert critical_difference(14, 4) == pytest.approx(2.569 * np.sqrt(20 / 84), rel=1e-3)
    assert groups(np.array([1.0, 1.5, 2.4, 2.6, 5.0]), 1.25) == [(0, 1), (1, 3)]


def test_the_effect_size_is_the_share_of_pairs_won():
    assert vargha_delaney(np.array([1, 3, np.inf]), np.array([3, np.inf])) == 4 / 6


@pytest.mark.parametrize("seed", range(5))
def test_holm_matches_statsmodels(seed):
    p_values = (np.random.default_rng(seed).random(10) ** 3).round(2)
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.filterwarnings("error", "default::ResourceWarning")
def test_runs_with_nothing_feasible_rank_last_and_equal_methods_do_not_differ():
    a, b = np.array([1, 2, 3, np.inf]), np.full(4, np.inf)
    assert wilcoxon(a, b) == 0.25
    assert wilcoxon(b, b) == 1
    assert mean_ranks(np.column_stack([a, b])).tolist() == [1.125, 1.875]
    assert friedman(np.column_stack([b, b, b])) == 1
