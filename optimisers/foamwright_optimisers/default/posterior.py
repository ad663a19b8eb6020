"""A Gaussian process's predictions, and the linear algebra that fitting shares with them.

Equation numbers are those of Rasmussen and Williams, "Gaussian Processes for Machine Learning"
(MIT Press, 2006).
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from foamwright_optimisers.space import Floats


class Posterior:
    """Predicts warped values. An unknown point is believed to have its predicted value, which
    leaves the mean as it is and removes the uncertainty there: the "kriging believer"."""

    def __init__(
        self,
        coordinates: Callable[[Floats], Floats],
        noise: float,
        points: Floats,
        values: Floats,
        unknown: Floats,
    ) -> None:
        #: The noise's variance, as a share of the prior's `variance`.
        self.noise = noise
        self._coordinates = coordinates
        z = coordinates(np.vstack([points, unknown]))
        # Distances lose digits when they are computed far from the origin.
        self._origin = z[0]
        self._z = z - self._origin
        factor = factorise(matern(self._z, self._z), self.noise)
        n = len(points)
        self._mean, self._weights, self.variance = profile(factor[:n, :n], values)
        self._whitening = lapack.dtrtri(factor, lower=1)[0].T

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean (2.25) and the variance (2.26), without noise, at each of (q, d) points."""
        correlations = matern(self._coordinates(points) - self._origin, self._z)
        whitened = correlations @ self._whitening
        unexplained = np.maximum(1 - np.einsum("ij,ij->i", whitened, whitened), 1e-12)
        mean = self._mean + correlations[:, : len(self._weights)] @ self._weights
        return mean, self.variance * unexplained

    def mean(self, points: Floats) -> Floats:
        """The mean alone, which is quicker."""
        known = self._z[: len(self._weights)]
        correlations = matern(self._coordinates(points) - self._origin, known)
        return self._mean + correlations @ self._weights

    def noisy(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of what a solve would give."""
        mean, variance = self(points)
        return mean, np.sqrt(variance + self.noise * self.variance)


def distances(a: Floats, b: Floats) -> Floats:
    """√5 times the distance from each row of `a` to each of `b`."""
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return np.asarray(np.sqrt(5 * np.maximum(squares, 0)))


def matern(a: Floats, b: Floats) -> Floats:
    """The Matérn 5/2 correlation (4.17) of each row of `a` with each of `b`."""
    distance = distances(a, b)
    return np.asarray((1 + distance + distance**2 / 3) * np.exp(-distance))


def factorise(correlation: Floats, noise: float) -> Floats:
    """The lower Cholesky factor of R, the correlations with the noise on their diagonal.
    Rounding can make a crowd of points look indefinite; more noise always cures it."""
    while True:
        try:
            matrix = correlation + noise * np.eye(len(correlation))
            return np.asarray(cholesky(matrix, lower=True, overwrite_a=True))
        except np.linalg.LinAlgError:
            noise *= 100


def profile(factor: Floats, values: Floats) -> tuple[float, Floats, float]:
    """The likeliest constant mean, μ = 1ᵀR⁻¹y / 1ᵀR⁻¹1; the kernels' weights, α = R⁻¹(y − μ);
    and the likeliest variance, σ² = (y − μ)ᵀα / n."""
    both = np.column_stack([values, np.ones(len(values))])
    solved_values, solved_ones = cho_solve((factor, True), both, check_finite=False).T
    mean = solved_values.sum() / solved_ones.sum()
    weights = solved_values - mean * solved_ones
    variance = (values - mean) @ weights / len(values)
    return mean, weights, max(variance, 1e-12)
