"""When a solve that began near its answer may stop.

The default rule must estimate how far the outputs have yet to go, which takes tens of iterations.
Tuning has seen how this case converges, so three fitted numbers can tell much sooner.
"""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from foamwright_service.casekit.foamfile import Reals

History = Mapping[str, Sequence[Any] | Reals]  # each output's values, by iteration


class Rule(BaseModel, frozen=True):
    """No output may have moved by more than `tolerance` of its size over the last `window`
    iterations, or over the last quarter of a longer run. The residuals must be low too."""

    window: int = Field(ge=1)
    tolerance: float = Field(gt=0)
    residual: float | None = None
    least_sizes: dict[str, float] = {}  # an output that is nearer to zero counts as this large

    def evidence(self, history: History, residuals: Mapping[str, float]) -> str | None:
        count = min(map(len, history.values()))
        span = int(self.span(np.array(count)))
        if count <= span or typical(residuals) > (self.residual or np.inf):
            return None
        recent = {name: values[-span - 1 :] for name, values in history.items()}
        moved = distances(recent, last_of(recent), self.least_sizes).max()
        if not moved <= self.tolerance:
            return None
        return f"no output had moved by more than {moved * 100:.2g}% over the last {span}"

    def span(self, counts: NDArray[np.int_]) -> NDArray[np.int_]:
        """How many iterations it looks back over, after each of these numbers of them."""
        return np.maximum(self.window, counts // 4)


def typical(residuals: Mapping[str, float]) -> float:
    """The median, because the residual of a component that is zero everywhere is only noise."""
    return statistics.median(residuals.values() or [0.0])


def last_of(history: History) -> dict[str, Reals]:
    return {name: np.asarray(values[-1], float) for name, values in history.items()}


def distances(
    history: History, target: Mapping[str, Reals], least_sizes: Mapping[str, float]
) -> Reals:
    """For each iteration, the largest distance of an output from `target`, over its size there.

    The size of an array is that of its largest element.
    """
    shares = []
    for name, values in history.items():
        gaps = np.abs(np.asarray(values, float) - target[name]).reshape(len(values), -1)
        size = max(np.abs(target[name]).max(), least_sizes.get(name, 0), np.finfo(float).tiny)
        shares.append(np.minimum(gaps.max(axis=1), 1e6 * size) / size)
    return np.asarray(np.max(shares, axis=0))
