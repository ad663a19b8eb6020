"""One try at one design: the same code in every kind of worker."""

import contextlib
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from foamwright.model import Floats, Reason, Result
from foamwright_service import artefacts
from foamwright_service.errors import Fault, Infeasible, ProblemError
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.foam import installation
from foamwright_service.foam.runner import Run
from foamwright_service.foam.workspace import Workspace
from foamwright_service.places import cache_dir
from foamwright_service.problems import scoring
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.problem import Problem
from foamwright_service.problems.scoring import Solution
from foamwright_service.problems.spec import Limits
from foamwright_service.processes.seats import Seats
from foamwright_service.worker.point import Point
from foamwright_service.worker.protocol import storable
from foamwright_service.worker.side_by_side import SideBySide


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
    seats: Seats | None = None,
    is_remote: bool = False,
) -> Outcome:
    """The verdict on a design. Raises Fault when the failure is ours, and Cancelled.

    On the main thread, the limits and `cancel` also interrupt the problem's own Python. With a
    worker's `seats`, operating points run side by side while some are free. The archive of a
    worker that `is_remote` refers only to files that its gateway has too.
    """
    try:
        designs = problem.canonical([list(design)])
        refusal = problem.refusals(designs)[0]
        if refusal:
            return Outcome(reason=Reason.OUT_OF_REGION, evidence=refusal, cpu_s=0.0)
        found = installation.require(problem)
        limits = problem.fidelities[fidelity].recipe.limits
        limits = limits.model_copy(update={"cpu_s": timeout_s or limits.cpu_s})
        values = problem.variables.numbered(designs[0])
        with contextlib.ExitStack() as exits:
            workspace = exits.enter_context(Workspace(limits, cancel or threading.Event()))
            fast = problem.fast_recipe if fidelity == "standard" else None
            attempt = _Attempt(problem.fidelities[fidelity], fast, values, workspace, found)
            if seats and attempt.has_several_cases:
                attempt.borrow(seats, limits, exits)
            return attempt.outcome(problem.snapshot if is_remote else cache_dir())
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


class _Attempt:
    def __init__(
        self,
        fidelity: Fidelity,
        fast: FastRecipe | None,
        design: Values,
        workspace: Workspace,
        found: installation.Installation | None,
    ) -> None:
        self._fidelity = fidelity
        self._design = design
        self._workspace = workspace
        self._side_by_side: SideBySide | None = None
        self._case = workspace.folder / "case" if fidelity.recipe.steps else None
        self._points = []
        for number, (name, point) in enumerate(fidelity.points.items(), 1):
            folder = self._case / f"point{number}" if self._case else None
            self._points.append(Point(fidelity, found, design, name, point.settings, folder, fast))
        if not fidelity.points:
            self._points.append(Point(fidelity, found, design, None, {}, self._case, fast))

    @property
    def has_several_cases(self) -> bool:
        return self._case is not None and len(self._points) > 1

    def borrow(self, seats: Seats, limits: Limits, exits: contextlib.ExitStack) -> None:
        self._side_by_side = SideBySide(self._points, limits, seats, exits)

    def outcome(self, shared: Path) -> Outcome:
        """Its archive leaves out the large files that have an original in `shared`."""
        try:
            solution = self._solution()
        except Infeasible as against:
            self._workspace.check_disk()
            self._forget_points_after_the_failure()
            evidence = storable(against.evidence)
            solution = Solution(_failure(against), evidence, [], [], self._watched())
        except (Fault, ProblemError):
            self._workspace.check_disk()
            raise
        result = scoring.result_of(self._fidelity, self._design, solution)
        outcome = Outcome.from_json(result.to_json())
        outcome.solution = solution
        outcome.iterations = sum(run.watch.iterations for run in self._runs if run.watch)
        outcome.cpu_s = self._workspace.cpu_s
        if self._side_by_side:
            outcome.cpu_s += self._side_by_side.borrowed_cpu_s
        outcome.mesh_cpu_s = sum(point.mesh_cpu_s for point in self._points)
        outcome.wall_s = self._workspace.wall_s
        if self._case and self._runs:
            files = self._files()
            outcome.artefacts = [*files, artefacts.CASE]
            originals = {
                path: original
                for point in self._points
                for path, original in point.originals().items()
                if original.is_relative_to(shared)
            }
            outcome.archive = artefacts.pack(files, self._case, originals)
        return outcome

    @property
    def _runs(self) -> list[Run]:
        return [run for point in self._points for run in point.runs]

    def _solution(self) -> Solution:
        if self._side_by_side:
            self._side_by_side.solve(self._workspace)
        else:
            for point in self._points:
                point.solve(self._workspace)
        evidence = storable(self._points[0].evidence)
        if self._fidelity.points:
            evidence = f"All {len(self._points)} operating points converged."
        settings = [point.settings for point in self._points]
        outputs = [point.outputs for point in self._points]
        return Solution(Reason.CONVERGED, evidence, settings, outputs, self._watched())

    def _forget_points_after_the_failure(self) -> None:
        """They had begun only if a slot happened to be idle."""
        failed = [number for number, point in enumerate(self._points, 1) if point.has_failed]
        count = min(failed, default=len(self._points))
        for point in self._points[count:]:
            if point.folder:
                shutil.rmtree(point.folder, ignore_errors=True)
        self._points = self._points[:count]

    def _watched(self) -> list[str]:
        is_steady = any(run.watch and not run.watch.plan.is_transient for run in self._runs)
        return list(self._fidelity.watched) if is_steady else []

    def _files(self) -> dict[str, bytes]:
        """With several operating points, the history and own files are those of the last run."""
        last = self._runs[-1]
        files = {"log": "".join(run.log_text() for run in self._runs).encode()}
        if last.watch:
            files["residuals.csv"] = last.watch.history_csv().encode()
        if last.deformation:
            files |= last.deformation.artefacts()
        for name, path in self._fidelity.recipe.artefacts.items():
            if (last.case / path).is_file():
                files[name] = (last.case / path).read_bytes()
        return files
