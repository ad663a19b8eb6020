"""Takes one case through its steps.

However the case is run, it passes one point at which it stands ready and the solver has not begun:
`Run._at_ready`. A script that calls the solver is paused there.
"""

import dataclasses
import functools
import os
import shutil
import weakref
from collections.abc import Callable
from pathlib import Path

from foamwright_service.errors import Fault
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.foam import allrun, calls, dialect, failures, fast_solve, log, solving
from foamwright_service.foam.arrival import Arrival
from foamwright_service.foam.calls import Call
from foamwright_service.foam.installation import SYSTEM_PATH, Installation
from foamwright_service.foam.log import LOG_BYTES
from foamwright_service.foam.script import Script, prepare_files
from foamwright_service.foam.standins import StandIns, programs_on
from foamwright_service.foam.watch import Answer, Watch
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems import stages
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.programs import DIRECT_SOLVERS, is_mesher
from foamwright_service.problems.spec import Step
from foamwright_service.reuse.meshes import made_once

# Is given each solver's call and the path for its log, and says whether the steps go on.
OnSolver = Callable[[Call, Path], bool]

# How many solver runs a fidelity's script made when it last ran. It saves finding that out again.
_solver_runs: weakref.WeakKeyDictionary[Fidelity, int] = weakref.WeakKeyDictionary()


