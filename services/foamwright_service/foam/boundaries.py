"""Evidence that the mesh has the faces and cells which the flow and the outputs need.

A mesher can miss a small body, or keep the wrong side of a surface, and still succeed. OpenFOAM
then gives a force of zero, which an optimiser would take for the best of designs.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from foamwright.model import Reason
from foamwright_service.casekit import Field, dictionary, foamfile
from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam import mesh_parts
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.mesh_parts import Parts, is_pattern, selects
from foamwright_service.spelling import suggestion

_CUTTING_MESHERS = ("system/snappyHexMeshDict", "system/meshDict")
_MESHING_FILES = "system/**/*Dict*"
_FIELD_FILES = "0*/**/*"
_FIXES_PRESSURE = re.compile(r"(?i)fixedValue|fixedMean|totalPressure|freestream|prgh")
# The conditions that let fluid in or out, by field. Each is matched as its type and its value.
_OPENING = {
    "U": re.compile(r"(?i)inlet|outlet|freestream|surfaceNormal|flowRate|fixedValue .*[1-9]"),
    "p": _FIXES_PRESSURE,
    "p_rgh": _FIXES_PRESSURE,
}


def require_all(controls: Controls, functions: Iterable[str]) -> None:
    """Raises Infeasible if the design's mesh lacks something, and Fault if every mesh would."""
    if any((controls.case / name).exists() for name in _CUTTING_MESHERS):
        _require_passage(controls)
    for function in functions:
        require_read_parts(controls, function)


def _require_passage(controls: Controls) -> None:
    """Fields often have conditions for patches that are long gone, so one loss proves nothing."""
    patches = mesh_parts.read(controls.case, "patch")
    if not patches:
        return
    conditions = _conditions(controls)
    absent = [each for each in conditions if not patches.size_of(each)]
    declared = _words_in(controls.case, _MESHING_FILES) if absent else set()
    lost = [each for each in absent if any(selects(each, word) for word in declared)]
    present = {name for name, size in patches.sizes.items() if size}
    open_patches = {
        name for each in conditions if conditions[each] for name in patches.selected(each)
    }
    lost_openings = [each for each in lost if conditions[each]]
    is_sealed = lost_openings and len(open_patches & present) < 2
    is_inside_a_body = len(present) == 1 and len(lost) > 1
    if is_sealed or is_inside_a_body:
        raise Infeasible(
            Reason.BAD_MESH,
            f"The mesh has no faces on {' or '.join(lost_openings or lost)}. The geometry has "
            "swallowed locationInMesh, or it blocks the passage.",
        )


def require_read_parts(controls: Controls, function: str) -> None:
    """Raises `bad_mesh` if a patch or zone that the function object reads is empty or gone.

    A name that stands nowhere else in the case is a mistake in the case, and so a fault.
    """
    kind, selectors = _selection(controls, function)
    region = controls.of_function(function, "region") or ""
    parts = mesh_parts.read(controls.case, kind, region) if selectors else None
    if not parts:
        return
    unit = "cells" if kind == "cellZone" else "faces"
    empty = [selector for selector in selectors if not parts.size_of(selector)]
    lost = [selector for selector in empty if _is_intended(selector, parts, controls.case)]
    if kind == "patch":
        lost = lost or _missed_surfaces(controls, selectors, parts)
    if lost:
        raise Infeasible(
            Reason.BAD_MESH,
            f"The mesh has no {unit} in the {kind} {lost[0]}, which {function} reads. The mesher "
            "has missed it, as it does a body that is too small for the cells or outside them.",
        )
    # One of several patterns may be there for other cases' sake.
    mistaken = [selector for selector in empty if not is_pattern(selector) or empty == selectors]
    if mistaken:
        hint = suggestion(mistaken[0], [*parts.sizes, *parts.groups])
        raise Fault(
            f"system/controlDict: {function} reads the {kind} {mistaken[0]}, which the mesh does "
            f"not have. {hint}"
        )


def _selection(controls: Controls, function: str) -> tuple[str, list[str]]:
    """Whether the function object reads a patch, faceZone or cellZone; and which."""
    kind = controls.of_function(function, "regionType") or controls.of_function(function, "select")
    if kind in ("patch", "faceZone", "cellZone"):
        keys = ["names", "patches", "name", kind]
    else:
        kind = "patch"
        keys = ["patches", "patch"]
    for key in keys:
        value = controls.of_function(function, key)
        if value:
            return kind, mesh_parts.selectors(value)
    # Sampled surfaces each have a block, in a dictionary or in a list.
    surfaces = controls.of_function(function, "surfaces") or ""
    lists = re.findall(r'\bpatches\s[\s\d]*(\((?:"[^"]*"|[^)])*\))', surfaces)
    return "patch", [name for each in lists for name in mesh_parts.selectors(each)]


def _is_intended(selector: str, parts: Parts, case: Path) -> bool:
    """Whether the mesh lists the name, or a meshing dictionary or a field's file has it."""
    if parts.selected(selector):
        return True
    words = _words_in(case, _MESHING_FILES) | _words_in(case, _FIELD_FILES)
    # snappyHexMesh names a patch after its surface and its region, as in body_nose.
    surface = selector.partition("_")[0]
    return surface in words or any(selects(selector, word) for word in words)


def _words_in(case: Path, pattern: str) -> set[str]:
    words = set()
    for file in case.glob(pattern):
        if file.is_file() and not file.name.startswith("controlDict"):
            words.update(re.findall(r"[A-Za-z_][\w-]*", foamfile.read(file).decode("latin-1")))
    return words


def _missed_surfaces(controls: Controls, selectors: Iterable[str], patches: Parts) -> list[str]:
    """The bodies that a pattern or a group would cover, had snappyHexMesh given them a patch."""
    if all(selector in patches.sizes for selector in selectors):
        return []
    snappy = controls.read("system/snappyHexMeshDict")
    block = "castellatedMeshControls/refinementSurfaces"
    missed = []
    # A surface's regions may be given any names, and so may patches after the meshing.
    if "regions" in (snappy.get("geometry") or "") or any(
        controls.case.glob("system/createPatch*")
    ):
        return []
    for surface in snappy.keys(block):
        if snappy.get(f"{block}/{surface}/faceZone") or not re.fullmatch(r"[\w-]+", surface):
            continue
        groups = mesh_parts.selectors(snappy.get(f"{block}/{surface}/patchInfo/inGroups") or "")
        is_read = any(selects(each, name) for each in selectors for name in [surface, *groups])
        if is_read and not patches.size_of(f'"{surface}(_.*)?"'):
            missed.append(surface)
    return missed


def _conditions(controls: Controls) -> dict[str, bool]:
    """Each selector in the fields of the flow, and whether it lets fluid in or out."""
    start = controls.case / ("0" if (controls.case / "0").is_dir() else "0.orig")
    found: dict[str, bool] = {}
    for name, opening in _OPENING.items():
        if not foamfile.find(start / name):
            continue
        text = Field.read(start / name).text
        if re.search(r"#include\s|\$(?!internalField)", text):
            text = controls.expanded(start / name) or text
        internal = dictionary.lookup(text, "internalField") or ""
        for block in dictionary.occurrences(text, "boundaryField"):
            for key, entry in dictionary.entries(text, block).items():
                entries = entry.value(text)[1:-1].replace("$internalField", internal)
                kind, value = (dictionary.lookup(entries, each) for each in ("type", "value"))
                selector = f'"{key}"' if entry.is_pattern else key
                is_opening = bool(opening.search(f"{kind} {value}"))
                found[selector] = found.get(selector, False) or is_opening
    return found
