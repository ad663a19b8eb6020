"""The record of one trial solve."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from foamwright.model import Reason
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast import stopping
from foamwright_service.fast.flow import Flow


@dataclass(frozen=True)
class Trace:
    """The arrays have a row for each iteration at which the outputs were read."""

    failure: str | None  # why it gave no answer
    is_meshed: bool  # whether it got as far as the solver
    is_steady: bool
    cpu_s: float
    history: Mapping[str, Reals] = field(default_factory=dict)
    residuals: Reals = field(default_factory=lambda: np.empty(0))  # the typical one
    solver_s: Reals = field(default_factory=lambda: np.empty(0))  # the solver's CPU so far
    overhead_s: float = 0.0  # all the other CPU
    iterations: int = 0
    equations: list[str] = field(default_factory=list)
    least_sizes: dict[str, float] = field(default_factory=dict)
    flow: Flow | None = None
    on_target: int | None = None  # the first row that met the case's residualControl

    @property
    def plain_cpu_s(self) -> float:
        """What OpenFOAM alone would have spent, since it stops at its residualControl."""
        return float(self.solver_s[-1 if self.on_target is None else self.on_target])

    @property
    def answer(self) -> dict[str, Reals]:
        return stopping.last_of(self.history)

    @property
    def stopped_short(self) -> bool:
        """Whether it was sound, but reached its limit of iterations."""
        return bool(self.failure and self.failure.startswith(Reason.NOT_CONVERGED))

    def followed_by(self, later: "Trace") -> "Trace":
        """The two as one solve."""
        return replace(
            later,
            cpu_s=self.cpu_s + later.cpu_s,
            history={
                name: np.concatenate([values, later.history[name]])
                for name, values in self.history.items()
            },
            residuals=np.concatenate([self.residuals, later.residuals]),
            solver_s=np.concatenate([self.solver_s, self.solver_s[-1] + later.solver_s]),
            iterations=self.iterations + later.iterations,
            flow=later.flow or self.flow,
        )

    def errors(self, truth: Mapping[str, Reals] | None = None) -> Reals:
        """The largest error from each iteration on, so that passing by the answer counts for
        nothing. Without a `truth`, it is against the trace's own end."""
        distances = stopping.distances(self.history, truth or self.answer, self.least_sizes)
        return np.maximum.accumulate(distances[::-1])[::-1]

    def settled_at(self, error: float) -> int:
        """The first row from which it stays within `error` of its end."""
        return int(np.argmax(self.errors() <= error))

    def cpu_s_at(self, row: int) -> float:
        """What it would have cost, had it been stopped there. The solver makes one more."""
        return self.overhead_s + float(self.solver_s[min(row + 1, len(self.solver_s) - 1)])
