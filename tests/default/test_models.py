"""The default method's parts, each against something independent."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import norm
from sklearn.gaussian_process.kernels import Matern

from foamwright.model.pareto import hypervolume
from foamwright_optimisers import Space
from foamwright_optimisers.default.acquisition import HypervolumeImprovement, log_improvement
from foamwright_optimisers.default.boxes import undominated_boxes
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.parts import Parts
from foamwright_optimisers.default.posterior import matern
from foamwright_optimisers.default.process import Process
from foamwright_optimisers.default.region import WIDEST, Region, Trust
from foamwright_optimisers.default.shuffling import possible_sizes
from foamwright_optimisers.default.warps import TailWarp, TwoSidedWarp, Warp

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_kernel_is_scikit_learns_matern(rng):
    a, b = rng.random((5, 3)), rng.random((7, 3))
    np.testing.assert_allclose(matern(a, b), Matern(nu=2.5)(a, b))


def test_log_improvement_is_the_textbook_formula_and_keeps_rising_where_that_underflows():
    z = np.linspace(-5, 30, 50)
    np.testing.assert_allclose(log_improvement(z), np.log(z * norm.cdf(z) + norm.pdf(z)), 1e-8)
    assert np.all(np.diff(log_improvement(-np.geomspace(1e5, 1, 50))) > 0)


@pytest.mark.parametrize("warp", [Warp, TailWarp, TwoSidedWarp])
def test_likelihood_gradient_matches_differences_for_numbers_and_options(rng, warp):
    options = np.array([0, 3, 0, 3, 2])
    points = np.where(options, np.floor(rng.random((25, 5)) * options), rng.random((25, 5)))
    process = Process(options, warp())
    process.learn(points, np.exp(points.sum(1)))
    at = rng.normal(0, 0.3, len(process._parameters))
    at[-len(process.warp.expected) :] += process.warp.expected
    differences = approx_fprime(at, lambda each: process._loss(each)[0], 1e-6)
    np.testing.assert_allclose(process._loss(at)[1], differences, atol=1e-3)


def test_process_finds_the_variable_that_matters_and_predicts_new_points(rng):
    points, fresh = rng.random((2, 40, 3))
    process = Process(np.zeros(3, int), Warp())
    process.learn(points, np.sin(5 * points[:, 1]))
    assert 5 * process.lengths[1] < process.lengths[[0, 2]].min()
    mean, _ = process.posterior(points[:0])(fresh)
    np.testing.assert_allclose(mean, np.sin(5 * fresh[:, 1]), atol=0.05)


def test_pending_point_loses_its_uncertainty_and_moves_no_mean(rng):
    points, pending = rng.random((8, 2)), np.array([[1.0, 1.0]])
    process = Process(np.zeros(2, int), TailWarp())
    process.learn(points, np.sin(9 * points).sum(1))
    before, after = (process.posterior(each)(pending) for each in (points[:0], pending))
    assert after[0] == pytest.approx(before[0])
    assert after[1] < before[1] / 10


def test_children_stay_in_the_box_and_in_the_hamming_ball(rng):
    cube = Cube(Space([0] * 22, [1, 1] + [7] * 20, ["continuous"] * 2 + ["categorical"] * 20))
    centre = np.r_[0.5, 0.95, np.zeros(20)]
    region, children = Region(cube, centre, 0.2, np.ones(22)), np.tile(centre, (300, 1))
    for _ in range(3):
        children = region.vary(rng, children, None)
    assert np.count_nonzero(children[:, 2:], axis=1).max() == 4
    np.testing.assert_allclose(
        [children[:, :2].min(0), children[:, :2].max(0)], [[0.3, 0.75], [0.7, 1]]
    )


def test_trust_shrinks_with_misses_and_opens_again_after_many():
    trust, radii = Trust(patience=4), []
    for _ in range(20):
        trust.update(gained=False)
        radii.append(trust.radius)
    assert [radii[3], radii[7], radii[19]] == pytest.approx([WIDEST / 2, WIDEST / 4, WIDEST])


def test_parts_are_sought_only_where_the_bounds_repeat():
    assert possible_sizes(Space([0, -1] * 6, [1, 1] * 6)) == [2]
    assert possible_sizes(Space([0] * 12, [1] * 12)) == [2, 3]
    assert possible_sizes(Space([0] * 6, range(1, 7))) == []
    assert possible_sizes(Space([0] * 6, [5] * 6, ["integer"] * 6)) == []


def test_view_of_parts_ignores_their_order_but_not_their_places(rng):
    points = rng.random((10, 6))
    parts = Parts(rng, Cube(Space([0] * 6, [1] * 6)), 2, points)
    np.testing.assert_array_equal(parts.view(points), parts.view(points[:, [2, 3, 0, 1, 4, 5]]))
    assert not np.allclose(parts.view(points), parts.view(points[:, [1, 0, 2, 3, 4, 5]]))
    assert set(np.count_nonzero(parts.jump(rng, points) != points, axis=1)) <= {0, 2}


def test_parts_can_jump_into_a_blunt_corner_of_their_region(rng):
    def is_under_the_roof(xs):
        return np.all(xs[:, 1::2] <= 0.9 - 0.3 * np.abs(xs[:, ::2] - 0.4), axis=1)

    cube, points = Cube(Space([0] * 6, [1] * 6, constraint=is_under_the_roof)), np.zeros((500, 6))
    jumped = Parts(rng, cube, 2, points[:1]).jump(rng, points)
    assert is_under_the_roof(jumped).all()
    assert np.linalg.norm(jumped.reshape(-1, 2) - [0.4, 0.9], axis=1).min() < 0.003


def test_two_sided_warp_is_undone_inside_and_beyond_its_data():
    warp = TwoSidedWarp()
    warp.take(np.array([-900.0, -40, 3, 8, 9]))
    knees = warp.expected + np.array([1, -4])
    values = np.array([-2000, -900, 0, 9, 30.0])
    warped = np.array([warp.forward(value, knees) for value in values])
    undone, slopes = warp.backward(warped, knees)
    np.testing.assert_allclose(undone, values, atol=1e-9)
    np.testing.assert_allclose(
        slopes, (warp.backward(warped + 1e-7, knees)[0] - undone) / 1e-7, 1e-4
    )


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_boxes_fill_what_the_front_leaves_even_where_values_tie(rng, objectives):
    values = rng.random((30, objectives)).round(1)
    reference = np.full(objectives, 0.95)
    boxes = undominated_boxes(values, np.zeros(objectives), reference)
    lower, upper = (
        np.take_along_axis(boxes.levels, each, 0) for each in (boxes.lower, boxes.upper)
    )
    left = reference.prod() - hypervolume(values, reference)
    assert (upper - lower).prod(axis=1).sum() == pytest.approx(left)


def test_expected_hypervolume_improvement_is_the_mean_over_draws(rng):
    values = rng.dirichlet(np.ones(3), 6)
    reference, mean, deviation = np.ones(3), np.full((1, 3), 0.3), np.array([[0.05, 0.1, 0.15]])
    boxes = undominated_boxes(values, np.full(3, -9.0), reference)
    gain = HypervolumeImprovement(lambda points: (mean, deviation), boxes)
    draws = rng.normal(mean, deviation, (600, 3))
    volume = np.mean([hypervolume(np.vstack([values, each]), reference) for each in draws])
    expected = volume - hypervolume(values, reference)
    assert np.exp(gain.expected(mean)[0]) == pytest.approx(expected, rel=0.1)
