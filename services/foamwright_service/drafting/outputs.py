"""First outputs: the case's own function objects, or else some that suit it."""

import posixpath
import re
from collections.abc import Callable, Iterator

from foamwright_service.drafting import variable
from foamwright_service.drafting.draft import Draft, Table
from foamwright_service.drafting.inspected import InspectedCase
from foamwright_service.drafting.variable import Quantity
from foamwright_service.problems.programs import DIRECT_SOLVERS
from foamwright_service.problems.spec import NUMBER

# The function objects that give a result, and then those that only keep an eye on the run.
_RESULTS = ("forceCoeffs", "forces", "surfaceFieldValue", "volFieldValue", "probes", "patchProbes")
_MONITORS = ("wallHeatFlux", "yPlus", "fieldMinMax")
_LIBRARY = "libs (fieldFunctionObjects);"
_OFF = ("false", "no", "off")
_EVERY_STEP = {
    "executeControl": "timeStep",
    "executeInterval": "1",
    "writeControl": "timeStep",
    "writeInterval": "1",
}
_OPEN_TO_PRESSURE = re.compile(r"fixedValue|(uniformT|t)otalPressure|fixedMean|prghPressure")


def add_outputs(draft: Draft, case: InspectedCase) -> None:
    """The objective is the first of them."""
    own = {kind: list(_own_functions(case, kind)) for kind in _RESULTS + _MONITORS}
    results = [(kind, function) for kind in _RESULTS for function in own[kind]]
    goal = None
    for kind, function in results:
        names = _add_own(draft, case, kind, function)
        goal = goal or next(iter(names), None)
    if goal:
        is_one_number = "column" in draft.outputs[goal]
        draft.objective["minimise"] = goal if is_one_number else f"mean({goal})"
    else:
        draft.objective["minimise"] = _add_suitable(draft, case)
    for kind in _MONITORS:
        for function in own[kind]:
            _add_own(draft, case, kind, function)
    if case.is_transient:
        _state_the_end(draft, case)


def _state_the_end(draft: Draft, case: InspectedCase) -> None:
    """A transient run must reach its end time, so a case that stops sooner gets that as its end."""
    control = case.controls.control
    if control.get("stopAt") in (None, "endTime"):
        return
    length = step = _number(control.get("deltaT") or "")
    if control.get("stopAt") == "nextWrite":
        interval = _number(control.get("writeInterval") or "")
        length = interval * step if control.get("writeControl") == "timeStep" else interval
    end = _number(control.get("startTime") or "") + length
    draft.set_entry(_control_file(case), "stopAt", "endTime")
    draft.set_entry(_control_file(case), "endTime", f"{end:.12g}")


def add_function(
    draft: Draft, case: InspectedCase, name: str, entries: str, region: str = ""
) -> Table:
    """Adds a function object to the copy's controlDict, and gives an output that reads it."""
    while name in case.controls.functions:
        name += "2"
    where = f" region {region};" if region else ""
    block = f"{{\n    {entries}\n    log false; writeFields false;{where}\n}}"
    draft.set_entry(_control_file(case), f"+functions/{name}", block)
    return {"function": posixpath.join(region, name)}


def _control_file(case: InspectedCase) -> str:
    sources = case.sources("system/controlDict")
    return sources[0].file if sources else "system/controlDict"


def _own_functions(case: InspectedCase, kind: str) -> Iterator[str]:
    """Those that are active throughout the run."""
    for function in case.controls.functions:
        setting = _settings(case, function)
        start, end = setting("timeStart"), setting("timeEnd")
        is_timed = _number(start) > 0 or (end and _number(end) < (case.controls.end_time() or 0))
        is_on = setting("enabled") not in _OFF and not setting("controlMode")
        if setting("type") == kind and is_on and not is_timed and setting("operation") != "none":
            yield function


def _add_own(draft: Draft, case: InspectedCase, kind: str, function: str) -> list[str]:
    """Gives the names of the outputs that it has added."""
    setting = _settings(case, function)
    region = setting("region")
    folder = function if region in ("", "region0") else f"{region}/{function}"
    if kind in ("probes", "patchProbes") and region not in ("", "region0"):
        folder = f"{function}/{region}"
    present = _solved_fields(case, region if region != "region0" else "")
    fields = [name for name in re.findall(r'[^\s()"]+', setting("fields")) if name in present]
    readings: dict[str, Table] = {"": {}}
    if kind == "forceCoeffs":
        readings = {each: {"column": each} for each in ("Cd", "Cl")}
    elif kind == "forces":
        readings = {axis: {"file": "force.dat", "column": f"total_{axis}"} for axis in "xy"}
    elif kind in ("probes", "patchProbes"):
        readings = {field: {"file": field} for field in fields}
    elif kind == "fieldMinMax" and setting("location") not in _OFF:
        readings = {f"{field}_max": {"row": field, "column": "max"} for field in fields}
    elif kind in ("wallHeatFlux", "yPlus"):
        readings = {"": {"column": "average" if kind == "yPlus" else "integral"}}
    names = []
    for suffix, reading in readings.items():
        name = _free_name(draft, f"{function}_{suffix}")
        draft.outputs[name] = {"function": folder, **reading}
        names.append(name)
    # A steady run's functions are hurried for it. A transient one needs a row at its very end.
    is_sparse = any(setting(key) not in ("", value) for key, value in _EVERY_STEP.items())
    if names and case.is_transient and is_sparse:
        for key, value in {**_EVERY_STEP, "writeFields": "false"}.items():
            draft.set_entry(_control_file(case), f"+functions/{function}/{key}", value)
    return names


