"""What every stage of tuning goes by."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.fast.stopping import Rule
from foamwright_service.tuning.converged import Converged
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.survey import Survey
from foamwright_service.tuning.trace import Trace
from foamwright_service.tuning.trials import Trials

Tell = Callable[[str, str], None]  # is given the stage, and what has just happened


@dataclass(frozen=True)
class Setting:
    trials: Trials
    tell: Tell
    survey: Survey
    tolerance: float  # the error that a typical design may have
    baseline: Sample
    own: Trace  # the baseline, solved as it was written
    usual: Trace  # the same, but carried on if it had stopped short
    truth: Mapping[str, Reals]  # its outputs, once it had converged
    noise: float  # by how much the outputs still moved then

    @property
    def allowed_bias(self) -> float:
        """How far a recipe's converged answer may lie from that of the case's own, in the race."""
        return 0.6 * self.tolerance + self.noise

    def converged(
        self, window: int, residual: float | None = None, patience: float = math.inf
    ) -> Converged:
        def rule(share: float, residual: float | None) -> Rule:
            return Rule(
                window=window,
                tolerance=max(share * self.tolerance, 2 * self.noise),
                residual=residual,
                least_sizes=self.usual.least_sizes,
            )

        return Converged(rule(0.2, residual), rule(0.8, residual and 3 * residual), patience)
