"""A Gaussian process's predictions, and the linear algebra that fitting shares with them."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from foamwright_optimisers.space import Floats


class Posterior:
    """Predicts warped values. An unknown point is believed to have its predicted value, which
    leaves the mean as it is and removes the uncertainty there."""

    def __init__(
        self,
        coordinates: Callable[[Floats], Floats],
        noise: float,
        points: Floats,
        values: Floats,
        unknown: Floats,
    ) -> None:
        self._coordinates, self.noise = coordinates, noise
        z = coordinates(np.vstack([points, unknown]))
        self._origin, self._z, n = z[0], z - z[0], len(points)
        factor = factorise(matern(self._z, self._z), self.noise)
        self._mean, self._weights, self.variance = profile(factor[:n, :n], values)
        self._whitening = lapack.dtrtri(factor, lower=1)[0].T

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance, without noise."""
        z = self._coordinates(points) - self._origin
        near = matern(z, self._z)
        white = near @ self._whitening
        unexplained = np.maximum(1 - np.einsum("ij,ij->i", white, white), 1e-12)
        mean = self._mean + near[:, : len(self._weights)] @ self._weights
        return mean, self.variance * unexplained


def distances(a: Floats, b: Floats) -> Floats:
    """Times √5."""
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return np.asarray(np.sqrt(5 * np.maximum(squares, 0)))


def matern(a: Floats, b: Floats) -> Floats:
    distance = distances(a, b)
    return np.asarray((1 + distance + distance**2 / 3) * np.exp(-distance))


def factorise(correlation: Floats, noise: float) -> Floats:
    """Rounding can make a crowd of points look indefinite; more noise always cures it."""
    while True:
        try:
            matrix = correlation + noise * np.eye(len(correlation))
            return np.asarray(cholesky(matrix, lower=True, overwrite_a=True))
        except np.linalg.LinAlgError:
            noise *= 100


def profile(factor: Floats, values: Floats) -> tuple[float, Floats, float]:
    """The likeliest constant mean, the weights of the kernels, and the likeliest variance."""
    both = np.column_stack([values, np.ones(len(values))])
    solved, ones = cho_solve((factor, True), both, check_finite=False).T
    mean = solved.sum() / ones.sum()
    weights = solved - mean * ones
    return mean, weights, max((values - mean) @ weights / len(values), 1e-12)
