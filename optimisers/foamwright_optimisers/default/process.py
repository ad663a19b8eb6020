"""A Gaussian process with a Matérn 5/2 kernel, a length scale per variable and a warped output."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from foamwright_optimisers.default.descent import descend
from foamwright_optimisers.default.embedding import Embedding
from foamwright_optimisers.default.posterior import Posterior, distances, factorise, profile
from foamwright_optimisers.space import Floats, Ints

_NOISE, _KNEE = np.log([1e-8, 1e-3, 1.0]), np.log([1.0, 3.0, 1e3])  # least, expected, most
_LENGTH_SPREAD, _TABLE_SPREAD, _NOISE_SPREAD, _KNEE_SPREAD = 1.0, 0.3, 4.0, 2.0
_WORST = 6.0


class Process:
    """Keeps its hyperparameters from one set of data to the next, so refitting takes few steps.

    A simulation's worst values can be a hundred times its typical ones. So values are scaled to
    u = 0 at the least and 1 at the median and cut off at 6, and the process models c·log(1 + u/c),
    where the knee c is learnt with the rest. The mean and the variance are profiled out.
    """

    def __init__(
        self, options: Ints, *, warp: bool = True, view: Callable[[Floats], Floats] = np.asarray
    ) -> None:
        """`view` turns points into the variables that `options` describes."""
        self._view = view
        self._embedding, self._options, self._warp = Embedding(options), options, warp
        #: The embedding's parameters, then the logs of the noise's share and of the knee.
        self._parameters = np.append(np.zeros(self._embedding.size), [_NOISE[1], _KNEE[1]])
        self._reach = 0.0
        self._unfitted = 0

    @property
    def lengths(self) -> Floats:
        return np.exp(self._parameters[: len(self._options)])

    def learn(self, points: Floats, values: Floats) -> None:
        """Take new data, and refit the hyperparameters if enough has come since the last time."""
        self._given, self._points, self._scaled = points, self._view(points), values
        if self._warp:
            excess = values / 2 - values.min() / 2  # halved, so that no difference overflows
            scale = np.median(excess) or excess.max() or 1.0
            self._scaled = np.minimum(excess / _WORST, scale) / scale * _WORST
        self._unfitted += 1
        if not self._reach or self._unfitted >= len(points) / 20:
            self._fit()

    def posterior(self, unknown: Floats) -> Posterior:
        """`unknown` are points, pending or failed, that have no value but need no more visits.
        The posterior holds until the next `learn`."""
        noise, values = np.exp(self._parameters[-2]), self._warped(self._parameters)
        return Posterior(self.coordinates, noise, self._given, values, unknown)

    def coordinates(self, points: Floats) -> Floats:
        """Those in which the kernel measures distance."""
        return self._embedding.coordinates(self._view(points), self._parameters)

    def _fit(self) -> None:
        d, points = len(self._options), self._points
        variances = np.where(self._options, (points != points[0]).mean(0) / 2, points.var(0))
        reach = max(np.sqrt(2 * variances.sum()), 1e-9)
        self._parameters[:d] += np.log(reach / (self._reach or 1))
        steps, self._reach, self._unfitted = 15 if self._reach else 40, reach, 0
        tables = np.full(self._embedding.size - d, 2.0)
        lower = np.r_[np.full(d, np.log(reach / 300)), -tables, _NOISE[0], _KNEE[0]]
        upper = np.r_[np.full(d, np.log(reach * 100)), tables, _NOISE[2], _KNEE[2]]
        self._parameters = descend(self._loss, self._parameters, lower, upper, steps, 1e-5)

    def _warped(self, parameters: Floats) -> Floats:
        knee = np.exp(parameters[-1])
        return np.asarray(knee * np.log1p(self._scaled / knee)) if self._warp else self._scaled

    def _loss(self, parameters: Floats) -> tuple[float, Floats]:
        """The negative log posterior of the hyperparameters, and its gradient."""
        z = self._embedding.coordinates(self._points, parameters)
        z -= z[0]
        n, (noise, knee), values = len(z), np.exp(parameters[-2:]), self._warped(parameters)
        distance = distances(z, z)
        decay = np.exp(-distance)
        factor = factorise((1 + distance + distance**2 / 3) * decay, noise)
        _, weights, variance = profile(factor, values)
        loss = n / 2 * np.log(variance) + np.log(factor.diagonal()).sum()

        half = lapack.dpotri(factor, lower=1)[0]
        slack = half + half.T - np.diag(half.diagonal()) - np.outer(weights, weights / variance)
        pull = slack * (1 + distance) * decay
        slopes = 5 / 3 * (pull @ z - pull.sum(1)[:, None] * z)
        along = self._embedding.gradient(self._points, parameters, z, slopes)
        gradient = np.append(along, [noise * slack.trace() / 2, 0])
        if self._warp:
            share = self._scaled / (knee + self._scaled)
            loss += np.log1p(self._scaled / knee).sum()
            gradient[-1] = weights @ (values - knee * share) / variance - share.sum()

        # Length scales are drawn to their own mean, and that, weakly, to the data's extent.
        d = len(self._options)
        mean = parameters[:d].mean()
        centres = np.r_[np.full(d, mean), np.zeros(len(along) - d), _NOISE[1], _KNEE[1]]
        spreads = np.repeat(
            [_LENGTH_SPREAD, _TABLE_SPREAD, _NOISE_SPREAD, _KNEE_SPREAD], [d, len(along) - d, 1, 1]
        )
        away, offset = (parameters - centres) / spreads, mean - np.log(self._reach)
        gradient += away / spreads
        gradient[:d] += offset / d
        return float(loss + away @ away / 2 + offset**2 / 2), gradient
