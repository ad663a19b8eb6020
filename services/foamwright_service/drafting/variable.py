"""A first variable: a number of the case that the flow depends on, varied around its value."""

import math
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from foamwright_service.casekit import dictionary
from foamwright_service.drafting.draft import Draft
from foamwright_service.drafting.inspected import InspectedCase, Source
from foamwright_service.foam import arrival
from foamwright_service.problems.spec import NUMBER

_SPREAD = 0.2
# A value, after whatever may stand before it: `uniform`, `constant`, a name and dimensions.
_VALUE = re.compile(
    rf"(?P<lead>(?:[A-Za-z]\w* )?(?:\[[^\]]*\] )?)"
    rf"(?:(?P<number>{NUMBER})|\( ?(?P<vector>{NUMBER} {NUMBER} {NUMBER}) ?\))"
)
# For each boundary condition that drives a flow: its entries, with a variable's name and unit.
_SPEED = ("speed", "m/s")
_DRIVES_VELOCITY = {
    "fixedValue": {"value": _SPEED},
    "uniformFixedValue": {"uniformValue": _SPEED, "uniformValue/value": _SPEED},
    "freestream": {"freestreamValue": _SPEED},
    "freestreamVelocity": {"freestreamValue": _SPEED},
    "supersonicFreestream": {"UInf": _SPEED},
    "turbulentInlet": {"referenceField": _SPEED},
    "surfaceNormalFixedValue": {"refValue": _SPEED},
    "SRFVelocity": {"inletValue": _SPEED},
    "SRFFreestreamVelocity": {"UInf": _SPEED},
    "atmBoundaryLayerInletVelocity": {"Uref": _SPEED},
    "rotatingWallVelocity": {"omega": ("omega", "rad/s")},
    "flowRateInletVelocity": {
        "volumetricFlowRate": ("flow", "m³/s"),
        "massFlowRate": ("mass_flow", "kg/s"),
    },
}
_DRIVES_TEMPERATURE = {
    "fixedValue": {"value": ("temperature", "K")},
    "uniformFixedValue": {"uniformValue": ("temperature", "K")},
    "externalWallHeatFluxTemperature": {"Ta": ("temperature", "K"), "q": ("heat_flux", "W/m²")},
}
_DRIVES_STRESS = {
    "tractionDisplacement": {"traction": ("traction", "Pa"), "pressure": ("pressure", "Pa")}
}
_DRIVERS = {
    r"U|Urel|U\.\w+|hU": _DRIVES_VELOCITY,
    r"T|T\.\w+": _DRIVES_TEMPERATURE,
    "D": _DRIVES_STRESS,
}
# The properties that are tried next, in this order, with their units.
_PROPERTIES = {
    "Ubar": "m/s",
    "nu": "m²/s",
    "DT": "m²/s",
    "mu": "Pa s",
    "As": "",
    "molWeight": "kg/kmol",
    "kappa": "W/(m K)",
    "nu0": "m²/s",
    "rho": "kg/m³",
    "rho0": "kg/m³",
    "sigma": "",
    "epsilon0": "",
    "p": "Pa",
}


@dataclass(frozen=True)
class Quantity:
    """A number or a vector in the user's files, and every entry that gives it."""

    name: str
    unit: str
    region: str
    value: tuple[float, ...]
    places: list[tuple[str, str, str]]  # the file, the path, and the text before the value
    patches: list[str]  # that it drives, as far as the mesh tells

    @property
    def size(self) -> float:
        return math.hypot(*self.value) if len(self.value) > 1 else self.value[0]

    @property
    def direction(self) -> str:
        """The components of a unit vector, for an expression."""
        return ", ".join(f"{part / self.size:.12g}" for part in self.value)


def quantities(case: InspectedCase) -> Iterator[Quantity]:
    """The best first: what drives the flow at a boundary, the fluid's properties, its start."""
    for pattern, conditions in _DRIVERS.items():
        for region in case.regions:
            for field in case.field_names(region):
                if re.fullmatch(pattern, field):
                    yield from _on_boundaries(case, region, field, conditions)
    for region in case.regions:
        yield from _properties(case, region)
    for region in case.regions:
        yield from _start_temperature(case, region)


def add_variable(draft: Draft, case: InspectedCase) -> None:
    quantity = next(quantities(case), None)
    if quantity is None:
        draft.variables["x"] = {"lower": 0, "upper": 1, "description": "Put {{x}} where it belongs"}
        draft.set_entry(case.control_file, "+x", "{{x}}")
        return
    name = quantity.name
    size = float(f"{quantity.size:.10g}")
    # An absolute temperature drives a flow by its difference from another, which is far smaller.
    reach = abs(size) * (_SPREAD / 4 if quantity.unit == "K" and size > 200 else _SPREAD)
    draft.variables[name] = {"lower": size - reach, "upper": size + reach}
    if quantity.unit:
        draft.variables[name]["unit"] = quantity.unit
    if len(quantity.value) > 1:
        vector = "velocity" if name == "speed" else f"{name}_vector"
        draft.derived[vector] = f"{name} * [{quantity.direction}]"
        name = vector
    for file, path, lead in quantity.places:
        draft.set_entry(file, path, f"{lead}{{{{{name}}}}}")


