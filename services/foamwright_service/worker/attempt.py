"""One try at one design: the same code in every kind of worker."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from foamwright.model import Floats, Reason, Result
from foamwright_service import artefacts
from foamwright_service.errors import Fault, Infeasible, ProblemError
from foamwright_service.foam import installation, verdict
from foamwright_service.foam.runner import Run
from foamwright_service.foam.watch import Answer
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems import scoring
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.problem import Problem
from foamwright_service.problems.scoring import Solution
from foamwright_service.worker.protocol import storable


@dataclass(kw_only=True)
class Outcome(Result):
    """A result, with what is stored beside it."""

    solution: Solution | None = None
    archive: IO[bytes] | None = None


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
        refusal = problem.refusals(designs)[0]
        if refusal:
            return Outcome(reason=Reason.OUT_OF_REGION, evidence=refusal, cpu_s=0.0)
        found = installation.require(problem)
        limits = problem.fidelities[fidelity].recipe.limits
        limits = limits.model_copy(update={"cpu_s": timeout_s or limits.cpu_s})
        with Workspace(limits, cancel or threading.Event()) as workspace:
            attempt = _Attempt(problem, problem.fidelities[fidelity], workspace, found)
            return attempt.outcome(problem.variables.numbered(designs[0]))
    except (ProblemError, OSError) as error:
        raise Fault(str(error)) from error


def _failure(against: Infeasible) -> Reason:
    """A hook may name any reason, but those that need outputs are not its to give."""
    allowed = [reason for reason in Reason if not reason.is_solved]
    if against.reason not in allowed:
        raise Fault(
            f"A hook raised Infeasible({against.reason!r}, …). Give one of: {', '.join(allowed)}."
        )
    return Reason(against.reason)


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
            solution = self._solution(design)
        except Infeasible as against:
            self.workspace.check_disk()
            evidence = storable(against.evidence)
            solution = Solution(_failure(against), evidence, [], [], self._watched())
        except (Fault, ProblemError):
            self.workspace.check_disk()
            raise
        outcome = Outcome.from_json(scoring.result_of(self.fidelity, design, solution).to_json())
        outcome.solution = solution
        outcome.iterations = sum(run.watch.iterations for run in self.runs if run.watch)
        outcome.cpu_s, outcome.wall_s = self.workspace.cpu_s, self.workspace.wall_s
        outcome.mesh_cpu_s = self.mesh_cpu_s
        if self.runs:
            files = self._files()
            outcome.artefacts = [*files, artefacts.CASE]
            outcome.archive = artefacts.pack(files, self.workspace.folder / "case")
        return outcome

    def _solution(self, design: Values) -> Solution:
        points = self.fidelity.points
        solved = []
        for number, (name, point) in enumerate(points.items(), 1):
            try:
                solved.append(self._with_retries(design, point.settings, f"case/point{number}"))
            except Infeasible as against:
                evidence = f"At operating point {name}: {against.evidence}"
                raise Infeasible(against.reason, evidence) from None
        if points:
            evidence = f"All {len(points)} operating points converged."
        else:
            solved.append(self._with_retries(design, {}, "case"))
            evidence = storable(solved[0][1].evidence)
        names = self.fidelity.recipe.outputs
        outputs = [
            {name: np.array(answer.known[name], float).tolist() for name in names}
            for _, answer in solved
        ]
        used_settings = [settings for settings, _ in solved]
        return Solution(Reason.CONVERGED, evidence, used_settings, outputs, self._watched())

    def _watched(self) -> list[str]:
        is_steady = not self.fidelity.recipe.convergence.transient
        has_solver = any(run.watch for run in self.runs)
        return list(self.fidelity.watched) if is_steady and has_solver else []

    def _with_retries(self, design: Values, settings: Values, folder: str) -> tuple[Values, Answer]:
        """Solves the case, and afresh with each of the `retries` while it does not converge.

        Gives the settings that succeeded, and their answer.
        """
        tries = [settings, *(settings | changes for changes in self.fidelity.recipe.retries)]
        for tried in tries[:-1]:
            try:
                return tried, self._solve(self.fidelity.values(design, tried), folder)
            except Infeasible as against:
                if against.reason not in (Reason.DIVERGED, Reason.NOT_CONVERGED):
                    raise
            if self.runs:
                self.runs[-1].discard()
        return tries[-1], self._solve(self.fidelity.values(design, tries[-1]), folder)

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
            raise Infeasible(Reason.DIVERGED, f"In the end, {evidence}.")
        return answer

    def _files(self) -> dict[str, bytes]:
        """With several operating points, the history and own files are those of the last run."""
        last = self.runs[-1]
        files = {"log": "".join(run.log_text() for run in self.runs).encode()}
        if last.watch:
            files["residuals.csv"] = last.watch.history_csv().encode()
        if last.deformation:
            files |= last.deformation.artefacts()
        for name, path in self.fidelity.recipe.artefacts.items():
            if (last.case / path).is_file():
                files[name] = (last.case / path).read_bytes()
        return files
