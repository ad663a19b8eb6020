"""For whoever unpacks a solved case: an Allrun that solves it again."""

import math
import shlex
from pathlib import Path

from foamwright_service.casekit import Case
from foamwright_service.foam.calls import Call
from foamwright_service.foam.installation import Installation


def write_for_steps(case: Path, steps: list[Call], installation: Installation | None) -> None:
    clearing = ["foamListTimes -rm"] if installation else []
    commands = [shlex.join(call.launch(installation)[0]) for call in steps]
    _replace(case, [*clearing, "rm -rf postProcessing processor[0-9]*", *commands])


def write_for_solver(solver: Call, installation: Installation | None) -> None:
    """For a shaped case, which would lose its shape if it were meshed again."""
    case = Case(solver.case)
    is_parallel = solver.ranks > 1
    start = max((case.parts[0] if is_parallel and case.parts else case).times, default=0)
    later = f"{math.nextafter(start, math.inf) + 1e-12!r}:"
    clearing = f"foamListTimes -rm -time {later}{' -processor' if is_parallel else ''}"
    command = shlex.join(solver.launch(installation)[0])
    _replace(solver.case, [clearing, "rm -rf postProcessing", command])


def _replace(case: Path, commands: list[str]) -> None:
    lines = [
        "#!/bin/sh",
        "# Solves this case again from its start. Source OpenFOAM first.",
        "set -e",
        'cd "$(dirname "$0")"',
        *commands,
    ]
    (case / "Allrun").unlink(missing_ok=True)
    (case / "Allrun").write_text("\n".join(lines) + "\n")
    (case / "Allrun").chmod(0o755)
