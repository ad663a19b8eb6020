"""Radial basis function interpolation, in unscaled coordinates."""

from typing import Literal

import numpy as np
from scipy.linalg import lapack, lstsq, qr_multiply, solve_triangular
from scipy.spatial.distance import cdist

from foamwright_optimisers.space import Floats

Kernel = Literal["cubic", "gaussian", "multiquadric", "inverse multiquadric"]

# Predictions go in blocks of this many distances, which stay in the processor's cache.
_BLOCK = 32_768
# √log 2, to the digits of MATLAB's `newrbe`: its Gaussian is a half at the distance of the spread.
_HALF_HEIGHT = 0.8326


class Rbf:
    """Σ λᵢ φ(‖x − xᵢ‖) plus a tail, through (n, d) points. Call it on (m, d) points.

    | kernel               | φ(r)                | tail                       |
    | cubic                | r³                  | linear                     |
    | gaussian             | exp(−(0.8326 r/s)²) | constant, as in `newrbe`   |
    | multiquadric         | √(r² + 1)           | the mean value             |
    | inverse multiquadric | 1/√(r² + s²)        | linear                     |

    with s = (largest distance) / (nd)^(1/d).
    """

    def __init__(
        self, points: Floats, values: Floats, kernel: Kernel, distances: Floats | None = None
    ) -> None:
        n, d = points.shape
        self.points = points
        self.kernel = kernel
        self.box = points.min(axis=0), points.max(axis=0)
        distances = np.asarray(cdist(points, points) if distances is None else distances, float)
        self._spread = (float(distances.max()) or 1.0) / (n * d) ** (1 / d)
        # Squared distances come from one matrix product, which loses digits far from the origin.
        # They matter most near the best point, so that is the origin.
        self._origin = points[values.argmin()]
        self._centres = points - self._origin
        # ‖x − c‖² = [x, 1, ‖x‖²] · [−2c, ‖c‖², 1], and these are the right-hand factors.
        lengths = np.einsum("ij,ij->i", self._centres, self._centres)
        self._lifted = np.vstack([-2 * self._centres.T, lengths, np.ones(n)])

        basis = self._phi(distances * distances)
        self._slope = np.zeros(d)
        if kernel == "gaussian":
            solution = _basic_solution(np.column_stack([basis, np.ones(n)]), values)
            self._weights = solution[:n]
            self._constant = solution[n]
        elif kernel == "multiquadric":
            self._constant = values.mean()
            self._weights = _solve(basis, values - self._constant)
        else:
            right = np.append(values, np.zeros(d + 1))
            solution = _solve(self._bordered(basis), right, singular=n <= d)
            self._weights = solution[:n]
            self._slope = solution[n:-1]
            self._constant = solution[-1]

    def __call__(self, xs: Floats) -> Floats:
        return np.asarray(predict([self], xs)[0])

    def with_gradient(self, x: Floats) -> tuple[float, Floats]:
        """The value and the gradient at one point."""
        moved = x - self._origin
        offsets = moved - self._centres
        squares = np.einsum("ij,ij->i", offsets, offsets)
        phi = self._phi(squares)
        if self.kernel == "cubic":  # each case is φ′(r)/r
            rates = 3 * np.sqrt(squares)
        elif self.kernel == "gaussian":
            rates = -2 * (_HALF_HEIGHT / self._spread) ** 2 * phi
        else:
            rates = 1 / phi if self.kernel == "multiquadric" else -(phi**3)
        value = phi @ self._weights + moved @ self._slope + self._constant
        return float(value), (rates * self._weights) @ offsets + self._slope

    def with_each(self, extra: Floats, values: Floats, xs: Floats) -> Floats:
        """(k, m): the predictions at `xs` of k cubic models, each refitted with one of the extra
        points added. Block elimination gives all of them for the price of one fit."""
        n, d = self.points.shape
        columns = self._cubic_rows(extra)
        rows = self._cubic_rows(xs)
        system = self._bordered(np.asarray(cdist(self.points, self.points) ** 3))
        solved = _solve(system, columns.T, singular=n <= d).T
        # Each new point's weight is its residual over its Schur complement, −bᵀA⁻¹b.
        pivots = -np.einsum("ij,ij->i", columns, solved)
        weights = np.divide(values - self(extra), pivots, np.zeros(len(extra)), where=pivots != 0)
        return np.asarray(self(xs) + weights[:, None] * (cdist(extra, xs) ** 3 - solved @ rows.T))

    def _cubic_rows(self, xs: Floats) -> Floats:
        """The row b that each point would add to the cubic system A."""
        return np.column_stack([cdist(xs, self.points) ** 3, xs - self._origin, np.ones(len(xs))])

    def _phi(self, squares: Floats) -> Floats:
        """The kernel, of squared distances."""
        if self.kernel == "cubic":
            phi = np.sqrt(squares)
            phi *= squares
            return phi
        if self.kernel == "gaussian":
            phi = np.asarray(squares * -((_HALF_HEIGHT / self._spread) ** 2), np.float64)
            np.exp(phi, out=phi)
            return phi
        phi = squares + (1.0 if self.kernel == "multiquadric" else self._spread**2)
        np.sqrt(phi, out=phi)
        return phi if self.kernel == "multiquadric" else np.divide(1.0, phi, out=phi)

    def _bordered(self, basis: Floats) -> Floats:
        """[[Φ, P], [Pᵀ, 0]] with P = [X, 1]."""
        n, d = self.points.shape
        system = np.empty((n + d + 1, n + d + 1))
        system[:n, :n] = basis
        system[n:, n:] = 0
        system[:n, n:-1] = self._centres
        system[:n, -1] = 1
        system[n:, :n] = system[:n, n:].T
        return system


def predict(models: list[Rbf], xs: Floats) -> Floats:
    """(len(models), m) predictions of models of the same data, which share their distances."""
    first = models[0]
    lifted = np.empty((len(xs), xs.shape[1] + 2))
    moved = np.subtract(xs, first._origin, out=lifted[:, :-2])
    lifted[:, -2] = 1
    lifted[:, -1] = np.einsum("ij,ij->i", moved, moved)
    predictions = np.empty((len(models), len(xs)))
    step = max(16, _BLOCK // len(first.points))
    for start in range(0, len(xs), step):
        squares = lifted[start : start + step] @ first._lifted
        np.abs(squares, out=squares)
        for row, model in zip(predictions, models, strict=True):
            row[start : start + step] = model._phi(squares) @ model._weights
    for row, model in zip(predictions, models, strict=True):
        row += moved @ model._slope + model._constant
    return predictions


def _solve(symmetric: Floats, right: Floats, *, singular: bool = False) -> Floats:
    """LU, however ill-conditioned, as MATLAB's backslash; least squares if that fails."""
    if not singular:
        *_, solution, info = lapack.dgesv(symmetric.T, right)
        if info == 0 and np.isfinite(solution).all():
            return np.asarray(solution)
    return np.asarray(lstsq(symmetric, right, lapack_driver="gelsy", check_finite=False)[0])


def _basic_solution(wide: Floats, right: Floats) -> Floats:
    """Pivoted QR, with zeros for the columns past the numerical rank, as MATLAB's backslash."""
    rotated, upper, order = qr_multiply(wide, right, mode="right", pivoting=True)
    diagonal = np.abs(upper.diagonal())
    rank = int(np.sum(diagonal > wide.shape[1] * np.finfo(float).eps * diagonal[0]))
    solution = np.zeros(wide.shape[1])
    solution[order[:rank]] = solve_triangular(upper[:rank, :rank], rotated[:rank])
    return solution
