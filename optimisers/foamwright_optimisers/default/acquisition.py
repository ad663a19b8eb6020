"""How much a point promises. Every score is higher for better, at each of (q, d) points."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import erfcx, log_ndtr

from foamwright_optimisers.default.boxes import Boxes
from foamwright_optimisers.default.posterior import Posterior
from foamwright_optimisers.space import Bools, Floats

#: The lower confidence bound lies this many standard deviations below the mean.
_OPTIMISM = 4.5
#: The chance of being solved counts this many times over. Beyond a hidden constraint the other
#: models are never corrected, so their promise there would outbid a fair weight again and again.
_CAUTION = 4


class Gain(Protocol):
    def expected(self, points: Floats) -> Floats:
        """The log of the expected gain, were the point feasible."""

    def smooth(self, points: Floats) -> Floats:
        """A score of the same trend, for a gradient method to follow along the limits."""


@dataclass(frozen=True)
class Improvement:
    """Of one objective on its `best` warped value."""

    objective: Posterior
    best: float

    def expected(self, points: Floats) -> Floats:
        mean, variance = self.objective(points)
        deviation = np.sqrt(variance)
        return np.asarray(np.log(deviation) + log_improvement((self.best - mean) / deviation))

    def smooth(self, points: Floats) -> Floats:
        return -self.objective.mean(points)

    def optimism(self, points: Floats) -> Floats:
        """The lower confidence bound, negated, in the prior's standard deviations."""
        mean, variance = self.objective(points)
        bound = mean - _OPTIMISM * np.sqrt(variance)
        return np.asarray(-bound / np.sqrt(self.objective.variance))


@dataclass(frozen=True)
class HypervolumeImprovement:
    """Of several objectives on their front. `predict` gives their means and deviations, (q, m).

    A point y adds Πⱼ (uⱼ − max(lⱼ, yⱼ))⁺ of a box from l to u. The objectives' models are
    independent, so its expectation is Πⱼ (EIⱼ(uⱼ) − EIⱼ(lⱼ)), where EIⱼ(t) is the expected
    improvement of objective j on t. The boxes are disjoint, so their expectations add up.
    """

    predict: Callable[[Floats], tuple[Floats, Floats]]
    boxes: Boxes

    def expected(self, points: Floats) -> Floats:
        means, deviations = self.predict(points)
        # Each box's product is Πⱼ EIⱼ(uⱼ), kept as a log, times Πⱼ (1 − EIⱼ(lⱼ) / EIⱼ(uⱼ)).
        log_whole = np.zeros((len(points), len(self.boxes.upper)))
        share = np.ones_like(log_whole)
        for j, levels in enumerate(self.boxes.levels.T):
            at_levels = log_improvement((levels - means[:, j, None]) / deviations[:, j, None])
            upper = at_levels[:, self.boxes.upper[:, j]]
            lower = at_levels[:, self.boxes.lower[:, j]]
            log_whole += upper
            share *= -np.expm1(np.minimum(lower - upper, 0))
        largest = log_whole.max(axis=1)
        total = np.einsum("ij,ij->i", np.exp(log_whole - largest[:, None]), share)
        log_total = largest + np.log(np.maximum(total, 1e-300))
        return np.asarray(log_total + np.log(deviations).sum(axis=1))

    def smooth(self, points: Floats) -> Floats:
        return self.expected(points)


class NoGain:
    """While no design is feasible, any feasible one is as welcome as another."""

    def expected(self, points: Floats) -> Floats:
        return np.zeros(len(points))

    def smooth(self, points: Floats) -> Floats:
        return self.expected(points)


@dataclass(frozen=True)
class Feasibility:
    """The chance that a point is solved and meets every limit, each taken to be independent, as in
    Gardner et al., "Bayesian Optimization with Inequality Constraints" (ICML 2014).

    `limits` holds each margin's model, with its warped zero. `verdicts` models +1 for solved and
    −1 for failed, and is None until a design has failed.
    """

    limits: list[tuple[Posterior, float]]
    verdicts: Posterior | None

    def log_chance(self, points: Floats) -> Floats | float:
        total: Floats | float = 0.0
        if self.verdicts:
            mean, deviation = self.verdicts.noisy(points)
            total = _CAUTION * log_ndtr(mean / deviation)
        if self.limits:
            means, deviations = self.margins(points)
            total = total + log_ndtr(means / deviations).sum(axis=1)
        return total

    def is_likely(self, points: Floats) -> Bools:
        """Which points are predicted to meet every limit."""
        return np.asarray((self.mean_margins(points) >= 0).all(axis=1))

    def mean_margins(self, points: Floats) -> Floats:
        means = [model.mean(points) - zero for model, zero in self.limits]
        return np.reshape(means, (len(self.limits), len(points))).T

    def margins(self, points: Floats) -> tuple[Floats, Floats]:
        """The means and deviations of the warped margins, (q, limits). A limit holds from 0 up."""
        means = np.empty((len(points), len(self.limits)))
        deviations = np.empty_like(means)
        for index, (model, zero) in enumerate(self.limits):
            mean, deviations[:, index] = model.noisy(points)
            means[:, index] = mean - zero
        return means, deviations


@dataclass(frozen=True)
class Acquisition:
    gain: Gain
    feasibility: Feasibility

    def improvement(self, points: Floats) -> Floats:
        """The log of the expected gain times the chance of being feasible."""
        return self.gain.expected(points) + self.feasibility.log_chance(points)

    def optimism(self, points: Floats) -> Floats:
        """A bolder score, where there is one objective and no limit."""
        if self.feasibility.limits or not isinstance(self.gain, Improvement):
            return self.improvement(points)
        return self.gain.optimism(points) + self.feasibility.log_chance(points)


def log_improvement(z: Floats) -> Floats:
    """log(z·Φ(z) + φ(z)): the expected improvement of a standard normal variable on z.

    It is written as φ(z)·(1 + z·Φ(z)/φ(z)), with Mills's ratio Φ/φ from erfcx, which keeps a slope
    where the improvement itself underflows (Ament et al., "Unexpected Improvements to Expected
    Improvement", NeurIPS 2023). Above 20 it goes on as log z, and below −1000 as −z²/2.
    """
    inside = np.clip(z, -1e3, 20)
    mills_ratio = np.sqrt(np.pi / 2) * erfcx(-inside / np.sqrt(2))
    at_inside = np.log1p(inside * mills_ratio) - inside**2 / 2 - np.log(2 * np.pi) / 2
    above = np.log(np.maximum(z, 20) / 20)
    below = (np.minimum(z, -1e3) ** 2 - 1e6) / 2
    return np.asarray(at_inside + above - below)
