"""The example problems, whose cases come from OpenFOAM's tutorials."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from foamwright_service.catalogue import load_problem
from tests.support.problems import EXAMPLES, solve


def test_airfoil_gains_lift_at_about_the_thin_airfoil_slope():
    level, raised = (solve(EXAMPLES / "airfoil", [angle]) for angle in (0, 4))
    slope = (raised.outputs["lift"] - level.outputs["lift"]) / np.radians(4)
    assert slope == pytest.approx(2 * np.pi, 0.1)
    assert raised.objective == raised.outputs["lift"] / raised.outputs["drag"] > level.objective
    assert load_problem(EXAMPLES / "airfoil").description.sense == "maximise"


def test_transient_windbreak_lets_wind_through_then_turns_it_back():
    weak, strong = (solve(EXAMPLES / "windbreak", [resistance]) for resistance in (100, 1500))
    assert weak.iterations == strong.iterations == 200
    assert 1 > weak.outputs["wind"] > 0 > strong.outputs["wind"]


def test_calibration_recovers_the_standard_coefficients():
    points = load_problem(EXAMPLES / "k_epsilon").spec.objective.calibrate
    targets = np.array([[point.targets[name] for point in points] for name in ("k", "epsilon")])

    def errors(design):
        outcome = solve(EXAMPLES / "k_epsilon", list(design))
        relative = np.array([outcome.outputs["k"], outcome.outputs["epsilon"]]) / targets - 1
        assert outcome.objective == pytest.approx(np.sqrt(np.mean(relative**2)))
        return relative.ravel()

    fit = least_squares(errors, [1.3, 2.1], diff_step=1e-2, max_nfev=4)
    assert fit.x == pytest.approx([1.44, 1.92], abs=0.005)
