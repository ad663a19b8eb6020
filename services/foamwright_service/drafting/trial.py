"""Runs a case's steps in a copy, to see which solver they call and what it finds."""

import contextlib
import dataclasses
import gzip
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

from foamwright.model import Reason
from foamwright_service.casekit import Case, dictionary, foamfile
from foamwright_service.catalogue import load_problem
from foamwright_service.drafting import adjoint, own_functions, steps
from foamwright_service.drafting.draft import Draft, Table
from foamwright_service.drafting.inspected import InspectedCase
from foamwright_service.errors import Fault, Infeasible, ProblemError
from foamwright_service.foam import calls, installation, solving
from foamwright_service.foam.calls import Call
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.resolved import Expand
from foamwright_service.foam.runner import Run
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.programs import DIRECT_SOLVERS, is_mesher, is_solver
from foamwright_service.problems.spec import Limits
from foamwright_service.problems.toml_file import FILE_NAME

# A case that takes longer to mesh is drafted from its own files, if they say enough.
_PATIENCE_CPU_S = 10.0
_BETWEEN_SOLVERS_CPU_S = (
    60.0  # Only running the script shows which of its solvers gives the answer.
)
_SOLVERS = ("getApplication", "application", "foamRunTutorials", "solver")  # as scripts call one
_ONLY_NAMES = re.compile(r"\w+=|echo$|foamDictionary$")
_LACKS_A_TOOL = re.compile(r"not found|^wmake ")
_REPEATS = re.compile(r"(?m)^\s*(for|while|until)\b|\w\s*\(\)")


@contextlib.contextmanager
def inspected(case: Path, needs_mesh: bool = False) -> Iterator[InspectedCase]:
    """The copy lasts as long as the block. With `needs_mesh`, `unready` is always None."""
    planned = steps.for_case(case)
    try:
        with Workspace(Limits(), threading.Event()) as workspace:
            trial = _Trial(case, planned, workspace, needs_mesh)
            found = trial.finished()
            if found is None:  # The script only prepares the case.
                script = {"run": f"./{trial.script}", "role": "other"}
                trial = _Trial(case, [script, steps.solver_step(case)], workspace, needs_mesh)
                found = trial.finished()
            assert found is not None
            yield found
    except (Fault, Infeasible) as failure:
        raise ProblemError(f"its steps did not reach a solver. {failure}", str(case)) from failure


