"""When a trial has gone far enough for its answer to stand as the design's true one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from foamwright_service.fast.stopping import History, Rule


@dataclass(frozen=True)
class Converged:
    """Some flows never come to rest, but swing a little about their answer. After `patience`
    iterations, such a flow need only meet the `lenient` rule."""

    strict: Rule
    lenient: Rule
    patience: float = math.inf

    @property
    def least_sizes(self) -> dict[str, float]:
        return self.strict.least_sizes

    def evidence(self, history: History, residuals: Mapping[str, float]) -> str | None:
        is_late = min(map(len, history.values())) > self.patience
        return (self.lenient if is_late else self.strict).evidence(history, residuals)
