"""One try at one design: the same code in every kind of worker."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from foamwright_service import artefacts
from foamwright_service.errors import Fault, Infeasible, ProblemError, Reason
from foamwright_service.foam import installation, verdict
from foamwright_service.foam.runner import Run
from foamwright_service.foam.watch import Answer
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems import objective
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.problem import Problem
from foamwright_service.problems.variables import Floats


@dataclass
class Outcome:
    reason: Reason
    evidence: str
    objective: float | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    iterations: int = 0
    cpu_s: float = 0.0
    mesh_cpu_s: float = 0.0  # the part of cpu_s before the solver started
    wall_s: float = 0.0
    artefacts: list[str] = field(default_factory=list)
    archive: IO[bytes] | None = None

    @property
    def feasible(self) -> bool:
        return self.reason == "converged"


def run_attempt(
    problem: Problem,
    design: Sequence[Any] | Floats,
    fidelity: str = "standard",
    timeout_s: float | None = None,
    cancel: threading.Event | None = None,
) -> Outcome:
    """The verdict on a design. Raises Fault when the failure is ours, and Cancelled.

    On the main thread, the limits and `cancel` also interrupt the problem's own Python.
    """
    try:
        designs = problem.canonical([list(design)])
        if refusal := problem.refusals(designs)[0]:
            return Outcome("out_of_region", refusal)
        found = installation.require(problem)
        limits = problem.fidelities[fidelity].recipe.limits
        limits = limits.model_copy(update={"cpu_s": timeout_s or limits.cpu_s})
        with Workspace(limits, cancel or threading.Event()) as workspace:
            attempt = _Attempt(problem, problem.fidelities[fidelity], workspace, found)
            return attempt.outcome(problem.variables.named(designs[0]))
    except (ProblemError, OSError) as error:
        raise Fault(str(error)) from error


@dataclass
class _Attempt:
    problem: Problem
    fidelity: Fidelity
    workspace: Workspace
    found: installation.Installation | None
    runs: list[Run] = field(default_factory=list)
    mesh_cpu_s: float = 0.0

    def outcome(self, design: Values) -> Outcome:
        try:
            outcome = self._answered(design)
        except Infeasible as against:
            self.workspace.check_disk()
            outcome = Outcome(against.reason, against.evidence)
        except (Fault, ProblemError):
            self.workspace.check_disk()
            raise
        outcome.iterations = sum(run.watch.iterations for run in self.runs if run.watch)
        outcome.cpu_s, outcome.wall_s = self.workspace.cpu_s, self.workspace.wall_s
        outcome.mesh_cpu_s = self.mesh_cpu_s
        if self.runs:
            files = self._files()
            outcome.artefacts = [*files, artefacts.CASE]
            outcome.archive = artefacts.pack(files, self.workspace.folder / "case")
        return outcome

    def _answered(self, design: Values) -> Outcome:
        points = self.problem.spec.objective.calibrate
        answers = []
        for number, point in enumerate(points, 1):
            try:
                answers.append(self._persist(design, point.settings, f"case/point{number}"))
            except Infeasible as against:
                evidence = f"At operating point {number}: {against.evidence}"
                raise Infeasible(against.reason, evidence) from None
        answers = answers or [self._persist(design, {}, "case")]
        known = [answer.known for answer in answers]
        value = objective.value(self.fidelity, points, known)
        if not np.isfinite(value):
            raise Infeasible("diverged", f"The objective was {value}.")
        outputs = {
            name: np.array([each[name] for each in known] if points else known[0][name], float)
            for name, output in self.fidelity.recipe.outputs.items()
            if not output.hidden
        }
        evidence = f"All {len(points)} operating points converged." if points else ""
        listed = {name: array.tolist() for name, array in outputs.items()}
        return Outcome("converged", evidence or answers[0].evidence, value, listed)

    def _persist(self, design: Values, settings: Values, folder: str) -> Answer:
        """Solves the case, and afresh with each of the `retries` while it does not converge."""
        tries: list[Values] = [{}, *self.fidelity.recipe.retries]
        *bolder, last = tries
        for changes in bolder:
            try:
                return self._solve(self.fidelity.values(design, settings | changes), folder)
            except Infeasible as against:
                if against.reason not in ("diverged", "not_converged"):
                    raise
            if self.runs:
                self.runs[-1].discard()
        return self._solve(self.fidelity.values(design, settings | last), folder)

    def _solve(self, values: Values, folder: str) -> Answer:
        recipe = self.fidelity.recipe
        if not recipe.steps:
            with self.workspace.limiting_python():
                answer = Answer(self.fidelity.outputs(values, {}), "It needs no solver.")
            return self._checked(answer)
        began_cpu_s = self.workspace.cpu_s
        run = Run(self.fidelity, values, self.workspace.folder / folder, self.workspace, self.found)
        self.runs.append(run)
        try:
            return self._checked(run.solve())
        finally:
            self.mesh_cpu_s += (run.solver_began_cpu_s or self.workspace.cpu_s) - began_cpu_s

    def _checked(self, answer: Answer) -> Answer:
        outputs = self.fidelity.recipe.outputs
        if evidence := verdict.unsound({k: answer.known[k] for k in outputs}, outputs, True):
            raise Infeasible("diverged", f"In the end, {evidence}.")
        return answer

    def _files(self) -> dict[str, bytes]:
        """With several operating points, the history and own files are those of the last run."""
        last = self.runs[-1]
        files = {"log": "".join(run.log_text() for run in self.runs).encode()}
        if last.watch:
            files["residuals.csv"] = last.watch.history_csv().encode()
        for name, path in self.fidelity.recipe.artefacts.items():
            if (last.case / path).is_file():
                files[name] = (last.case / path).read_bytes()
        return files
