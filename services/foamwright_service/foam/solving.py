"""Runs a solver under watch, and stops it once it has an answer."""

import math
import os
import shutil
import tempfile
import time
from pathlib import Path

from foamwright.model import Reason
from foamwright_service.errors import Infeasible
from foamwright_service.foam import dialect, plan
from foamwright_service.foam.calls import Call
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.installation import Installation
from foamwright_service.foam.resolved import Expand
from foamwright_service.foam.watch import StoppingRule, Watch
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.fidelity import Fidelity, Values


def expander(call: Call, workspace: Workspace) -> Expand:
    """Expands the dictionaries of the call's case, in its environment."""

    def expand(path: Path) -> str | None:
        if not shutil.which("foamDictionary", path=call.environment["PATH"]):
            return None
        # It runs under the call's name, since a case may choose its settings by $FOAM_EXECUTABLE.
        command = ["bash", "-c", 'exec -a "$0" foamDictionary "$@"', call.name, "-expand"]
        if not dialect.is_foundation(call.environment.get("WM_PROJECT_VERSION", "")):
            command += ["-precision", "15"]
        command.append(os.path.relpath(path, call.case))
        with tempfile.NamedTemporaryFile(dir=workspace.folder) as file:
            output = Path(file.name)
            status = workspace.run(command, output, call.environment, None, call.case)
            return None if status else output.read_text("latin-1")

    return expand


def new_watch(
    fidelity: Fidelity,
    values: Values,
    solver: Call,
    output: Path,
    workspace: Workspace,
    installation: Installation | None,
    rule: StoppingRule | None = None,
) -> Watch:
    """Checks the ready case's mesh, and edits its controlDict and fvSolution to be watched."""
    controls = Controls(solver.case, expander(solver, workspace))
    is_foundation = installation is not None and dialect.is_foundation(installation.version)
    prepared = plan.prepare(fidelity, controls, solver.name, is_foundation, rule is not None)
    return Watch(fidelity, values, solver.case, output, prepared, rule)


def run_watched(
    solver: Call,
    output: Path,
    watch: Watch,
    workspace: Workspace,
    installation: Installation | None,
) -> None:
    """Returns if the solver ended soundly or `watch` has an answer, and raises otherwise."""
    began = time.monotonic()
    give_up = math.inf

    def keep_running() -> bool:
        """Once there is an answer, the solver is asked to write its fields and stop."""
        nonlocal give_up
        watch.poll()
        if watch.answer and give_up == math.inf:
            was_asked = workspace.signal_catchers(plan.STOP_SIGNAL)
            now = time.monotonic()
            give_up = now + (5 + now - began if was_asked else 0.1)
        return time.monotonic() < give_up

    command, environment = solver.launch(installation)
    try:
        status = workspace.run(command, output, environment, keep_running, solver.case)
    except Infeasible as stopped:
        if stopped.reason == Reason.TIMED_OUT:
            watch.poll()  # a verdict that was earned in time comes first
        if not watch.answer:
            raise
        return
    watch.exited(solver.name, status)
