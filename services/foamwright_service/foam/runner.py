"""Takes one case from its design to an answer.

However the case is run, it passes one point at which it stands ready and the solver has not begun:
`Run._at_ready`. A script that calls the solver is paused there.
"""

import shutil
import weakref
from pathlib import Path

from foamwright_service.errors import Fault
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.foam import allrun, calls, dialect, fast_solve, solving
from foamwright_service.foam.arrival import Arrival
from foamwright_service.foam.calls import Call
from foamwright_service.foam.installation import Installation
from foamwright_service.foam.readings import Reading, has_value
from foamwright_service.foam.steps import OnSolver, Steps
from foamwright_service.foam.watch import Answer, Watch
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems import stages
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.programs import DIRECT_SOLVERS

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
        self._values = values
        self._workspace = workspace
        self._installation = installation
        self.root = root  # holds all the files
        self.case = root  # where the steps start, and then where the solver runs
        self._steps = Steps(fidelity, root, workspace, installation, self._move_surfaces)
        self.environment = self._steps.environment
        self._discarded_log = ""
        self._arrival: Arrival | None = None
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
        self._steps.run(start, self._values, on_solver, looks_inside)

    def run_tool(self, call: Call, output: Path | None = None) -> None:
        """Runs any of OpenFOAM's programs but the watched solver, and raises if it fails."""
        self._steps.run_tool(call, output)

    def discard(self) -> None:
        """Makes room for another try. Only the log is kept."""
        self._discarded_log = self.log_text()
        self._steps.logs.clear()
        shutil.rmtree(self.root)

    def log_text(self) -> str:
        return self._discarded_log or self._steps.logs.text()

    def _move_surfaces(self, call: Call, meshes: bool) -> None:
        if self.deformation:
            with self._workspace.limiting_python():
                self.deformation.before_program(call.arguments, meshes)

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
        self._steps.is_past_solver = True
        self._steps.logs.add(output)
        solving.run_watched(solver, output, self.watch, self._workspace, self._installation)
        if solver.name in DIRECT_SOLVERS:
            self._run_functions(solver)

    def _run_functions(self, solver: Call) -> None:
        """A solver without a time loop skips the function objects, or only starts them."""
        outputs = self._fidelity.readings
        if not all(has_value(output, solver.case) for output in outputs.values()):
            for name, output in outputs.items():
                Reading(name, output, solver.case).clear()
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
        self._steps.is_past_solver = False
        self.follow(on_solver, looks_inside=guess > 0)
        if guess == 0 or not self._steps.has_solver:
            return guess
        is_own_solver = runs == 0 and "Time = " in self._steps.script_said()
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

    def _chosen_run(self) -> int | None:
        steps = self._fidelity.recipe.steps
        return next((step.solver_run for step in steps if step.role == "solve"), None)

    def too_few_runs(self, runs: int) -> Fault:
        if runs:
            return Fault(f"solver_run is {self._chosen_run()}, but the script made only {runs}.")
        last_words = " ".join(self._steps.script_said().splitlines()[-2:])
        return Fault(
            "The steps ended without running a solver. A script must call it by its name alone, "
            f"as in `runApplication simpleFoam`. The last words were: {last_words[-300:]}"
        )