class _Trial:
    """A script may call several solvers. Each is run for one step, to see what follows it."""

    def __init__(
        self, case: Path, planned: list[str | Table], workspace: Workspace, needs_mesh: bool
    ) -> None:
        self._case = case
        self._planned = planned
        self._workspace = workspace
        self._application = calls.application(case) or ""
        self._can_do_without = not needs_mesh and bool(self._application)
        self._folder = workspace.folder / f"trial{len(planned)}"
        self._folder.mkdir()
        bare = Draft("trial", str(case), planned, {"x": {"lower": 0, "upper": 1}})
        bare.objective["minimise"] = "x"
        (self._folder / FILE_NAME).write_text(bare.text(), "utf-8")
        problem = load_problem(self._folder)
        self._fidelity = problem.fidelities["standard"]
        self._values = self._fidelity.values({"x": 0.0})
        found = installation.require(problem)
        self._run = Run(self._fidelity, self._values, self._folder / "case", workspace, found)
        self._start = self._run.root / self._fidelity.template.start
        first = self._fidelity.recipe.steps[0]
        is_script = first.role == "solve" and first.run.startswith("./")
        self.script = first.run.removeprefix("./") if is_script else None
        self._needs_mesh = needs_mesh
        self._may_go_on = False
        self._solved: list[str] | None = None
        self._stepped: Path | None = None
        self._calls: list[Call] = []  # the solver runs, of which each builds on the one before
        self._kept: Call | None = None  # the last of them, on a copy of its case if need be
        self._inputs: dict[str, str] = {}

    def finished(self) -> InspectedCase | None:
        """None if the script ends well without having called a solver."""
        code = self._fidelity.template.code
        expected = _solver_calls(code)
        self._may_go_on = bool(self.script) and (expected > 1 or bool(_REPEATS.search(code)))
        failure = self._follow()
        if not self._kept and not failure:
            if self._can_do_without and (not expected or is_mesher(self._application)):
                return None
            failure = self._run.too_few_runs(0)
        if not self._kept and not self._can_do_without:
            raise failure or Fault("The steps ended.")
        planned = self._planned
        number = max(len(self._calls), 1)
        # Cutting a solver short may have made the script fail on its way to one more.
        is_cut_off = failure and expected > number and not _LACKS_A_TOOL.search(str(failure))
        if self.script and not is_cut_off:
            planned = [{"run": f"./{self.script}", "role": "solve", "solver_run": number}]
        return self._inspected(planned, None if self._kept else _why(failure))

    def _follow(self) -> Exception | None:
        limit_s = _PATIENCE_CPU_S if self._can_do_without else Limits().cpu_s
        try:
            with self._workspace.limiting_cpu(limit_s):
                self._run.follow(self._on_solver)
        except (Fault, Infeasible) as failure:
            return failure
        return None

    def _on_solver(self, solver: Call, output: Path) -> bool:
        inputs = _inputs(solver.case)
        if self._calls and not self._builds_on_the_last(solver, inputs):
            return False
        self._calls.append(solver)
        self._kept = solver
        self._inputs = inputs
        self._solved = None
        self._stepped = None
        # The adjoint optimiser cannot be stopped after one step.
        if solver.name == adjoint.SOLVER or (self._needs_mesh and not self._may_go_on):
            return False
        if self._may_go_on:
            self._workspace.extend_limits(_BETWEEN_SOLVERS_CPU_S, 0.0)
        copy = solver.case.with_name(f"{solver.case.name}.ready{len(self._calls)}")
        shutil.copytree(solver.case, copy, symlinks=True)
        self._kept = dataclasses.replace(solver, case=copy)
        self._solved = self._after_one_step(solver, output)
        if solver.name not in DIRECT_SOLVERS:  # whose function objects are run after them
            self._stepped = self._folder / f"stepped{len(self._calls)}"
        if self._stepped and (solver.case / "postProcessing").is_dir():
            shutil.copytree(solver.case / "postProcessing", self._stepped / "postProcessing")
        return self._may_go_on

    def _after_one_step(self, solver: Call, output: Path) -> list[str] | None:
        """The volume fields that the solver has written, such as `U` or `air/T`."""
        control = solver.case / "system/controlDict"
        whole = control.read_bytes()
        earlier = _times(solver)
        controls = Controls(solver.case, solving.expander(solver, self._workspace))
        one_step = f"\nstopAt writeNow;\n{own_functions.written_at_once(controls)}\n"
        foamfile.replace(control, whole, one_step.encode("latin-1"))
        self._run.run_tool(solver, output)
        foamfile.replace(control, whole)
        for time in _times(solver) - earlier:
            files = [path for path in sorted(time.rglob("*")) if _is_volume_field(path)]
            return [str(path.relative_to(time)).removesuffix(".gz") for path in files]
        return None

    def _builds_on_the_last(self, solver: Call, inputs: dict[str, str]) -> bool:
        """Otherwise it solves a variant, or the same again, and the answer is already there."""
        last = self._calls[-1]
        if solver.name != last.name or any(solver.case.glob("log.mapFields*")):
            return True
        if solver.case != last.case:
            return False
        changed = [name for name, old in self._inputs.items() if inputs.get(name, old) != old]
        if any(name.startswith("0/") for name in changed):
            return True
        control = (solver.case / "system/controlDict").read_text("latin-1")
        starts_later = (dictionary.lookup(control, "startTime") or "0").strip("0.") != ""
        resumes = starts_later or dictionary.lookup(control, "startFrom") == "latestTime"
        return resumes and any(not name.endswith("fvSolution") for name in changed)

    def _inspected(self, planned: list[str | Table], unready: str | None) -> InspectedCase:
        template = self._fidelity.template
        written = self._folder / "written" / template.start
        written.mkdir(parents=True)
        self._fidelity.write_case(written, self._values)
        everything = (self._folder / "written").rglob("*")
        files = sorted(os.path.relpath(path, written) for path in everything if path.is_file())
        environment = self._run.environment
        solver = self._kept or Call(calls.application(written) or "", (), written, environment)
        place = os.path.relpath(self._calls[-1].case, self._start) if self._calls else "."

        def expander(case: Path) -> Expand:
            return solving.expander(dataclasses.replace(solver, case=case), self._workspace)

        return InspectedCase(
            planned,
            solver,
            self._run.root,
            self._start,
            place,
            written,
            files,
            expander,
            template.code,
            unready,
            self._solved,
            self._stepped,
        )


def _why(failure: Exception | None) -> str:
    if isinstance(failure, Infeasible) and failure.reason == Reason.TIMED_OUT:
        return f"Its steps take more than {_PATIENCE_CPU_S:g} s of CPU to reach the solver."
    return f"Its steps did not reach the solver: {failure}"


def _solver_calls(code: str) -> int:
    """About how many solvers the scripts call. Two branches of an `if` count as one."""
    count = 0
    at_if = [0]
    in_other_branches = [0]
    for line in code.splitlines():
        first, *_ = line.split() or [""]
        if first == "if":
            at_if.append(count)
            in_other_branches.append(count)
        elif first in ("else", "elif"):
            in_other_branches[-1] = max(in_other_branches[-1], count)
            count = at_if[-1]
        elif first == "fi" and len(at_if) > 1:
            at_if.pop()
            count = max(count, in_other_branches.pop())
        words = re.findall(r"(?<!log\.)\b\w+", line)
        if not _ONLY_NAMES.match(first) and any(is_solver(w) or w in _SOLVERS for w in words):
            count += 1
    return count


def _times(solver: Call) -> set[Path]:
    """There are none if the case is collated, or a step has failed to decompose it."""
    part = solver.solved_part
    return set(Case(part).times.values()) if part.is_dir() else set()


def _is_volume_field(path: Path) -> bool:
    if not path.is_file():
        return False
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return bool(re.search(rb"class\s+vol(Scalar|Vector)Field;", file.read(2000)))


def _inputs(case: Path) -> dict[str, str]:
    """A hash of each file that sets a solver up."""
    paths = [path for name in ("0", "constant", "system") for path in (case / name).rglob("*")]
    return {
        str(path.relative_to(case)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in paths
        if path.is_file()
    }
