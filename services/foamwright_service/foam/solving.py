"""Runs a solver under watch, and stops it once it has an answer."""

import math
import time
from pathlib import Path

from foamwright_service.errors import Infeasible
from foamwright_service.foam import log, verdict
from foamwright_service.foam.calls import Call
from foamwright_service.foam.installation import Installation
from foamwright_service.foam.watch import Watch
from foamwright_service.foam.workspace import Workspace

LOG_BYTES = 2_000_000
# A real-time signal, which neither a shell nor MPI handles, so it finds just the solver.
_STOP_SIGNAL = 50
_STOP_SWITCH = f"\nOptimisationSwitches {{ stopAtWriteNowSignal {_STOP_SIGNAL}; }}\n"


def run_watched(
    solver: Call,
    output: Path,
    watch: Watch,
    stops_early: bool,
    workspace: Workspace,
    installation: Installation | None,
) -> None:
    """Returns if the solver ended soundly or `watch` has an answer, and raises otherwise."""
    control = solver.case / "system/controlDict"
    if stops_early and control.is_file():
        with control.open("a") as file:
            file.write(_STOP_SWITCH)
    began = time.monotonic()
    give_up = math.inf

    def keep_running() -> bool:
        """Once there is an answer, the solver is asked to write its fields and stop."""
        nonlocal give_up
        watch.poll()
        if watch.answer and give_up == math.inf:
            was_asked = workspace.signal_catchers(_STOP_SIGNAL)
            now = time.monotonic()
            give_up = now + (5 + now - began if was_asked else 0.1)
        return time.monotonic() < give_up

    command, environment = solver.launch(installation)
    try:
        status = workspace.run(command, output, environment, keep_running, solver.case)
    except Infeasible as stopped:
        if stopped.reason == "timed_out":
            watch.poll()  # a verdict that was earned in time comes first
        if not watch.answer:
            raise
        return
    watch.poll()
    if status and not watch.answer:
        watch.iterations = len(watch.log.iterations)
        text = log.excerpt(output, LOG_BYTES)
        raise verdict.solver_failure(solver.name, status, text, watch.iterations)
