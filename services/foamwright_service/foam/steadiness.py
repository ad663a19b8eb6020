"""Applies a problem's convergence rule to a run's readings as they come."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from foamwright.model import Floats
from foamwright_service.foam import settling
from foamwright_service.foam.history import History
from foamwright_service.foam.log import SolverLog
from foamwright_service.foam.readings import Reading
from foamwright_service.foam.settling import Judgement
from foamwright_service.problems.expressions import Expression
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.formulas import compute

# A component below this share of its vector is held to the tolerance of one that size. The lift of
# a symmetric body is all noise, and would never settle to a share of itself.
_SMALLEST_COMPONENT = 1e-3
# With no history of the outputs, residuals this small are the evidence.
_VANISHING_RESIDUAL = 1e-6
_QUIET = f"stayed level and below {settling.QUIET_RESIDUAL:g} for half of the run"
_UNRECORDED = (
    "nothing showed that the outputs had settled: they were written only once, and the residuals "
    f"had not {_QUIET}. Put their function objects in system/controlDict, or raise endTime"
)


class Steadiness:
    def __init__(
        self, fidelity: Fidelity, values: Values, readings: Sequence[Reading], log: SolverLog
    ) -> None:
        self._fidelity = fidelity
        self._values = values
        self._readings = readings
        self._log = log
        self._rule = fidelity.recipe.convergence
        self._has_hook = fidelity.hooks.has("converged")
        self.history = History(fidelity.watched, keeps_whole_arrays=self._has_hook)
        # A mean over time can settle while the value itself swings.
        has_statistics = any(reading.output.over != "last" for reading in readings)
        self._statistics = History(fidelity.watched) if has_statistics else None
        self._checks = settling.checks(self._rule)
        self._next_check = next(self._checks)

    def note(self, number: int, known: Values) -> None:
        """Takes in an iteration for which every reading has a new value."""
        self.history.add(number, self._watched(known), self._log.iterations[number - 1].residuals)
        if self._statistics:
            so_far = {reading.name: reading.so_far() for reading in self._readings}
            self._statistics.add(number, self._watched_with(so_far), {})

    def early_stop(self, stops_once_settled: bool, targets: Mapping[str, float]) -> str | None:
        """The evidence on which the run may end with the iteration that was noted last."""
        if self.history.numbers[-1] < self._rule.min_iterations:
            return None
        judgement = None
        if stops_once_settled:
            judgement = self._ask_hook()
            if judgement is None and self._is_due():
                judgement = self._judge(is_last=False)
        elif self._is_due() and settling.meets(targets, self._now()):
            judgement = self._ask_hook() or self._judge(is_last=False)
        return judgement.evidence if judgement and judgement.has_settled else None

    def at_end(self) -> Judgement:
        """For a run that has come to its own end."""
        count = len(self._log.iterations)
        is_unrecorded = len(self.history.numbers) < 2 <= count
        if self._log.met_residual_targets and self._rule.rule == "window":
            return Judgement(True, "it met its residual targets")
        if count < self._rule.min_iterations:
            return Judgement(False, f"it needs {self._rule.min_iterations} iterations at least")
        said = self._ask_hook()
        if said is not None and not is_unrecorded:
            return said
        # A linear problem, such as conduction, is solved in too few iterations to have a history.
        typical = self._log.iterations[-1].typical_residual
        if typical < _VANISHING_RESIDUAL and (is_unrecorded or count < self._rule.window):
            return Judgement(True, f"the residuals had fallen to about {typical:.2g}")
        if not is_unrecorded:
            return self._judge(is_last=True)
        if settling.has_stayed_quiet([each.typical_residual for each in self._log.iterations]):
            return Judgement(True, f"the residuals had {_QUIET}")
        return Judgement(False, _UNRECORDED)

    def allowances(self) -> dict[str, float]:
        """How far each watched value may move because of readings that are as good as zero."""
        outputs = self._fidelity.recipe.outputs
        allowances = {name: output.absolute for name, output in outputs.items()}
        latest = {reading.name: reading.latest() for reading in self._readings}
        for reading in self._readings:
            scale = _SMALLEST_COMPONENT * reading.last.scale if reading.last else 0.0
            slack = max(self._rule.tolerance * scale, reading.output.absolute)
            if slack <= self._rule.tolerance * np.abs(latest[reading.name]).max():
                continue
            before = self._watched_with(latest)
            after = self._watched_with(latest | {reading.name: latest[reading.name] + slack})
            for name in before:
                change = float(np.abs(np.subtract(after[name], before[name], dtype=float)).max())
                allowances[name] = max(allowances.get(name, 0.0), change)
        return allowances

    def _is_due(self) -> bool:
        if self._rule.rule == "window":
            return True
        if len(self.history.numbers) < self._next_check:
            return False
        self._next_check = next(self._checks)
        return True

    def _judge(self, is_last: bool) -> Judgement:
        if self._rule.rule == "window":
            return settling.flat(self._rule, self.history.numbers, self.history.values, self._now())
        residuals = self.history.residuals()
        allowances = self.allowances()
        judgement = settling.judge(
            self._of_the_flow(self.history), residuals, self._rule, is_last, allowances
        )
        if judgement.has_settled or not self._statistics:
            return judgement
        # The residuals of a flow that swings stay high, and say nothing of its mean.
        return settling.judge(
            self._of_the_flow(self._statistics), {}, self._rule, is_last, allowances
        )

    def _of_the_flow(self, history: History) -> dict[str, Floats]:
        """Leaves out what follows from the design alone, such as a volume."""
        watched = self._fidelity.watched
        arrays = history.arrays()
        return {name: arrays[name] for name in arrays if watched[name].names & self._flow_outputs}

    @functools.cached_property
    def _flow_outputs(self) -> set[str]:
        found: set[str] = set()
        for name, output in self._fidelity.recipe.outputs.items():
            if not output.expression or Expression(output.expression).names & found:
                found.add(name)
        return found

    def _ask_hook(self) -> Judgement | None:
        if not (self._has_hook and self.history.numbers):
            return None
        values = self._values | {"residuals": self._now()}
        said = self._fidelity.hooks.call("converged", self.history.arrays(), values)
        if said is None:
            return None
        if isinstance(said, str):
            return Judgement(True, said)
        names = ", ".join(self.history.values)
        return Judgement(bool(said), f"{names} had {'' if said else 'not '}settled")

    def _now(self) -> dict[str, float]:
        numbers = self.history.numbers
        return self._log.iterations[numbers[-1] - 1].residuals if numbers else {}

    def _watched_with(self, readings: Values) -> Values:
        return self._watched(self._fidelity.outputs(self._values, readings))

    def _watched(self, known: Values) -> Values:
        watched = self._fidelity.watched
        return {name: compute(watched[name], known) for name in watched}
