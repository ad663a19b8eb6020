"""The shared numerics, against SciPy, dense algebra and known minima."""

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist
from scipy.stats import norm

from foamwright_optimisers.space import latin_hypercube
from foamwright_optimisers.toolkit import differential, local, swarms
from foamwright_optimisers.toolkit.archive import Archive
from foamwright_optimisers.toolkit.kriging import Kriging, fit_kriging
from foamwright_optimisers.toolkit.rbf import Rbf

KERNELS = ["cubic", "gaussian", "multiquadric", "inverse multiquadric"]
X, AT = np.split(np.random.default_rng(0).uniform(0, 3, (1040, 4)), [40])
Y = np.sin(X).sum(axis=1)
BOX = np.zeros(4), np.full(4, 3.0)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_rbfs_match_scipy():
    spread = pdist(X).max() / 160**0.25
    for kernel, theirs in {
        "cubic": RBFInterpolator(X, Y, kernel="cubic")(AT),
        "inverse multiquadric": RBFInterpolator(
            X, Y, kernel="inverse_multiquadric", epsilon=1 / spread, degree=1
        )(AT),
        "multiquadric": Y.mean()
        + RBFInterpolator(X, Y - Y.mean(), kernel="multiquadric", epsilon=1, degree=-1)(AT),
    }.items():
        assert Rbf(X, Y, kernel)(AT) == pytest.approx(theirs, abs=1e-8)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("n", [1, 3, 40])
def test_an_rbf_interpolates_even_too_few_points_far_from_the_origin(kernel, n):
    assert Rbf(X[:n] + 1e6, Y[:n], kernel)(X[:n] + 1e6) == pytest.approx(Y[:n], abs=1e-7)


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_rbfs_gradient_matches_differences(kernel):
    model = Rbf(X, Y, kernel)
    value, gradient = model.with_gradient(AT[0])
    assert value == pytest.approx(model(AT[:1])[0])
    assert gradient == pytest.approx(approx_fprime(AT[0], lambda x: model(x[None])[0], 1e-6), 1e-3)


def test_adding_each_of_several_points_equals_refitting_for_each():
    together = Rbf(X[:30], Y[:30], "cubic").with_each(X[30:], Y[30:], AT[:5])
    for index, row in enumerate(together, 30):
        chosen = [*range(30), index]
        assert row == pytest.approx(Rbf(X[chosen], Y[chosen], "cubic")(AT[:5]))


def test_incremental_kriging_matches_the_dense_formulas():
    model, at = Kriging(X[:25], 0.7), AT[:20]
    for x in X[25:]:
        model.add(x)
    inverse = np.linalg.inv(np.exp(-0.7 * cdist(X, X) ** 2))
    c = np.exp(-0.7 * cdist(X, at) ** 2)
    mean = (inverse @ Y).sum() / inverse.sum()
    variance = (Y - mean) @ inverse @ (Y - mean) / 40
    gain = Y.min() - mean - c.T @ inverse @ (Y - mean)
    solved = inverse @ c
    error = np.sqrt(variance * (1 - (c * solved).sum(0) + (1 - solved.sum(0)) ** 2 / inverse.sum()))
    expected = gain * norm.cdf(gain / error) + error * norm.pdf(gain / error)
    assert model.expected_improvement(at, Y) == pytest.approx(expected, rel=1e-5, abs=1e-12)


def test_kriging_finds_the_likeliest_theta():
    grid = [Kriging(X / 3, theta).log_likelihood(Y) for theta in np.logspace(-2, 2, 50)]
    assert fit_kriging(X / 3, Y, calls=40).log_likelihood(Y) >= max(grid) - 0.01


def test_a_latin_hypercube_has_one_value_in_each_stratum(rng):
    strata = np.sort(np.floor(latin_hypercube(rng, 30, *BOX) * 10), axis=0)
    assert (strata == np.arange(30)[:, None]).all()


def test_partners_are_distinct_others_and_all_equally_likely(rng):
    draws = np.array([differential.partners(rng, 4, 3) for _ in range(1200)])
    assert (np.sort(draws[:, :, 2], axis=1) == [0, 1, 3]).all()
    counts = np.unique(draws[:, :, 2], axis=0, return_counts=True)[1]
    assert counts == pytest.approx([200] * 6, rel=0.2)


def test_every_search_of_a_model_finds_its_minimum_in_the_box(rng):
    def model(xs):
        return np.sum((xs - [1, 2, 0.5, 4]) ** 2, axis=1)

    def breed(x):
        mutants = differential.rand_1(rng, x, 0.5)
        return local.clip(differential.crossover(rng, x, mutants, 0.9), BOX)

    for found in (
        swarms.social_minimum(rng, model, BOX, local.Stall(20, 1e-9)),
        swarms.swarm_minimum(rng, model, BOX, 50, 100, 0.532),
        differential.jade_minimum(rng, model, BOX, 20_000, local.Stall(50, 0)),
        differential.evolved_minimum(model, X.copy(), breed, 200, local.Stall(30, 1e-9)),
    ):
        assert found == pytest.approx([1, 2, 0.5, 3], abs=0.02)


def test_full_crossover_picks_each_coordinates_best_training_value(rng):
    found = local.full_crossover(rng, Rbf(X, X @ [1, -1, 1, -1], "cubic"), X[0])
    assert found.tolist() == np.where([1, 0, 1, 0], X.min(axis=0), X.max(axis=0)).tolist()


def test_the_archive_models_a_failure_as_the_worst_success_and_finds_neighbours():
    archive = Archive(4)
    archive.add(X[:39], Y[:39])
    archive.model("cubic")
    archive.add(X[39:], np.array([np.inf]))
    assert archive.model("cubic")(X[39:]) == pytest.approx(Y[:39].max())
    assert archive.distances == pytest.approx(cdist(X, X))
    assert set(archive.around(AT[:3], 5)) == set(cdist(AT[:3], X).argsort()[:, :5].ravel())
