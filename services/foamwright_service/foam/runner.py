"""Takes one case through its steps."""

import math
import shlex
import shutil
import time
from pathlib import Path

from foamwright_service.errors import Infeasible
from foamwright_service.foam import log, transpose, verdict
from foamwright_service.foam.installation import SYSTEM_PATH, Installation
from foamwright_service.foam.watch import Answer, Watch
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.spec import Step

# A real-time signal, which neither a shell nor MPI handles, so it finds just the solver.
_STOP_SIGNAL = 50
_STOP_SWITCH = f"\nOptimisationSwitches {{ stopAtWriteNowSignal {_STOP_SIGNAL}; }}\n"
_LOG_BYTES = 2_000_000


class Run:
    """What has been learnt stays readable after `solve` has raised."""

    def __init__(
        self,
        fidelity: Fidelity,
        values: Values,
        case: Path,
        workspace: Workspace,
        installation: Installation | None,
    ) -> None:
        self._fidelity, self._values, self.case = fidelity, values, case
        self._workspace, self._installation = workspace, installation
        base = installation.environment if installation else {"PATH": SYSTEM_PATH}
        self._environment = {**base, **fidelity.recipe.environment}
        self._logs: list[Path] = []
        self._discarded_log = ""
        self.watch: Watch | None = None
        self.solver_began_cpu_s: float | None = None

    def solve(self) -> Answer:
        """Raises Infeasible for a verdict against the design, and Fault for our own failure."""
        self.case.mkdir(parents=True)
        with self._workspace.limiting_python():
            self._fidelity.write_case(self.case, self._values)
        steps = [(s, self._command(s)) for s in self._fidelity.recipe.steps]
        self._write_aids([command for _, command in steps])
        solver = ""
        for step, command in steps:
            program = Path(shlex.split(step.run)[0]).name
            if step.role == "solve":
                solver = program
                self._run_solver(step, program, command)
            else:
                self._run_tool(step, program, command)
        if self.watch:
            return self.watch.answer or self.watch.conclude(solver)
        with self._workspace.limiting_python():
            known = self._fidelity.outputs(self._values | {"case": self.case}, {})
        return Answer(known, "Its steps finished.")

    def discard(self) -> None:
        """Makes room for another try. Only the log is kept."""
        self._discarded_log = self.log_text()
        shutil.rmtree(self.case)

    def log_text(self) -> str:
        return self._discarded_log or "".join(
            f"==> {path.name} <==\n{log.excerpt(path, _LOG_BYTES)}\n"
            for path in self._logs
            if path.exists()
        )

    def _run_tool(self, step: Step, program: str, command: list[str]) -> None:
        path = self._new_log(program)
        status = self._workspace.run(command, path, self._environment)
        if step.role == "mesh":
            if failure := verdict.mesher_failure(program, status, log.excerpt(path, _LOG_BYTES)):
                raise failure
        elif status:
            raise verdict.step_failure(program, status, log.excerpt(path, _LOG_BYTES))

    def _run_solver(self, step: Step, program: str, command: list[str]) -> None:
        with self._workspace.limiting_python():
            self._fidelity.hooks.call("inspect", self.case, self._values)
        if self._installation and self._installation.miscompiled:
            transpose.avoid(self.case)
            if transpose.has_moving_mesh(self.case):
                self._workspace.run(["checkMesh"], self._new_log("checkMesh"), self._environment)
                transpose.require_xy_plane(log.excerpt(self._logs[-1], _LOG_BYTES))
        self.solver_began_cpu_s = self._workspace.cpu_s
        path = self._new_log(program)
        watch = self.watch = Watch(self._fidelity, self._values, path)
        control = self.case / "system/controlDict"
        if self._fidelity.stops_early and control.is_file():
            with control.open("a") as file:
                file.write(_STOP_SWITCH)
        began, give_up = time.monotonic(), math.inf

        def keep_running() -> bool:
            """Once there is an answer, the solver is asked to write its fields and stop."""
            nonlocal give_up
            watch.poll()
            if watch.answer and give_up == math.inf:
                asked, now = self._workspace.signal_catchers(_STOP_SIGNAL), time.monotonic()
                give_up = now + (5 + now - began if asked else 0.1)
            return time.monotonic() < give_up

        try:
            status = self._workspace.run(command, path, self._environment, keep_running)
        except Infeasible as stopped:
            if stopped.reason == "timed_out":
                watch.poll()  # a verdict that was earned in time comes first
            if not watch.answer:
                raise
            return
        watch.poll()
        if status and not watch.answer:
            watch.iterations = len(watch.log.iterations)
            text = log.excerpt(path, _LOG_BYTES)
            raise verdict.solver_failure(program, status, text, watch.iterations)

    def _new_log(self, program: str) -> Path:
        path = self.case / f"log.{program}"
        self._logs.append(path if path not in self._logs else Path(f"{path}.{len(self._logs)}"))
        return self._logs[-1]

    def _command(self, step: Step) -> list[str]:
        words = self._fidelity.command(step, self._values)
        if step.cores == 1:
            return words
        prefix = self._installation.rank_prefix if self._installation else ()
        return ["mpirun", "-np", str(step.cores), *prefix, *words, *{"-parallel"} - set(words)]

    def _write_aids(self, commands: list[list[str]]) -> None:
        """For whoever unpacks the case: a script that runs it again, and ParaView's handle."""
        (self.case / "case.foam").touch()
        if any(command[0].endswith("Allrun") for command in commands):
            return
        lines = [
            "#!/bin/sh",
            "# Solves this case again from its start. Source OpenFOAM first.",
            "set -e",
            'cd "$(dirname "$0")"',
            *(["foamListTimes -rm"] if self._installation else []),
            "rm -rf postProcessing processor[0-9]*",
            *map(shlex.join, commands),
        ]
        (self.case / "Allrun").write_text("\n".join(lines) + "\n")
        (self.case / "Allrun").chmod(0o755)
