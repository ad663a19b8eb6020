"""Judges a solver while it runs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foamwright.model import Reason
from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam import failures, verdict
from foamwright_service.foam.log import LOG_BYTES, SolverLog, Tail, excerpt, is_by, is_same_time
from foamwright_service.foam.plan import Plan
from foamwright_service.foam.readings import Reading
from foamwright_service.foam.steadiness import Steadiness
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.programs import DIRECT_SOLVERS

# Takes the place of the problem's rule. It is asked after each iteration that has readings, and
# gives a clause of evidence once the run has converged.
StoppingRule = Callable[["Watch"], str | None]


@dataclass(frozen=True)
class Answer:
    known: Values  # the design's values and every output
    evidence: str


class Watch:
    """Reads the log and the function objects' files in the order of their iterations.

    The verdict is that of the first iteration that earns one. So it does not depend on how far
    the solver has run ahead, and the same design always gives the same bits.
    """

    def __init__(
        self,
        fidelity: Fidelity,
        values: Values,
        case: Path,
        log: Path,
        plan: Plan,
        rule: StoppingRule | None = None,
    ) -> None:
        self._fidelity = fidelity
        self._values = values
        self._rule = rule
        self._tail = Tail(log)
        self.plan = plan
        self.log = SolverLog()
        self._readings = [
            Reading(name, output, case, plan.copies.get(str(output.function)))
            for name, output in fidelity.readings.items()
        ]
        self._steadiness = Steadiness(fidelity, values, self._readings, self.log)
        self.iterations = 0  # how many have been judged
        self.answer: Answer | None = None
        for reading in self._readings:
            reading.clear()

    @property
    def history(self) -> dict[str, list[Any]]:
        """Each watched value, at the iterations in `numbers`."""
        return self._steadiness.history.values

    @property
    def numbers(self) -> list[int]:
        return self._steadiness.history.numbers

    def allowances(self) -> dict[str, float]:
        return self._steadiness.allowances()

    def history_csv(self) -> str:
        return self._steadiness.history.as_csv(self.log.iterations[: self.iterations])

    def poll(self) -> None:
        """Sets `answer` once the run has converged; raises Infeasible once it has diverged."""
        if self.answer:
            return
        self.log.feed(self._tail.read())
        has_updated = False
        while self.iterations < self.log.finished and not self.answer:
            number = self.iterations + 1
            evidence = verdict.divergence(self.log.iterations, number)
            if evidence:
                self.iterations = number
                raise Infeasible(Reason.DIVERGED, evidence)
            # Function objects have written an iteration only when the log has gone on from it.
            if number == len(self.log.iterations) and not self.log.ended:
                return
            if not has_updated:
                self._update_readings()
                has_updated = True
            self.iterations = number
            self._judge(self.log.iterations[number - 1].time)

    def exited(self, program: str, status: int) -> None:
        """Raises if the solver, which has exited with this status, has failed."""
        if self.plan.check_mesh:
            self.plan.check_mesh()
        self.poll()
        if self.answer or status == 0:
            return
        self.iterations = len(self.log.iterations)
        if self.log.stopped_by:  # `satisfiedAction abort` ends with a fatal error
            raise verdict.cut_short(self.log.stopped_by, self._when(), "it asked for an abort")
        log = excerpt(self._tail.path, LOG_BYTES)
        failure = failures.of_solver(program, status, log, self.iterations)
        if failure:
            raise failure

    def conclude(self, program: str) -> Answer:
        """The verdict on a solver that has run to its own end."""
        if not self.log.ended:
            raise Fault(f"{program} exited with 0, but its log does not show a finished run.")
        if not self.log.iterations and program not in DIRECT_SOLVERS:
            raise Fault(
                f"{program} ended without an iteration or a time step. Set endTime in "
                'system/controlDict past the start. A program that has none needs role = "other", '
                "and outputs from `measure`."
            )
        if not self.log.iterations:
            return Answer(self._final_outputs(), "It solved its equations directly.")
        if self.plan.is_transient and self._has_reached_end_time():
            end = self.log.iterations[-1].time
            evidence = f"It reached its end time, {end:g}, in {self.iterations} steps."
            return Answer(self._final_outputs(), evidence)
        if self.log.stopped_by:
            return self._conclude_stopped_by_case()
        if self.plan.is_transient:
            raise Infeasible(Reason.NOT_CONVERGED, f"It ended {self._when()}.")
        return self._conclude_steady()

    def _has_reached_end_time(self) -> bool:
        if self.plan.end_time is None:
            return not self.log.stopped_by
        return verdict.has_reached(self.plan.end_time, self.log.iterations)

    def _conclude_steady(self) -> Answer:
        known = self._final_outputs()
        has_settled, evidence = self._steadiness.at_end()
        if has_settled and not self._rule:
            return Answer(known, f"After {self.iterations} iterations, {evidence}.")
        why = "the outputs had not settled" if has_settled else evidence
        limit = f"At its limit of {self.iterations} iterations"
        raise Infeasible(Reason.NOT_CONVERGED, f"{limit}, {why}.")

    def _conclude_stopped_by_case(self) -> Answer:
        """A runTimeControl may end a run once a value or its mean has settled. That must show."""
        conditions = self.log.stopped_by
        has_settled, evidence = self._steadiness.at_end()
        # A transient flow is also still when its time step has collapsed.
        is_alarm = self.plan.is_transient and verdict.raised_alarm(conditions)
        if is_alarm or not has_settled:
            raise verdict.cut_short(conditions, self._when(), evidence)
        opening = f"The case's own runTimeControl ended it {self._when()}"
        return Answer(self._final_outputs(), f"{opening}, when {evidence}.")

    def _when(self) -> str:
        if not self.plan.is_transient or not self.log.iterations:
            return f"after {self.iterations} iterations"
        whole = f" of {self.plan.end_time:g}" if self.plan.end_time is not None else ""
        return f"at t = {self.log.iterations[-1].time:g}{whole}"

    def _update_readings(self) -> None:
        for reading in self._readings:
            reading.update()

    def _judge(self, time: float) -> None:
        for reading in self._readings:
            reading.advance(time)
        for reading in self._readings:
            reading.tidy()
        if not all(each.last and is_same_time(each.last.time, time) for each in self._readings):
            return
        latest = {reading.name: reading.latest() for reading in self._readings}
        self._require_sound(latest, in_range=False)
        known = self._fidelity.outputs(self._values, latest)
        self._steadiness.note(self.iterations, known)
        evidence = None
        if self._rule:
            evidence = self._rule(self)
        elif self.plan.may_stop_solver:
            targets = self.plan.residual_targets
            evidence = self._steadiness.early_stop(self.plan.stops_once_settled, targets)
        if evidence:
            self.answer = Answer(self._known(), f"After {self.iterations} iterations, {evidence}.")

    def _final_outputs(self) -> Values:
        """A later step may have written some of them."""
        self._update_readings()
        end = self.log.iterations[-1].time if self.log.iterations else -math.inf
        for reading in self._readings:
            reading.advance(math.inf)
            if not reading.last:
                raise reading.missing()
            if reading.output.over == "last" and not is_by(end, reading.last.time):
                raise reading.fault(
                    f"was last written at {reading.last.time:g}, but the run ended at {end:g}. "
                    "Give its function object writeControl timeStep and writeInterval 1."
                )
        return self._known()

    def _known(self) -> Values:
        final = {reading.name: reading.final() for reading in self._readings}
        self._require_sound(final, in_range=True)
        return self._fidelity.outputs(self._values, final)

    def _require_sound(self, readings: Values, in_range: bool) -> None:
        evidence = verdict.unsound(readings, self._fidelity.readings, in_range)
        if evidence:
            raise Infeasible(Reason.DIVERGED, f"{evidence} at iteration {self.iterations}.")