class Run:
    """What has been learnt stays readable after `solve` has raised."""

    def __init__(
        self,
        fidelity: Fidelity,
        values: Values,
        root: Path,
        workspace: Workspace,
        installation: Installation | None,
        fast: FastRecipe | None = None,
    ) -> None:
        self._fidelity = fidelity
        self._fast = fast
        self.has_left_own_recipe = False  # until then, a failure is none of the fast recipe's
        self.is_decomposed = False
        self._is_in_kept_step = False
        self._values = values
        self._workspace = workspace
        self._installation = installation
        self.root = root  # holds all the files
        self.case = root  # where the steps start, and then where the solver runs
        base = installation.environment if installation else {"PATH": SYSTEM_PATH}
        self.environment = {**base, **fidelity.recipe.environment}
        self._programs = programs_on(self.environment["PATH"]) if installation else frozenset()
        self._logs: list[Path] = []
        self._discarded_log = ""
        self._arrival: Arrival | None = None
        self._script_log: Path | None = None
        self._solver_name = ""
        self.deformation = fidelity.shapes.deformation(values, root / fidelity.template.start)
        self.watch: Watch | None = None
        self.solver_began_cpu_s: float | None = None

    def solve(self) -> Answer:
        """Raises Infeasible for a verdict against the design, and Fault for our own failure.

        The answer is that of a script's last solver run. Only the script's end shows which that
        is, so after a wrong guess the case is run afresh.
        """
        while True:
            guess = _solver_runs.get(self._fidelity, 1)
            runs = self._solve_watching(guess)
            if runs == guess:
                return self._answer()
            _solver_runs[self._fidelity] = runs
            self.discard()
            self._discarded_log = ""

    def prepare(self) -> Call:
        """Runs the steps up to the solver, and gives the call that would start it."""
        chosen = self._chosen_run() or _solver_runs.get(self._fidelity) or 1
        seen: list[Call] = []

        def on_solver(solver: Call, output: Path) -> bool:
            seen.append(solver)
            if len(seen) < chosen:
                self.run_tool(solver, output)
            return len(seen) < chosen

        self.follow(on_solver)
        if len(seen) < chosen:
            raise self.too_few_runs(len(seen))
        self.case = seen[-1].case
        return seen[-1]

    def follow(self, on_solver: OnSolver, looks_inside: bool = True) -> None:
        """Writes the case and runs its steps, but leaves the solver to `on_solver`."""
        start = self.case = self.root / self._fidelity.template.start
        start.mkdir(parents=True, exist_ok=True)
        self._fidelity.template.manifest.provide(home=self._workspace.folder)
        with self._workspace.limiting_python():
            self._fidelity.write_case(start, self._values, self._workspace.spares.place)
            stages.before_steps(self._fidelity, self._values, start)
        self._arrival = Arrival(self._fidelity.template, start, self._fidelity.words(self._values))
        if self._installation:
            dialect.require_suited(self.case, self._installation.version)
        steps = [(step, self._call(step, start)) for step in self._fidelity.recipe.steps]
        is_scripted = any(call.name not in self._programs for _, call in steps)
        if not (is_scripted and (start / "Allrun").exists()):
            allrun.write_for_steps(start, [call for _, call in steps], self._installation)
        for step, call in steps:
            if not self._take(step, call, on_solver, looks_inside):
                return

    def run_tool(
        self,
        call: Call,
        output: Path | None = None,
        stdin: Path | None = None,
        meshes: bool = False,
    ) -> None:
        """Runs any of OpenFOAM's programs but the watched solver, and raises if it fails."""
        output = self._keep_log(output or self._new_log(call))
        self._move_surfaces(call, meshes or is_mesher(call.name))
        run = functools.partial(self._run_tool, call, output, stdin, meshes)
        is_fed = stdin is not None and stdin.resolve() != Path(os.devnull)
        if is_fed or call.solves() or not (meshes or call.name in self._programs):
            run()
        else:
            self._once(call, output, run)

    def _run_tool(self, call: Call, output: Path, stdin: Path | None, meshes: bool) -> None:
        command, environment = call.launch(self._installation)
        status = self._workspace.run(command, output, environment, None, call.case, stdin)
        text = log.excerpt(output, LOG_BYTES)
        if meshes or is_mesher(call.name):
            failure = failures.of_mesher(call.name, status, text)
        elif call.solves():
            failure = failures.of_unwatched_solver(call.name, status, text)
        else:
            failure = failures.of_tool(call.name, status, text)
        if failure:
            raise failure

    def _move_surfaces(self, call: Call, meshes: bool) -> None:
        if self.deformation and not self.watch:
            with self._workspace.limiting_python():
                self.deformation.before_program(call.arguments, meshes)

    def _once(self, call: Call, output: Path, run: Callable[[], object]) -> None:
        """Before the solver, a call that has been made on the same inputs is not made again."""
        has_solver = any(step.role == "solve" for step in self._fidelity.recipe.steps)
        recipe = call.identity(self.root, self._installation)
        if recipe is None or self.watch or self._is_in_kept_step or not has_solver:
            run()
            return
        self._is_in_kept_step = True  # A script's programs are kept with it, and not one by one.
        made_once(
            self.root,
            [self._fidelity.snapshot.name, recipe],
            run,
            self._workspace.spares,
            log=output,
            runs_functions=call.name not in self._programs or call.runs_functions(),
        )
        self._is_in_kept_step = False

    def discard(self) -> None:
        """Makes room for another try. Only the log is kept."""
        self._discarded_log = self.log_text()
        self._logs.clear()
        shutil.rmtree(self.root)

    def log_text(self) -> str:
        return self._discarded_log or "".join(
            f"==> {path.name} <==\n{log.excerpt(path, LOG_BYTES)}\n"
            for path in self._logs
            if path.exists()
        )

    def _at_ready(self, solver: Call) -> None:
        """The mesh and the fields are in `solver.case`, and the solver has not begun."""
        self.case = solver.case
        (self.case / "case.foam").touch()
        if self._arrival:
            self._arrival.require(solver, solving.expander(solver, self._workspace))
        if self._fast and self._fast.settings.renumber:
            self.has_left_own_recipe = True
            fast_solve.renumber(solver, self.run_tool)
        with self._workspace.limiting_python():
            if self.deformation:
                self._values = self._values | self.deformation.finish(self.case)
                allrun.write_for_solver(solver, self._installation)
            stages.before_solver(self._fidelity, self._values, self.case)

    def _run_solver(self, solver: Call, output: Path) -> None:
        self._at_ready(solver)
        self.solver_began_cpu_s = self._workspace.cpu_s
        self._solver_name = solver.name
        self.is_decomposed = solver.ranks > 1
        self.has_left_own_recipe = self._fast is not None
        rule = fast_solve.rule_of(self._fast) if self._fast else None
        self.watch = solving.new_watch(
            self._fidelity, self._values, solver, output, self._workspace, self._installation, rule
        )
        if self._fast:
            solver = fast_solve.applied(self._fast, solver, self._values, self._workspace.spares)
        self._keep_log(output)
        solving.run_watched(solver, output, self.watch, self._workspace, self._installation)
        has_tables = (solver.case / "postProcessing").exists()
        if solver.name in DIRECT_SOLVERS and self._fidelity.readings and not has_tables:
            self.run_tool(calls.post_processing(solver))

    def _solve_watching(self, guess: int) -> int:
        """Gives the number of the solver run that should have been watched.

        It is 0 for a script that is itself the solver, such as one that calls it by its path.
        """
        chosen = self._chosen_run()
        watched = chosen or max(guess, 1)
        runs = 0

        def on_solver(solver: Call, output: Path) -> bool:
            nonlocal runs
            runs += 1
            if runs < watched:
                self.run_tool(solver, output)
            elif runs == watched:
                self._run_solver(solver, output)
            return runs < watched or (runs == watched and not chosen)

        self.watch = None
        self.follow(on_solver, looks_inside=guess > 0)
        if guess == 0 or not any(step.role == "solve" for step in self._fidelity.recipe.steps):
            return guess
        is_own_solver = runs == 0 and "Time = " in self._script_said()
        if runs < (chosen or 1) and not is_own_solver:
            raise self.too_few_runs(runs)
        return guess if chosen and runs else runs

    def _answer(self) -> Answer:
        if self.watch:
            return self.watch.answer or self.watch.conclude(self._solver_name)
        with self._workspace.limiting_python():
            if self.deformation:
                self._values = self._values | self.deformation.finish(self.case)
            known = self._fidelity.outputs(self._values | {"case": self.case}, {})
        return Answer(known, "Its steps finished.")

    def _take(self, step: Step, call: Call, on_solver: OnSolver, looks_inside: bool) -> bool:
        """Runs one step, and says whether to go on to the next."""
        self._move_surfaces(call, step.role == "mesh")
        if call.name not in self._programs:
            code = prepare_files(call, self.root)
            has_own_path = "PATH" in self._fidelity.recipe.environment
            stand_ins = StandIns(self._workspace.folder, call, code, self._programs, has_own_path)
            may_call_solver = looks_inside and code and self._programs
            if call.ranks == 1 and (step.role != "solve" or may_call_solver):
                self._script_log = self._keep_log(self._new_log(call))
                script = Script(step, call, self._script_log, stand_ins, code)
                follow = functools.partial(self._follow_script, step, script, on_solver)
                # A script may fetch a surface, which has then to be moved for each design.
                if step.role != "mesh" or self._fidelity.shapes.moves_surfaces:
                    return follow()
                self._once(call, self._script_log, follow)
                return True
            environment = {**call.environment, "PATH": stand_ins.helpers_path}
            call = dataclasses.replace(call, environment=environment)
        if step.role == "solve":
            return on_solver(call.in_its_case(), self._new_log(call))
        self.run_tool(call, meshes=step.role == "mesh")
        return True

    def _follow_script(self, step: Step, script: Script, on_solver: OnSolver) -> bool:
        def serve(call: Call, output: Path, stdin: Path) -> bool:
            if step.role == "solve" and call.solves():
                return on_solver(call.in_its_case(), output)
            self.run_tool(call, output, stdin, meshes=step.role == "mesh" and not call.solves())
            return True

        return script.run(self._workspace, serve)

    def _chosen_run(self) -> int | None:
        steps = self._fidelity.recipe.steps
        return next((step.solver_run for step in steps if step.role == "solve"), None)

    def _script_said(self) -> str:
        return log.excerpt(self._script_log, LOG_BYTES) if self._script_log else ""

    def too_few_runs(self, runs: int) -> Fault:
        if runs:
            return Fault(f"solver_run is {self._chosen_run()}, but the script made only {runs}.")
        last_words = " ".join(self._script_said().splitlines()[-2:])
        return Fault(
            "The steps ended without running a solver. A script must call it by its name alone, "
            f"as in `runApplication simpleFoam`. The last words were: {last_words[-300:]}"
        )

    def _call(self, step: Step, folder: Path) -> Call:
        words = self._fidelity.command(step, self._values)
        call = calls.from_words(words, folder, self.environment, self._programs)
        return dataclasses.replace(call, ranks=max(call.ranks, step.cores))

    def _new_log(self, call: Call) -> Path:
        path = call.case / f"log.{call.name}"
        return Path(f"{path}.{len(self._logs)}") if path in self._logs else path

    def _keep_log(self, path: Path) -> Path:
        self._logs.append(path)
        return path
