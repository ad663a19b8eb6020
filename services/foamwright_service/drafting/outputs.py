"""First outputs: the case's own function objects, or else some that suit it."""

import posixpath
import re

from foamwright_service.drafting import own_functions, variable
from foamwright_service.drafting.draft import Draft, Table
from foamwright_service.drafting.inspected import InspectedCase
from foamwright_service.drafting.variable import Quantity

_LIBRARY = "libs (fieldFunctionObjects);"
_OPEN_TO_PRESSURE = re.compile(r"fixedValue|(uniformT|t)otalPressure|fixedMean|prghPressure")


def add_outputs(draft: Draft, case: InspectedCase) -> None:
    """The objective is the first of them."""
    goal = next(iter(own_functions.add(draft, case, own_functions.RESULTS)), None)
    if goal:
        is_one_number = "column" in draft.outputs[goal]
        draft.objective["minimise"] = goal if is_one_number else f"mean({goal})"
    else:
        draft.objective["minimise"] = _add_suitable(draft, case)
    own_functions.add(draft, case, own_functions.MONITORS)
    if case.is_transient:
        _state_the_end(draft, case)


def _state_the_end(draft: Draft, case: InspectedCase) -> None:
    """A transient run must reach its end time, so a case that stops sooner gets that as its end."""
    control = case.controls.control
    if control.get("stopAt") in (None, "endTime"):
        return
    length = step = case.controls.number("deltaT") or 0.0
    if control.get("stopAt") == "nextWrite":
        interval = case.controls.number("writeInterval") or 0.0
        length = interval * step if control.get("writeControl") == "timeStep" else interval
    end = (case.controls.number("startTime") or 0.0) + length
    draft.set_entry(case.control_file, "stopAt", "endTime")
    draft.set_entry(case.control_file, "endTime", f"{end:.12g}")


def add_function(
    draft: Draft, case: InspectedCase, name: str, entries: str, region: str = ""
) -> Table:
    """Adds a function object to the copy's controlDict, and gives an output that reads it."""
    while name in case.controls.functions:
        name += "2"
    where = f" region {region};" if region else ""
    block = f"{{\n    {entries}\n    log false; writeFields false;{where}\n}}"
    draft.set_entry(case.control_file, f"+functions/{name}", block)
    return {"function": posixpath.join(region, name)}


def _add_suitable(draft: Draft, case: InspectedCase) -> str:
    """The drag in a free stream, the loss through a duct, or mean values. Gives the objective."""
    driver = next(variable.quantities(case), None)
    region = driver.region if driver else case.regions[0]
    fields = case.solved_fields(region)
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
        # Any other field may be one that a function object makes, and only at write times.
        given = [name for name in fields if name in case.field_names(region)]
        field = _first("p_rgh|p|rhoN", given) or fields[0]
        means[draft.free_name(f"mean_{field}")] = field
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
    fields = case.solved_fields(driver.region)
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
