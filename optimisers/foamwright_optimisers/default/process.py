"""A Gaussian process with a Matérn 5/2 kernel, a length scale per variable and a warped output.

Equation numbers are those of Rasmussen and Williams, "Gaussian Processes for Machine Learning"
(MIT Press, 2006).
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from scipy.linalg import lapack

from foamwright_optimisers.default.descent import descend
from foamwright_optimisers.default.embedding import Embedding
from foamwright_optimisers.default.posterior import Posterior, distances, factorise, profile
from foamwright_optimisers.default.warps import Warp
from foamwright_optimisers.space import Floats, Ints

W = TypeVar("W", bound=Warp)
View = Callable[[Floats], Floats]

#: The noise's expected variance, as a share of the signal's.
_EXPECTED_NOISE = 1e-3
_LEAST_NOISE = 1e-8
_LEAST_THOROUGH_NOISE = 1e-11
#: A thorough process starts afresh whenever its data have grown by this factor.
_FRESH_GROWTH = 1.3
#: The deviations of the normal priors. Those of lengths and of noise are of their logarithms.
_LENGTH_SPREAD = 1.0
_TABLE_SPREAD = 0.3
_NOISE_SPREAD = 4.0
#: The most calls of the likelihood in a fit from a fresh start, and in each later one.
_FIRST_CALLS = 40
_LATER_CALLS = 15


class Process(Generic[W]):
    """Keeps its hyperparameters from one set of data to the next, so refitting takes few steps.

    They are one vector: the embedding's parameters, the log of the noise's share of the variance,
    and the warp's parameters. The constant mean and the variance have closed forms.
    """

    def __init__(
        self, options: Ints, warp: W, *, view: View = np.asarray, thorough: bool = False
    ) -> None:
        """`view` turns points into the variables that `options` describes.

        A `thorough` process is for an output that must be right over its whole range. It may learn
        less noise, and it also fits from a fresh start now and then, since a fit that has once
        taken fine detail for noise seldom recovers by small steps.
        """
        self.warp = warp
        self._options = options
        self._view = view
        self._is_thorough = thorough
        self._fresh_fit_size = 0
        self._embedding = Embedding(options)
        self._noise_index = self._embedding.size
        self._parameters = np.append(np.zeros(self._embedding.size), np.log(_EXPECTED_NOISE))
        #: The root mean square distance between the points of the last fit; 0 before the first.
        self._extent = 0.0
        self._lessons_since_fit = 0

    @property
    def lengths(self) -> Floats:
        return np.exp(self._parameters[: len(self._options)])

    @property
    def warp_parameters(self) -> Floats:
        return self._parameters[self._noise_index + 1 :]

    def learn(self, points: Floats, values: Floats) -> None:
        """Take new data, and refit the hyperparameters if enough has come since the last time."""
        self._points = points
        self._viewed = self._view(points)
        self.warp.take(values)
        self._lessons_since_fit += 1
        if not self._extent:
            self._parameters = np.append(self._parameters, self.warp.expected)
            self._fit(_LATER_CALLS if self._is_thorough else _FIRST_CALLS)
        elif self._lessons_since_fit >= len(points) / 20:
            self._fit(_LATER_CALLS)

    def posterior(self, unknown: Floats) -> Posterior:
        """`unknown` are points, pending or failed, that have no value but need no more visits.
        The posterior holds until the next `learn`."""
        noise = np.exp(self._parameters[self._noise_index])
        values = self.warp.warped(self.warp_parameters)
        return Posterior(self.coordinates, noise, self._points, values, unknown)

    def coordinates(self, points: Floats) -> Floats:
        """Those in which the kernel measures distance."""
        return self._embedding.coordinates(self._view(points), self._parameters)

    def _fit(self, calls: int) -> None:
        d = len(self._options)
        points = self._viewed
        variances = np.where(self._options, (points != points[0]).mean(0) / 2, points.var(0))
        extent = max(np.sqrt(2 * variances.sum()), 1e-9)
        # The length scales follow the data as they draw together or apart.
        self._parameters[:d] += np.log(extent / (self._extent or 1))
        self._extent = extent
        self._lessons_since_fit = 0
        tables = np.full(self._embedding.size - d, 2.0)
        shortest = np.full(d, np.log(extent / 300))
        longest = np.full(d, np.log(extent * 100))
        least_noise = _LEAST_THOROUGH_NOISE if self._is_thorough else _LEAST_NOISE
        lower = np.r_[shortest, -tables, np.log(least_noise), self.warp.lower]
        upper = np.r_[longest, tables, 0.0, self.warp.upper]
        self._parameters = descend(self._loss, self._parameters, lower, upper, calls, 1e-5)
        if self._is_thorough and len(points) >= _FRESH_GROWTH * self._fresh_fit_size:
            self._fresh_fit_size = len(points)
            start = np.r_[
                np.full(d, np.log(extent / 2)), 0 * tables, np.log(1e-6), self.warp.expected
            ]
            fresh = descend(self._loss, start, lower, upper, _FIRST_CALLS, 1e-5)
            self._parameters = min(self._parameters, fresh, key=lambda each: self._loss(each)[0])

    def _loss(self, parameters: Floats) -> tuple[float, Floats]:
        """The negative log posterior of the hyperparameters, less a constant, and its gradient."""
        loss, gradient = self._likelihood_loss(parameters)

        # Length scales are drawn to their own mean, and that, weakly, to the data's extent.
        d = len(self._options)
        tables = self._embedding.size - d
        mean_length = parameters[:d].mean()
        centres = np.r_[
            np.full(d, mean_length), np.zeros(tables), np.log(_EXPECTED_NOISE), self.warp.expected
        ]
        spreads = np.repeat([_LENGTH_SPREAD, _TABLE_SPREAD, _NOISE_SPREAD], [d, tables, 1])
        spreads = np.append(spreads, self.warp.spreads)
        standardised = (parameters - centres) / spreads
        offset = mean_length - np.log(self._extent)
        gradient += standardised / spreads
        gradient[:d] += offset / d
        return float(loss + standardised @ standardised / 2 + offset**2 / 2), gradient

    def _likelihood_loss(self, parameters: Floats) -> tuple[float, Floats]:
        """With R the (n, n) correlations plus noise, and σ² the likeliest variance, (5.8) becomes
        n/2·log σ² + ½·log det R."""
        warp_parameters = parameters[self._noise_index + 1 :]
        noise = np.exp(parameters[self._noise_index])
        z = self._embedding.coordinates(self._viewed, parameters)
        z -= z[0]
        distance = distances(z, z)
        decay = np.exp(-distance)
        factor = factorise((1 + distance + distance**2 / 3) * decay, noise)
        _, weights, variance = profile(factor, self.warp.warped(warp_parameters))
        loss = len(z) / 2 * np.log(variance) + np.log(factor.diagonal()).sum()

        # (5.9): the slope along any parameter θ is ½·tr(G·∂R/∂θ), where G = R⁻¹ − ααᵀ/σ², and α
        # are the weights. LAPACK gives one triangle of R⁻¹.
        triangle = lapack.dpotri(factor, lower=1)[0]
        inverse = triangle + triangle.T - np.diag(triangle.diagonal())
        along_correlations = inverse - np.outer(weights, weights / variance)
        along_noise = noise * along_correlations.trace() / 2

        # From (4.17), with r = √5·|zᵢ − zⱼ|: ∂Rᵢⱼ/∂zᵢ = 5/3·(1 + r)·exp(−r)·(zⱼ − zᵢ).
        by_pair = along_correlations * (1 + distance) * decay
        along_z = 5 / 3 * (by_pair @ z - by_pair.sum(1)[:, None] * z)
        along_embedding = self._embedding.gradient(self._viewed, parameters, z, along_z)

        warp_loss, along_warp = self.warp.loss(warp_parameters, weights, variance)
        return loss + warp_loss, np.concatenate([along_embedding, [along_noise], along_warp])