def _on_boundaries(
    case: InspectedCase, region: str, field: str, conditions: dict[str, dict[str, tuple[str, str]]]
) -> Iterator[Quantity]:
    sources = case.field_sources(field, region)
    if not sources:
        return
    source = sources[0]
    ready = case.ready_text(posixpath.join("0", region, field))
    patches = case.patches(region)
    users = source.patches_by_entry(patches or {})
    found: dict[tuple[tuple[str, str], tuple[float, ...]], dict[str, list[str]]] = {}
    for key in source.keys("boundaryField"):
        block = f"boundaryField/{key}"
        for entry, label in conditions.get(source.get(f"{block}/type") or "", {}).items():
            text = source.get(f"{block}/{entry}")
            value = _numbers(text)
            in_use = [f"boundaryField/{patch}/{entry}" for patch in users.get(key, [])]
            if any(value) and (in_use or patches is None) and _arrives(text, ready, in_use):
                found.setdefault((label, value), {})[f"{block}/{entry}"] = users.get(key, [])
    for ((name, unit), value), paths in found.items():
        # The start field follows, if it has the same value: that is a free stream.
        places = _places(sources, [*paths, *(["internalField"] if name == "speed" else [])], value)
        driven = [patch for each in paths.values() for patch in each]
        yield Quantity(name, unit, region, value, places, driven)


def _properties(case: InspectedCase, region: str) -> Iterator[Quantity]:
    folder = case.solver.case / "constant" / region
    files = [*sorted(folder.glob("*Properties*")), *folder.glob("initialConditions")]
    found = []
    for file in files:
        name = posixpath.join("constant", region, file.name)
        sources = case.sources(name)
        for path in _paths(sources[0].content.text) if sources else []:
            text = sources[0].get(path)
            value = _numbers(text)
            if any(value) and _arrives(text, case.ready_text(name), [path]):
                key = posixpath.basename(path)
                rank = list(_PROPERTIES).index(key) if key in _PROPERTIES else len(_PROPERTIES)
                label = re.sub(r"\W", "_", key, flags=re.ASCII)
                places = _places(sources, [path], value)
                found.append(
                    (rank, Quantity(label, _PROPERTIES.get(key, ""), region, value, places, []))
                )
    yield from (quantity for _, quantity in sorted(found, key=lambda pair: pair[0]))


def _start_temperature(case: InspectedCase, region: str) -> Iterator[Quantity]:
    name = posixpath.join("0", region, "T")
    sources = case.sources(name)
    if not (sources and case.is_transient):
        return
    # An included file may have an internalField too, as a block of settings for several fields.
    if b'#include "' in (case.written / sources[0].file).read_bytes():
        return
    text = sources[0].get("internalField")
    value = _numbers(text)
    if any(value) and _arrives(text, case.ready_text(name), ["internalField"]):
        places = _places(sources, ["internalField"], value)
        yield Quantity("temperature", "K", region, value, places, [])


def _paths(text: str, block: dictionary.Entry | None = None) -> Iterator[str]:
    """Of every entry that may hold a quantity. An unknown whole number may be a count."""
    for key, entry in dictionary.entries(text, block).items():
        if entry.is_block and key != "FoamFile":
            yield from (f"{key}/{path}" for path in _paths(text, entry))
        elif key in _PROPERTIES or (key.isidentifier() and re.search(r"\d[.e]", entry.value(text))):
            yield key


def _places(
    sources: list[Source], paths: list[str], value: tuple[float, ...]
) -> list[tuple[str, str, str]]:
    """A script may run several cases in turn, and each that has the value gets the design's."""
    places = []
    for source in sources:
        for path in paths:
            text = source.get(path)
            written = _VALUE.fullmatch(text or "")
            if written and _numbers(text) == value:
                places.append((source.file, source.prefix + path, written["lead"]))
    return places


def _arrives(text: str | None, ready: str | None, paths: list[str]) -> bool:
    """False if a step changes the entry on its way to the solver."""
    seen = [dictionary.lookup(ready or "", path) for path in paths]
    return not any(arrival.contradicts(each, text or "") for each in seen if each)


def _numbers(text: str | None) -> tuple[float, ...]:
    found = _VALUE.fullmatch(text or "")
    return tuple(map(float, (found["number"] or found["vector"]).split())) if found else ()
