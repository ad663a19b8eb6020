"""What the searches of a model have in common, and those that need no population."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

from foamwright_optimisers.space import Floats
from foamwright_optimisers.toolkit.rbf import Rbf

#: Maps (m, d) points to m predictions.
Model = Callable[[Floats], Floats]
#: The lower and the upper corner.
Box = tuple[Floats, Floats]


class Stall:
    """Says when so many generations in a row have each improved by at most `tolerance`."""

    def __init__(self, generations: int, tolerance: float) -> None:
        self._generations = generations
        self._tolerance = tolerance
        self._best = np.inf
        self._count = 0

    def reached(self, scores: Floats) -> bool:
        best = min(self._best, float(scores.min()))
        self._count = 0 if self._best - best > self._tolerance else self._count + 1
        self._best = best
        return self._count >= self._generations


def clip(xs: Floats, box: Box) -> Floats:
    """In place."""
    return np.minimum(np.maximum(xs, box[0], out=xs), box[1], out=xs)


def full_crossover(rng: np.random.Generator, model: Rbf, start: Floats) -> Floats:
    """Give each coordinate in turn the training value that the model likes best there."""
    x = start.copy()
    for axis in rng.permutation(len(x)):
        trials = np.tile(x, (len(model.points), 1))
        trials[:, axis] = model.points[:, axis]
        x = trials[model(trials).argmin()]
    return x


def sqp(model: Rbf, start: Floats, box: Box) -> Floats:
    found = minimize(model.with_gradient, start, jac=True, method="SLSQP", bounds=Bounds(*box))
    return np.asarray(found.x) if np.isfinite(found.x).all() else start


def quasi_newton(model: Rbf, start: Floats, box: Box, gradients: int) -> Floats:
    found = minimize(
        model.with_gradient,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(*box),
        options={"maxfun": gradients},
    )
    return np.asarray(found.x) if np.isfinite(found.x).all() else start
