"""What the owner of a problem can do about a fault or a verdict."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

# OpenFOAM names an entry as file/block/key or file.block.key, from the case or from the root.
_PLACE = re.compile(r'file:? "?(?:\S*/case/(?:point\d+/)?)?([^\s"]+)"?(?: at line (\d+))?')
_FOR_FAULT = {
    "administrator rights": (
        "OpenFOAM does not compile #calc or coded entries for root. Run Foamwright as another "
        "user, or use #eval."
    ),
    "Failed wmake": "Compiling the case's code needs g++ and make on every worker.",
    'cannot find file "[^"]*polyMesh|find file "points"': (
        "The case has no mesh. Add a step that makes one, such as blockMesh, before the solver."
    ),
    "cannot stat|can't open|No such file": (
        "If that file exists beside the case, list it under `uses` in problem.toml, so that it is "
        "copied too."
    ),
    ": not found|command not found": "Install that program on every worker.",
    "cannot find file": "Add that file to the case, or a step that makes it.",
    "Cannot find patchField entry": "Give that patch an entry under boundaryField.",
    "Entry '.*' not found": "Add that entry there.",
    "Unknown .* type|Unknown discretisation": "Use one of the names that OpenFOAM lists.",
    "number of processor|processors but decomposition|parallel on 1 processor": (
        "Run decomposePar before the solver, with numberOfSubdomains equal to the step's cores."
    ),
}
FOR_VERDICT: dict[str, str] = {
    "out_of_region": "Set `example` in problem.toml to a design that meets the constraints.",
    "bad_mesh": "Narrow the bounds, or declare the shapes that cannot be meshed as `constraints`.",
    "diverged": "Lower the relaxation factors or the time step, or list gentler `retries`.",
    "not_converged": (
        "Raise endTime in system/controlDict if an output was still moving, or loosen "
        "[convergence]. Give an output that is nearly zero an `absolute` tolerance."
    ),
    "timed_out": "Raise limits.cpu_s in problem.toml.",
}


def for_fault(message: str, locate: Callable[[str], Path]) -> list[str]:
    """Lines to show after a fault. `locate` gives the user's path for a file of the case."""
    lines = []
    for name, line in _PLACE.findall(message):
        path = PurePosixPath(name)
        files = [locate(str(each)) for part in [path, *path.parents] for each in _undotted(part)]
        file = next(filter(Path.is_file, files), None)
        if file:
            file = Path(os.path.normpath(file))
            lines.append(f"See {file}, line {line}." if line else f"See {file}.")
    remedies = [remedy for clue, remedy in _FOR_FAULT.items() if re.search(clue, message)]
    return [*lines[:1], *remedies[:1]]


def _undotted(path: PurePosixPath) -> list[PurePosixPath]:
    return [path, path.parent / path.name.partition(".")[0]]
