"""Rising maps of an output, under which it looks more like a Gaussian process.

A warp's parameters are learnt with the kernel's, as in Snelson, Rasmussen and Ghahramani, "Warped
Gaussian Processes" (NeurIPS 2003): the likelihood of the values y is that of the warped values
w(y), times the product of the slopes w′(y).
"""

import numpy as np

from foamwright_optimisers.space import Floats

#: Values that differ by no more than this share of their range are tied.
TIE = 1e-12


class Warp:
    """Leaves the values as they are. Each array has an entry for each parameter of the warp."""

    #: The mean and the deviation of the parameters' normal prior, and their bounds. The one
    #: parameter here is idle, but without it sums round differently and stored runs do not replay.
    expected = np.log([3.0])
    spreads = np.array([2.0])
    lower = np.log([1.0])
    upper = np.log([1e3])

    def take(self, values: Floats) -> None:
        """Hold new data, (n,)."""
        self._values = values

    def warped(self, parameters: Floats) -> Floats:
        return self._values

    def loss(self, parameters: Floats, weights: Floats, variance: float) -> tuple[float, Floats]:
        """−Σ log w′(y), which the warp adds to the negative log likelihood, and the gradient of
        that whole likelihood along the parameters. Its slope along w is weights / variance."""
        return 0.0, np.zeros(1)


class TailWarp(Warp):
    """For a lone objective, of which only the low values matter.

    A simulation's worst values can be a hundred times its typical ones. So values are scaled to
    u = 0 at the least and 1 at the median, and cut off at 6. Then w = c·log(1 + u/c), where the
    knee c is learnt. The one parameter is log c, expected near log 3.
    """

    _CUT_OFF = 6.0

    def take(self, values: Floats) -> None:
        excess = values / 2 - values.min() / 2  # Halved, so that no difference overflows.
        scale = np.median(excess) or excess.max() or 1.0
        self._scaled = np.minimum(excess / self._CUT_OFF, scale) / scale * self._CUT_OFF

    def warped(self, parameters: Floats) -> Floats:
        knee = np.exp(parameters[0])
        return np.asarray(knee * np.log1p(self._scaled / knee))

    def loss(self, parameters: Floats, weights: Floats, variance: float) -> tuple[float, Floats]:
        # w′ = 1 / (1 + u/c). With s = u / (c + u), ∂w/∂log c = w − c·s and ∂log w′/∂log c = s.
        knee = np.exp(parameters[0])
        share = self._scaled / (knee + self._scaled)
        slope = weights @ (self.warped(parameters) - knee * share) / variance - share.sum()
        return np.log1p(self._scaled / knee).sum(), np.array([slope])


class TwoSidedWarp(Warp):
    """For an output that matters over its whole range, and may have a long tail on either side.

    With u = 0 at the least value and 1 at the greatest, w = log(u + a) − log(1 − u + b), as in
    Johnson's bounded family of distributions. Large knees a and b make it a straight line. A small
    b suits the margin of a limit on a stress, say, since it models the logarithm of that stress.
    Beyond the data, it goes on straight.

    The parameters are the logarithms of the knees in the output's own unit, so that they keep
    their meaning when new data widen the range.
    """

    spreads = np.array([3.0, 3.0])

    def take(self, values: Floats) -> None:
        # All are halved, so that no difference overflows.
        self._least = values.min() / 2
        self._range = values.max() / 2 - self._least or abs(self._least) or 1.0
        self._scaled = (values / 2 - self._least) / self._range
        # The likelihood has no maximum as a knee shrinks onto the last value, hence its bound.
        median = np.median(self._scaled)
        least_knees = np.maximum(0.02 * np.array([median, 1 - median]), 1e-9)
        # Nor can a logarithm describe a floor or a ceiling, on which several values lie.
        at_ends = np.array([np.sum(self._scaled <= TIE), np.sum(self._scaled >= 1 - TIE)])
        least_knees[at_ends > 1] = 0.3
        self.expected = np.full(2, np.log(self._range))
        self.lower = self.expected + np.log(least_knees)
        self.upper = self.expected + np.log(1e3)

    def warped(self, parameters: Floats) -> Floats:
        below, above = self._gaps(self._scaled, parameters)
        return np.asarray(np.log(below / above))

    def loss(self, parameters: Floats, weights: Floats, variance: float) -> tuple[float, Floats]:
        a, b = self._knees(parameters)
        below, above = self._gaps(self._scaled, parameters)
        slopes = 1 / below + 1 / above
        along_a = weights @ (a / below) / variance + np.sum(a / below**2 / slopes)
        along_b = -weights @ (b / above) / variance + np.sum(b / above**2 / slopes)
        return -np.log(slopes).sum(), np.array([along_a, along_b])

    def forward(self, value: float, parameters: Floats) -> float:
        """Any value, warped."""
        scaled = np.array((value / 2 - self._least) / self._range)
        inside = scaled.clip(0, 1)
        below, above = self._gaps(inside, parameters)
        return float(np.log(below / above) + (scaled - inside) * (1 / below + 1 / above))

    def backward(self, warped: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        """The values that warped ones stand for, and the slopes dy/dw there."""
        a, b = self._knees(parameters)
        inside = warped.clip(np.log(a / (1 + b)), np.log((1 + a) / b))
        below = (1 + a + b) / (1 + np.exp(-inside))
        slopes = below / (1 + np.exp(inside))
        scaled = below - a + (warped - inside) * slopes
        return 2 * (self._least + scaled * self._range), 2 * slopes * self._range

    def _knees(self, parameters: Floats) -> Floats:
        return np.asarray(np.exp(parameters.clip(self.lower, self.upper) - self.expected))

    def _gaps(self, scaled: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        """u + a and 1 − u + b."""
        a, b = self._knees(parameters)
        return scaled + a, 1 - scaled + b
