"""Decides how a solver will be judged, and sets up its case to give the evidence.

Settings are appended to the copy's dictionaries, where OpenFOAM merges them over the user's.
"""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from foamwright_service.casekit import foamfile
from foamwright_service.errors import Fault
from foamwright_service.foam import boundaries
from foamwright_service.foam.controls import Controls
from foamwright_service.problems.fidelity import Fidelity

# A real-time signal, which neither a shell nor MPI handles, so it finds just the solver.
STOP_SIGNAL = 50
# Where only a script writes an output, the residuals are all the evidence that there is.
_TARGET_WITHOUT_HISTORY = 1e-7
_EVERY_EXECUTION = "executeControl timeStep; executeInterval 1;"
_EVERY_ITERATION = f"{_EVERY_EXECUTION} writeControl timeStep; writeInterval 1;"
_SAMPLE_FORMATS = {"sets": "setFormat csv;", "surfaces": "surfaceFormat raw;"}
# These act on the run or the disk when they execute, and make no field for another to read.
_NOT_TO_BE_HURRIED = ("abort", "runTimeControl", "systemCall", "writeObjects", "coded")


@dataclass(frozen=True)
class Plan:
    is_transient: bool = False
    end_time: float | None = None
    stops_once_settled: bool = False
    # The case's residualControl, if we apply it in the solver's place: the run then ends once
    # these are met and the outputs have settled too.
    residual_targets: dict[str, float] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # our function object, by the user's
    # For after the run, if the solver is a script that has yet to make its mesh.
    check_mesh: Callable[[], None] | None = None

    @property
    def may_stop_solver(self) -> bool:
        return self.stops_once_settled or bool(self.residual_targets)


def prepare(
    fidelity: Fidelity, controls: Controls, program: str, is_foundation: bool, has_rule: bool
) -> Plan:
    """Raises Infeasible or Fault if the mesh cannot give the outputs.

    `has_rule` says that the caller brings a stopping rule of its own.
    """
    rule = fidelity.recipe.convergence
    folders = list(dict.fromkeys(str(output.function) for output in fidelity.readings.values()))
    is_transient = _is_transient(controls.is_transient(program), rule.transient)
    follows_closely = not is_transient and rule.rule == "distance"
    if follows_closely:
        controls = _with_later_functions(controls, folders)
    functions = {folder: controls.function_in(folder) for folder in folders}
    known = {folder: function for folder, function in functions.items() if function}

    check_mesh = functools.partial(boundaries.require_all, controls, known.values())
    check_mesh()
    if is_transient and controls.control.get("stopAt") not in (None, "endTime"):
        raise Fault("system/controlDict: a transient run must reach its end. Set stopAt endTime.")
    copies = _set_up_functions(controls, known, follows_closely)

    has_statistics = any(output.over != "last" for output in fidelity.readings.values())
    needs_end = is_transient or rule.transient or has_statistics or not rule.stop
    targets = {}
    if has_rule or (follows_closely and len(known) == len(functions)):
        targets = _tighten_residual_control(controls, is_foundation, 0)
    elif follows_closely:
        _tighten_residual_control(controls, is_foundation, _TARGET_WITHOUT_HISTORY)
    plan = Plan(
        is_transient=is_transient,
        end_time=controls.end_time() if is_transient else None,
        stops_once_settled=has_rule or not needs_end,
        residual_targets=targets,
        copies=copies,
        check_mesh=None if any(controls.case.glob("constant/**/polyMesh")) else check_mesh,
    )
    if plan.may_stop_solver:
        switches = f"OptimisationSwitches {{ stopAtWriteNowSignal {STOP_SIGNAL}; }}"
        _append(controls.case / "system/controlDict", switches)
    return plan


def _is_transient(by_the_case: bool | None, declared: bool | None) -> bool:
    """A transient solver may be marched to a steady state, but a steady one must always settle."""
    if by_the_case is None:
        return bool(declared)
    return by_the_case and declared is not False


def _with_later_functions(controls: Controls, folders: list[str]) -> Controls:
    """Has the solver run those that a later step would, as in `postProcess -func sample`."""
    later = [each for each in folders if not controls.function_in(each)]
    names = [each for each in later if re.fullmatch(r"[\w.(),=]+", each)]
    control = controls.case / "system/controlDict"
    if not (names and control.is_file()) or control.with_name("functions").exists():
        return controls
    original = control.read_bytes()
    lines = "".join(f"    #includeFunc {name}\n" for name in names)
    _append(control, f"functions\n{{\n{lines}}}")
    extended = controls.read_again()
    if all(map(extended.function_in, names)):
        return extended
    foamfile.replace(control, original)  # OpenFOAM knows no such function.
    return controls


def _set_up_functions(
    controls: Controls, functions: dict[str, str], every_iteration: bool
) -> dict[str, str]:
    """A sample gets a copy in a format that we read, so that the user's own files stay the same."""
    suppliers = _suppliers(controls, functions) if every_iteration else []
    settings = dict.fromkeys(suppliers, _EVERY_EXECUTION)
    copies = {}
    for folder, function in functions.items():
        sample_format = _SAMPLE_FORMATS.get(controls.of_function(function, "type") or "")
        if sample_format:
            copies[folder] = f"foamwright{controls.functions.index(function)}"
            original = (controls.control.get(f"functions/{function}") or "")[1:-1]
            timing = _EVERY_ITERATION if every_iteration else ""
            settings[copies[folder]] = f"{original} {sample_format} {timing} log false;"
        elif every_iteration and _is_sparse(controls, function, ("execute", "write", "output")):
            settings[function] = f"{_EVERY_ITERATION} writeFields false;"
    if settings:
        blocks = "".join(f"    {name} {{ {text} }}\n" for name, text in settings.items())
        _append(controls.case / "system/controlDict", f"functions\n{{\n{blocks}}}")
    return copies


def _suppliers(controls: Controls, functions: dict[str, str]) -> list[str]:
    """Those that may make a field for an output, and so would hold it still between their turns."""
    last = max(map(controls.functions.index, functions.values()), default=0)
    return [
        function
        for function in controls.functions[:last]
        if _is_sparse(controls, function, ("execute",))
        and controls.of_function(function, "type") not in _NOT_TO_BE_HURRIED
    ]


def _is_sparse(controls: Controls, function: str, actions: tuple[str, ...]) -> bool:
    return any(
        controls.of_function(function, f"{action}Control") not in (None, "timeStep")
        or controls.of_function(function, f"{action}Interval") not in (None, "1")
        for action in actions
    )


def _tighten_residual_control(
    controls: Controls, is_foundation: bool, most: float
) -> dict[str, float]:
    """Gives the case's own targets, which can be met while an output is some per cent out.

    In openfoam.com's releases, PIMPLE's targets end only the loop within a time step.
    """
    taken: dict[str, float] = {}
    for algorithm in ("SIMPLE", "PIMPLE") if is_foundation else ("SIMPLE",):
        targets = controls.residual_targets(algorithm)
        if targets:
            tighter = " ".join(f'"{key}" {min(target, most):g};' for key, target in targets.items())
            override = f"{algorithm} {{ residualControl {{ {tighter} }} }}"
            _append(controls.case / "system/fvSolution", override)
            taken |= targets
    return taken


def _append(path: Path, text: str) -> None:
    if path.is_file():
        foamfile.replace(path, path.read_bytes(), f"\n// Added by Foamwright\n{text}\n".encode())
