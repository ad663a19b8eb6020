"""Runs a problem's steps and the programs in its scripts: all but the solver that is watched."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path

from foamwright_service.foam import allrun, building, calls, failures, log
from foamwright_service.foam.calls import Call
from foamwright_service.foam.installation import SYSTEM_PATH, Installation
from foamwright_service.foam.log import LOG_BYTES
from foamwright_service.foam.script import Script, prepare_files
from foamwright_service.foam.standins import StandIns, programs_on
from foamwright_service.foam.step_logs import StepLogs
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.programs import is_mesher
from foamwright_service.problems.spec import Step
from foamwright_service.reuse.meshes import made_once

# Is given each solver's call and the path for its log, and says whether the steps go on.
OnSolver = Callable[[Call, Path], bool]


class Steps:
    """`before_program` is told of each call before the watched solver, and whether it meshes."""

    def __init__(
        self,
        fidelity: Fidelity,
        root: Path,
        workspace: Workspace,
        installation: Installation | None,
        before_program: Callable[[Call, bool], None],
    ) -> None:
        self._fidelity = fidelity
        self._root = root
        self._workspace = workspace
        self._installation = installation
        self._before_program = before_program
        base = installation.environment if installation else {"PATH": SYSTEM_PATH}
        self.environment = {**base, **fidelity.recipe.environment}
        self._programs = programs_on(self.environment["PATH"]) if installation else frozenset()
        commands = [fidelity.template.code, *(step.run for step in fidelity.recipe.steps)]
        self._compiles = any("wmake" in each for each in commands)
        if self._compiles:
            self.environment = building.environment_for(root, self.environment)
        self.has_solver = any(step.role == "solve" for step in fidelity.recipe.steps)
        self.is_past_solver = False  # whether the watched solver has begun
        self.logs = StepLogs()
        self._script_log: Path | None = None
        self._is_in_kept_step = False

    def run(self, start: Path, values: Values, on_solver: OnSolver, looks_inside: bool) -> None:
        """Without `looks_inside`, a script whose role is `solve` is itself taken for the solver."""
        if self._compiles:
            self._programs |= building.programs_in(self._root)
        steps = [(step, self._call(step, start, values)) for step in self._fidelity.recipe.steps]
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
        output = self.logs.add(output or self.logs.path_for(call))
        self._announce(call, meshes or is_mesher(call.name))
        run = functools.partial(self._run_judged, call, output, stdin, meshes)
        is_fed = stdin is not None and stdin.resolve() != Path(os.devnull)
        is_known = meshes or call.name in self._programs or call.name in calls.FILTERS
        if is_fed or call.solves() or not is_known:
            run()
        else:
            self._once(call, output, run)

    def script_said(self) -> str:
        """What the latest script printed."""
        return log.excerpt(self._script_log, LOG_BYTES) if self._script_log else ""

    def _call(self, step: Step, folder: Path, values: Values) -> Call:
        words = self._fidelity.command(step, values)
        call = calls.from_words(words, folder, self.environment, self._programs)
        return dataclasses.replace(call, ranks=max(call.ranks, step.cores))

    def _take(self, step: Step, call: Call, on_solver: OnSolver, looks_inside: bool) -> bool:
        """Runs one step, and says whether to go on to the next."""
        self._announce(call, step.role == "mesh")
        if call.name not in self._programs:
            code = prepare_files(call, self._root)
            has_own_path = "PATH" in self._fidelity.recipe.environment
            stand_ins = StandIns(self._workspace.folder, call, code, self._programs, has_own_path)
            may_call_solver = looks_inside and code and self._programs
            if call.ranks == 1 and (step.role != "solve" or may_call_solver):
                return self._take_script(step, call, stand_ins, code, on_solver)
            environment = {**call.environment, "PATH": stand_ins.helpers_path}
            call = dataclasses.replace(call, environment=environment)
        if step.role == "solve":
            return on_solver(call.in_its_case(), self.logs.path_for(call))
        self.run_tool(call, meshes=step.role == "mesh")
        return True

    def _take_script(
        self, step: Step, call: Call, stand_ins: StandIns, code: list[str], on_solver: OnSolver
    ) -> bool:
        def serve(inner: Call, output: Path, stdin: Path) -> bool:
            if step.role == "solve" and inner.solves():
                return on_solver(inner.in_its_case(), output)
            self.run_tool(inner, output, stdin, meshes=step.role == "mesh" and not inner.solves())
            return True

        self._script_log = self.logs.add(self.logs.path_for(call))
        script = Script(step, call, self._script_log, stand_ins, code)
        follow = functools.partial(script.run, self._workspace, serve)
        # A script may fetch a surface, which has then to be moved for each design.
        if step.role != "mesh" or self._fidelity.shapes.moves_surfaces:
            return follow()
        self._once(call, self._script_log, follow)
        return True

    def _run_judged(self, call: Call, output: Path, stdin: Path | None, meshes: bool) -> None:
        command, environment = call.launch(self._installation)
        messages = output
        if call.name in calls.FILTERS:
            messages = self._workspace.folder / f"log.{call.name}"
            command = ["/bin/sh", "-c", 'exec "$@" 2> "$0"', str(messages), *command]
        status = self._workspace.run(command, output, environment, None, call.case, stdin)
        text = log.excerpt(messages, LOG_BYTES)
        if meshes or is_mesher(call.name):
            failure = failures.of_mesher(call.name, status, text)
        elif call.solves():
            failure = failures.of_unwatched_solver(call.name, status, text)
        else:
            failure = failures.of_tool(call.name, status, text)
        if failure:
            raise failure

    def _announce(self, call: Call, meshes: bool) -> None:
        if not self.is_past_solver:
            self._before_program(call, meshes)

    def _once(self, call: Call, output: Path, run: Callable[[], object]) -> None:
        """Before the solver, a call that has been made on the same inputs is not made again."""
        recipe = call.identity(self._root, self._installation)
        if recipe is None or self.is_past_solver or self._is_in_kept_step or not self.has_solver:
            run()
            return
        self._is_in_kept_step = True  # A script's programs are kept with it, and not one by one.
        made_once(
            self._root,
            [self._fidelity.snapshot.name, recipe],
            run,
            self._workspace.spares,
            log=output,
            runs_functions=call.name not in self._programs or call.runs_functions(),
        )
        self._is_in_kept_step = False
