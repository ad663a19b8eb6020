"""Judges a solver while it runs."""

import csv
import io
import math
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam import verdict
from foamwright_service.foam.log import SolverLog, Tail
from foamwright_service.foam.readings import Readings
from foamwright_service.problems.fidelity import Fidelity, Values


@dataclass(frozen=True)
class Answer:
    known: Values  # the design's values and every output
    evidence: str


class Watch:
    """Reads the log and the function objects' tables in the order of their iterations.

    The verdict is that of the first iteration that earns one. So it does not depend on how far
    the solver has run ahead, and the same design always gives the same bits.
    """

    def __init__(self, fidelity: Fidelity, values: Values, log: Path) -> None:
        self._fidelity, self._values, self._rule = fidelity, values, fidelity.recipe.convergence
        self._tail, self.log = Tail(log), SolverLog()
        self._readings = Readings(fidelity.readings, log.parent)
        self._row: tuple[float, Values] | None = None
        self._numbers: list[int] = []
        self._history: dict[str, list[Any]] = {name: [] for name in fidelity.watched}
        self.iterations = 0  # how many have been judged
        self.answer: Answer | None = None
        for reading in self._readings.each:  # an earlier step may have run the function too
            shutil.rmtree(reading.folder, ignore_errors=True)

    def poll(self) -> None:
        """Sets `answer` once the run has converged; raises Infeasible once it has diverged."""
        if self.answer:
            return
        # The log comes first: when it shows an iteration, the rows of those before are written.
        self.log.feed(self._tail.read())
        if self.iterations < self.log.finished:
            self._readings.update()
        while self.iterations < self.log.finished and not self.answer:
            number = self.iterations + 1
            if evidence := verdict.divergence(self.log.iterations, number):
                self.iterations = number
                raise Infeasible("diverged", evidence)
            row = self._row_at(self.log.iterations[number - 1].time)
            if row is None and number == len(self.log.iterations) and not self.log.ended:
                return
            self.iterations = number
            if row is not None:
                self._judge(row)

    def conclude(self, program: str) -> Answer:
        """The verdict on a solver that has run to its own end."""
        if not self.log.ended:
            raise Fault(f"{program} exited with 0, but its log does not show a finished run.")
        if not self.log.iterations:
            raise Fault(
                f"{program} ended without an iteration or a time step. Set endTime in "
                'system/controlDict past the start. A program that has none needs role = "other", '
                "and outputs from `measure`."
            )
        self._readings.update()
        end = self.log.iterations[-1].time
        for reading in self._readings.each:
            if not reading.times:
                raise reading.missing()
            is_stale = reading.output.over == "last" and not _is_same(reading.times[-1], end)
            if is_stale and reading.times[-1] < end:
                raise reading.fault(
                    f"was last written at {reading.times[-1]:g}, but the run ended at {end:g}. "
                    "Give its function object writeControl timeStep and writeInterval 1."
                )
        final = {reading.name: reading.reduced() for reading in self._readings.each}
        self._check(final, in_range=True)
        known = self._fidelity.outputs(self._values, final)
        if self._rule.transient:
            return Answer(known, f"It reached its end time, {end:g}, in {self.iterations} steps.")
        if self.log.met_residual_targets:
            return Answer(known, f"It met its residual targets in {self.iterations} iterations.")
        steady, evidence = self._steadiness()
        if not steady:
            evidence = f"At its limit of {self.iterations} iterations, {evidence}."
            raise Infeasible("not_converged", evidence)
        return Answer(known, f"After {self.iterations} iterations, {evidence}.")

    def history_csv(self) -> str:
        """Each iteration's initial residuals, and its watched values that are single numbers."""
        rows: list[Values] = [
            {"iteration": number, "time": each.time}
            | {f"residual_{name}": value for name, value in each.residuals.items()}
            for number, each in enumerate(self.log.iterations[: self.iterations], 1)
        ]
        for name, values in self._history.items():
            column = name if name.isidentifier() else f"({name})"
            for number, value in zip(self._numbers, values, strict=True):
                if np.ndim(value) == 0:
                    rows[number - 1][column] = value
        text = io.StringIO()
        columns = dict.fromkeys(["iteration", "time", *(name for row in rows for name in row)])
        writer = csv.DictWriter(text, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def _row_at(self, time: float) -> Values | None:
        self._row = self._row or self._readings.next_row()
        while self._row and self._row[0] < time and not _is_same(self._row[0], time):
            self._row = self._readings.next_row()
        if not self._row or not _is_same(self._row[0], time):
            return None
        readings, self._row = self._row[1], None
        return readings

    def _judge(self, readings: Values) -> None:
        self._check(readings, in_range=False)
        known = self._fidelity.outputs(self._values, readings)
        self._numbers.append(self.iterations)
        for name, expression in self._fidelity.watched.items():
            self._history[name].append(self._fidelity.compute(expression, known))
        if self._fidelity.stops_early:
            steady, evidence = self._steadiness()
            if steady:
                self.answer = Answer(known, f"After {self.iterations} iterations, {evidence}.")

    def _check(self, readings: Values, in_range: bool) -> None:
        if evidence := verdict.unsound(readings, self._fidelity.readings, in_range):
            raise Infeasible("diverged", f"{evidence} at iteration {self.iterations}.")

    def _steadiness(self) -> tuple[bool, str]:
        residuals = self.log.iterations[self.iterations - 1].residuals
        hooks = self._fidelity.hooks
        if (
            hooks.has("converged")
            and self._numbers
            and self.iterations >= self._rule.min_iterations
        ):
            history = {name: np.array(values) for name, values in self._history.items()}
            said = hooks.call("converged", history, self._values | {"residuals": residuals})
            if isinstance(said, str):
                return True, said
            if said is not None:
                return bool(said), f"{', '.join(history)} had {'' if said else 'not '}settled"
        return verdict.steadiness(self._rule, self._numbers, self._history, residuals)


def _is_same(time: float, other: float) -> bool:
    """The log and the tables round times differently, to six digits by default."""
    return math.isclose(time, other, rel_tol=6e-6 if time % 1 or other % 1 else 0)
