"""The evaluated points, and the models fitted to them."""

import numpy as np
from scipy.spatial.distance import cdist

from foamwright_optimisers.space import Floats, Ints
from foamwright_optimisers.toolkit.rbf import Kernel, Rbf

# Models square their values, and a function may report a failure as the largest float.
LARGEST = 1e100


class Archive:
    """Points `x` (n, d) and values `y` (n,), oldest first; `y` is inf where infeasible."""

    def __init__(self, dimension: int) -> None:
        self.x: Floats = np.empty((0, dimension))
        self.y: Floats = np.empty(0)
        self._distances: Floats = np.empty((0, 0))
        self._measured = 0
        self._models: dict[Kernel, tuple[tuple[int, bytes], Rbf]] = {}

    def __len__(self) -> int:
        return len(self.y)

    def add(self, xs: Floats, ys: Floats) -> None:
        self.x = np.vstack([self.x, xs])
        self.y = np.append(self.y, ys)

    @property
    def best_x(self) -> Floats:
        return np.asarray(self.x[self.y.argmin()])

    @property
    def best_y(self) -> float:
        return float(self.y.min())

    def best(self, k: int) -> Ints:
        """The indices of the k lowest, lowest first."""
        return np.argsort(self.y, kind="stable")[:k]

    def finite(self, values: Floats) -> Floats:
        """The values as a model sees them: an infeasible design counts as the worst feasible one,
        which repels the search and, unlike a huge penalty, leaves the model's scale alone."""
        feasible = self.y[np.isfinite(self.y)]
        worst = feasible.max() if len(feasible) else 0.0
        return np.where(np.isfinite(values), values, worst).clip(-LARGEST, LARGEST)

    @property
    def distances(self) -> Floats:
        """(n, n); only the rows of points added since the last call are computed."""
        n = len(self)
        old = self._measured
        if n > len(self._distances):
            self._distances = np.pad(self._distances, (0, n + 128 - len(self._distances)))
        if n > old:
            self._distances[old:n, :n] = cdist(self.x[old:], self.x)
            self._distances[:n, old:n] = self._distances[old:n, :n].T
            self._measured = n
        return self._distances[:n, :n]

    def around(self, xs: Floats, k: int) -> Ints:
        """The union of the k nearest archived points to each of `xs`."""
        if k >= len(self):
            return np.arange(len(self))
        origin = self.best_x
        points = self.x - origin
        # Each row is the squared distance less a constant, which leaves its order alone.
        distances = (2 * (origin - xs)) @ points.T
        distances += np.einsum("ij,ij->i", points, points)
        reach = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
        return np.flatnonzero((distances <= reach).any(axis=0))

    def model(self, kernel: Kernel, among: Ints | None = None) -> Rbf:
        """An RBF of the chosen points, or of all; refitted only when its data may have changed."""
        key = (len(self), b"" if among is None else among.tobytes())
        if kernel not in self._models or self._models[kernel][0] != key:
            x = self.x
            y = self.finite(self.y)
            distances = self.distances
            if among is not None:
                x = x[among]
                y = y[among]
                distances = distances[among].take(among, axis=1)
            self._models[kernel] = key, Rbf(x, y, kernel, distances)
        return self._models[kernel][1]
