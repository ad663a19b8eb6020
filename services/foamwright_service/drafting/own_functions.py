"""Outputs from the function objects that a case already has."""

import re
from collections.abc import Iterator

from foamwright_service.drafting.draft import Draft, Table
from foamwright_service.drafting.inspected import InspectedCase
from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam import boundaries
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.readings import has_value
from foamwright_service.problems.spec import Output

# The kinds that give a result, and those that only keep an eye on the run.
RESULTS = ("forceCoeffs", "forces", "surfaceFieldValue", "volFieldValue", "probes", "patchProbes")
MONITORS = ("wallHeatFlux", "yPlus", "fieldMinMax")
_PROBES = ("probes", "patchProbes")
_OFF = ("false", "no", "off")
_EVERY_STEP = {
    "executeControl": "timeStep",
    "executeInterval": "1",
    "writeControl": "timeStep",
    "writeInterval": "1",
}


def written_at_once(controls: Controls) -> str:
    """For the end of a controlDict, so that one step of the solver shows what each one writes."""
    timing = " ".join(f"{key} {value};" for key, value in _EVERY_STEP.items())
    blocks = [
        f"{function} {{ {timing} }}"
        for function in controls.functions
        if controls.of_function(function, "type") in RESULTS + MONITORS
    ]
    return f"functions {{ {' '.join(blocks)} }}" if blocks else ""


def add(draft: Draft, case: InspectedCase, kinds: tuple[str, ...]) -> list[str]:
    """Gives the names of the outputs that it has added."""
    names = []
    for function in _usable(case, kinds):
        readings = {
            suffix: reading
            for suffix, reading in _readings(case, function).items()
            if not case.stepped or has_value(Output(**reading), case.stepped)
        }
        for suffix, reading in readings.items():
            names.append(draft.free_name(f"{function}_{suffix}"))
            draft.outputs[names[-1]] = reading
        if readings and case.is_transient:
            _write_every_step(draft, case, function)
    return names


def _usable(case: InspectedCase, kinds: tuple[str, ...]) -> Iterator[str]:
    controls = case.controls
    for kind in kinds:
        for function in controls.functions:
            is_of_kind = controls.of_function(function, "type") == kind
            if is_of_kind and _is_always_on(controls, function) and _has_its_parts(case, function):
                yield function


def _is_always_on(controls: Controls, function: str) -> bool:
    start = controls.number(f"functions/{function}/timeStart") or 0.0
    end = controls.number(f"functions/{function}/timeEnd")
    ends_early = end is not None and end < (controls.end_time() or 0.0)
    return not (
        start > 0
        or ends_early
        or controls.of_function(function, "enabled") in _OFF
        or controls.of_function(function, "controlMode")
        or controls.of_function(function, "operation") == "none"
    )


def _has_its_parts(case: InspectedCase, function: str) -> bool:
    """A function object that was copied from another case may still name that one's patches."""
    try:
        boundaries.require_read_parts(case.controls, function)
    except Fault:
        return False
    except Infeasible:  # The mesher has missed the body, which `check` must say.
        pass
    return True


def _readings(case: InspectedCase, function: str) -> dict[str, Table]:
    """The outputs that it can give, by the end of their names."""

    def setting(key: str) -> str:
        return case.controls.of_function(function, key) or ""

    kind = setting("type")
    region = "" if setting("region") == "region0" else setting("region")
    parts = [function, region] if kind in _PROBES else [region, function]
    present = case.solved_fields(region)
    fields = [name for name in re.findall(r'[^\s()"]+', setting("fields")) if name in present]
    readings: dict[str, Table] = {"": {}}
    if kind == "forceCoeffs":
        readings = {each: {"column": each} for each in ("Cd", "Cl")}
    elif kind == "forces":
        readings = {axis: {"file": "force.dat", "column": f"total_{axis}"} for axis in "xy"}
    elif kind in _PROBES:
        readings = {field: {"file": field} for field in fields}
    elif kind == "fieldMinMax" and setting("location") not in _OFF:
        readings = {f"{field}_max": {"row": field, "column": "max"} for field in fields}
    elif kind in ("wallHeatFlux", "yPlus"):
        readings = {"": {"column": "average" if kind == "yPlus" else "integral"}}
    folder = "/".join(filter(None, parts))
    return {suffix: {"function": folder, **reading} for suffix, reading in readings.items()}


def _write_every_step(draft: Draft, case: InspectedCase, function: str) -> None:
    """A steady run's functions are hurried for it. A transient one needs a row at its very end."""
    given = {key: case.controls.of_function(function, key) for key in _EVERY_STEP}
    if any(given[key] not in (None, value) for key, value in _EVERY_STEP.items()):
        for key, value in {**_EVERY_STEP, "writeFields": "false"}.items():
            draft.set_entry(case.control_file, f"+functions/{function}/{key}", value)
