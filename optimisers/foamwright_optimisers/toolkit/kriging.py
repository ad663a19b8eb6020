"""Ordinary Kriging with one fixed θ, so that a new point only adds a row to a Cholesky factor.

The formulas are those of Jones, Schonlau and Welch, "Efficient Global Optimization of Expensive
Black-Box Functions" (1998). R = LLᵀ holds the points' correlations, and r those of a new point.
"""

import contextlib

import numpy as np
from scipy.linalg import LinAlgError, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from foamwright_optimisers.space import Floats


class Kriging:
    """Correlation exp(−θ‖x − x′‖²) between (n, d) points of the unit cube.

    The factor depends on the points alone, so the values are given with each prediction.
    """

    def __init__(self, points: Floats, theta: float) -> None:
        self.points = points
        self.theta = theta
        nugget = (10 + len(points)) * np.finfo(float).eps * np.eye(len(points))
        self._factor: Floats = np.asarray(cholesky(self._correlation(points) + nugget, lower=True))

    def add(self, x: Floats) -> None:
        row = self._whiten(self._correlation(x[None])[:, 0])
        self._factor = np.pad(self._factor, (0, 1))
        self._factor[-1] = np.append(row, np.sqrt(max(1 - float(row @ row), 0) + 1e-10))
        self.points = np.vstack([self.points, x])

    def log_likelihood(self, values: Floats) -> float:
        """The concentrated one, −n/2·log σ² − ½·log det R."""
        variance = self._trend(values)[1]
        return float(-len(values) / 2 * np.log(variance) - np.log(self._factor.diagonal()).sum())

    def predict(self, xs: Floats, values: Floats) -> tuple[Floats, Floats]:
        """The means and the standard errors s at (m, d) points.

        ŷ = μ + rᵀR⁻¹(y − μ), and s² = σ²·(1 − rᵀR⁻¹r + (1 − 1ᵀR⁻¹r)² / 1ᵀR⁻¹1).
        """
        mean, variance, ones, residuals = self._trend(values)
        whitened = self._whiten(self._correlation(xs))
        unexplained = 1 - np.sum(whitened**2, axis=0) + (1 - ones @ whitened) ** 2 / (ones @ ones)
        return mean + residuals @ whitened, np.sqrt(variance * np.maximum(unexplained, 0))

    def expected_improvement(self, xs: Floats, values: Floats) -> Floats:
        """(least − ŷ)·Φ(z) + s·φ(z), where z = (least − ŷ) / s."""
        means, errors = self.predict(xs, values)
        gains = values.min() - means
        z = np.clip(gains / np.maximum(errors, 1e-150), -40, 40)
        return np.asarray(gains * ndtr(z) + errors * np.exp(-z * z / 2) / np.sqrt(2 * np.pi))

    def _trend(self, values: Floats) -> tuple[float, float, Floats, Floats]:
        """μ, σ², L⁻¹1 and L⁻¹(y − μ)."""
        ones, whitened = self._whiten(np.column_stack([np.ones(len(values)), values])).T
        mean = ones @ whitened / (ones @ ones)
        residuals = whitened - mean * ones
        return mean, max(residuals @ residuals / len(values), 1e-300), ones, residuals

    def _correlation(self, xs: Floats) -> Floats:
        return np.asarray(np.exp(-self.theta * cdist(self.points, xs, "sqeuclidean")))

    def _whiten(self, columns: Floats) -> Floats:
        return np.asarray(solve_triangular(self._factor, columns, lower=True, check_finite=False))


class _OutOfCallsError(Exception):
    pass


def fit_kriging(points: Floats, values: Floats, calls: int) -> Kriging:
    """The likeliest model that SQP finds for log₁₀θ in [−6, 2], from 0, in so many calls."""
    tried: list[tuple[float, Kriging | None]] = []

    def misfit(exponent: Floats) -> float:
        if len(tried) >= calls:
            raise _OutOfCallsError
        try:
            model = Kriging(points, 10 ** float(exponent[0]))
            tried.append((-model.log_likelihood(values), model))
        except LinAlgError:
            tried.append((1e6, None))
        return tried[-1][0]

    with contextlib.suppress(_OutOfCallsError):
        minimize(misfit, [0.0], method="SLSQP", bounds=[(-6, 2)])
    # Crowded points can defeat every θ that was tried; so large a θ makes R all but diagonal.
    _, likeliest = min(tried, key=lambda each: each[0])
    return likeliest or Kriging(points, 1e12)