def _add_suitable(draft: Draft, case: InspectedCase) -> str:
    """The drag in a free stream, the loss through a duct, or mean values. Gives the objective."""
    driver = next(variable.quantities(case), None)
    region = driver.region if driver else case.regions[0]
    fields = _solved_fields(case, region)
    is_thermal = bool(driver and driver.unit == "K")
    goal = None
    if driver and not is_thermal:
        goal = _add_drag(draft, case, driver) or _add_pressure_drop(draft, case, driver)
    means = {}
    vector = _first(r"(U|Urel|hU|D)(\.\w+)?", fields)
    if vector and not goal:
        size = f"type mag; {_LIBRARY} field {vector}; result size; writeControl none;"
        add_function(draft, case, "size", size, region)
        means["mean_displacement" if vector == "D" else "mean_speed"] = "size"
    temperature = _first(r"T(\.\w+)?", fields)
    if temperature:
        means["mean_T"] = temperature
    if not goal and not fields:  # The solver only moves the mesh, or works on a surface.
        volume = f'type exprField; {_LIBRARY} field cell; expression "vol()"; autowrite false;'
        add_function(draft, case, "cell", volume, region)
        means["mean_cell_volume"] = "cell"
    if not goal and not means:
        field = _first("p_rgh|p", fields) or fields[0]
        means[_free_name(draft, f"mean_{field}")] = field
        goal = f"mean({next(iter(means))})"
    for name, field in means.items():
        entries = (
            f"type volFieldValue; {_LIBRARY} regionType all;\n"
            f"    operation volAverage; fields ({field});"
        )
        draft.outputs[name] = add_function(draft, case, name, entries, region)
    return goal or ("mean_T" if is_thermal and temperature else next(iter(means)))


def _add_drag(draft: Draft, case: InspectedCase, driver: Quantity) -> str | None:
    patches = case.patches(driver.region) or {}
    walls = [name for name, patch in patches.items() if patch.type == "wall"]
    is_free_stream = any(path.endswith("freestreamValue") for _, path, _ in driver.places)
    pressure = case.sources("0/p")
    if not (is_free_stream and walls and pressure and len(driver.value) == 3):
        return None
    is_kinematic = re.match(r"\[ ?0 2 -2", pressure[0].get("dimensions") or "")
    density = " rho rhoInf; rhoInf 1;" if is_kinematic else ""
    entries = f"type forces; libs (forces); patches ({' '.join(walls)}); CofR (0 0 0);{density}"
    output = add_function(draft, case, "wallForces", entries, driver.region)
    draft.outputs["force"] = output | {"file": "force.dat", "column": "total"}
    draft.outputs["drag"] = f"sum(force * [{driver.direction}])"
    return "drag"


def _add_pressure_drop(draft: Draft, case: InspectedCase, driver: Quantity) -> str | None:
    fields = _solved_fields(case, driver.region)
    pressure = _first("p_rgh", fields) or _first("p", fields)
    patches = case.patches(driver.region) or {}
    inlets = [name for name in driver.patches if patches[name].type == "patch"]
    outlets = _outlets(case, driver.region, pressure) if pressure else []
    if not (inlets and outlets) or inlets[0] in outlets:
        return None
    for end, patch in {"inlet": inlets[0], "outlet": outlets[0]}.items():
        entries = (
            f"type surfaceFieldValue; {_LIBRARY} regionType patch;\n"
            f"    name {patch}; operation areaAverage; fields ({pressure});"
        )
        output = add_function(draft, case, f"{end}Pressure", entries, driver.region)
        draft.outputs[f"{end}_pressure"] = output | {"hidden": True}
    draft.outputs["pressure_drop"] = "inlet_pressure - outlet_pressure"
    return "pressure_drop"


def _solved_fields(case: InspectedCase, region: str) -> list[str]:
    """A case may hold fields that its solver never reads. Those that it starts from come first."""
    given = case.field_names(region)
    if case.solved is not None:
        written = [posixpath.basename(n) for n in case.solved if posixpath.dirname(n) == region]
        return sorted(written, key=lambda name: name not in given)
    equations = case.controls.read(posixpath.join("system", region, "fvSolution")).keys("solvers")
    has_energy = any((case.solver.case / "constant" / region).glob("thermo*"))
    unread = [] if has_energy or re.search(r"\bT", " ".join(equations)) else ["T"]
    if case.solver.name in DIRECT_SOLVERS:
        unread += ["p", "T"]
    return [name for name in given if name not in unread]


def _first(pattern: str, names: list[str]) -> str | None:
    return next((name for name in names if re.fullmatch(pattern, name)), None)


def _outlets(case: InspectedCase, region: str, pressure: str) -> list[str]:
    """The open patches on which the pressure is given."""
    patches = case.patches(region) or {}
    found = []
    for source in case.field_sources(pressure, region)[:1]:
        for key, names in source.patches_by_entry(patches).items():
            if _OPEN_TO_PRESSURE.fullmatch(source.get(f"boundaryField/{key}/type") or ""):
                found += [name for name in names if patches[name].type == "patch"]
    return found


def _settings(case: InspectedCase, function: str) -> Callable[[str], str]:
    return lambda key: case.controls.of_function(function, key) or ""


def _free_name(draft: Draft, wanted: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_")[:60]
    name = name if name[:1].isalpha() else f"f_{name}"
    taken = [
        *draft.outputs,
        *draft.variables,
        *draft.derived,
        "pi",
        "case",
        "residuals",
        "fidelity",
    ]
    while name in taken:
        name += "_2"
    return name


def _number(text: str) -> float:
    return float(text) if re.fullmatch(NUMBER, text) else 0.0
