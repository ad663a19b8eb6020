"""How much a point promises."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, log_ndtr

from foamwright_optimisers.default.posterior import Posterior
from foamwright_optimisers.space import Floats

_DEVIATIONS = 4.5


@dataclass(frozen=True)
class Acquisition:
    """Scores of points, higher for better, each weighted by the chance of being feasible.

    `verdicts` models +1 for feasible and −1 for failed, and is None until a design has failed.
    The chance counts several times over: beyond a hidden constraint the objective's model is
    never corrected, so its promise there would outbid a fair weight again and again.
    """

    objective: Posterior
    best: float
    verdicts: Posterior | None

    def improvement(self, points: Floats) -> Floats:
        """The log of the expected improvement on `best`."""
        mean, variance = self.objective(points)
        deviation = np.sqrt(variance)
        expected = np.log(deviation) + log_improvement((self.best - mean) / deviation)
        return np.asarray(expected + self._caution(points))

    def optimism(self, points: Floats) -> Floats:
        """The lower confidence bound, negated, in the prior's standard deviations."""
        mean, variance = self.objective(points)
        bound = (mean - _DEVIATIONS * np.sqrt(variance)) / np.sqrt(self.objective.variance)
        return np.asarray(self._caution(points) - bound)

    def _caution(self, points: Floats) -> Floats | float:
        if self.verdicts is None:
            return 0.0
        mean, variance = self.verdicts(points)
        noise = self.verdicts.noise * self.verdicts.variance
        return np.asarray(4 * log_ndtr(mean / np.sqrt(variance + noise)))


def log_improvement(z: Floats) -> Floats:
    """log(z·cdf(z) + pdf(z)), which keeps a slope where the improvement itself underflows
    (Ament et al., "Unexpected Improvements to Expected Improvement", NeurIPS 2023)."""
    near = np.clip(z, -1e3, 20)
    mills = np.sqrt(np.pi / 2) * erfcx(-near / np.sqrt(2))
    inner = np.log1p(near * mills) - near**2 / 2 - np.log(2 * np.pi) / 2
    return np.asarray(inner + np.log(np.maximum(z, 20) / 20) - (np.minimum(z, -1e3) ** 2 - 1e6) / 2)
