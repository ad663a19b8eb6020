"""Evidence that the mesh has the faces and cells which the flow and the outputs need.

A mesher can miss a small body, or keep the wrong side of a surface, and still succeed. OpenFOAM
then gives a force of zero, which an optimiser would take for the best of designs.
"""

import collections
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from foamwright.model import Reason
from foamwright_service.casekit import Case, Field, dictionary, foamfile
from foamwright_service.casekit.mesh import read_patches
from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam.controls import Controls
from foamwright_service.spelling import suggestion

_NAME = re.compile(r'"[^"]*"|[^\s()"{};]+')
_ZONE = re.compile(rb"([^\s{}()]+)\s*\{[^{}]*?(?:face|cell)Labels\s+(?:List<label>\s+)?(\d+)")
_CUTTING_MESHERS = ("system/snappyHexMeshDict", "system/meshDict")
# The conditions, by field, that let fluid in or out.
_OPENING = {
    "U": re.compile(r"(?i)inlet|outlet|freestream|surfaceNormal|flowRate|fixedValue .*[1-9]"),
    "p": re.compile(r"(?i)fixedValue|fixedMean|totalPressure|freestream|prgh"),
}


@dataclass(frozen=True)
class _Parts:
    """The patches, or the zones of one kind, of a mesh."""

    sizes: dict[str, int]
    groups: dict[str, set[str]]

    def size_of(self, selector: str) -> int:
        """A selector is a name, a group, or a pattern in quotes."""
        chosen = {name for name in self.sizes if _selects(selector, name)}
        for group, members in self.groups.items():
            if _selects(selector, group):
                chosen |= members
        return sum(self.sizes[name] for name in chosen)


def require_openings(controls: Controls) -> None:
    """Raises `bad_mesh` if a mesher has cut away the way in or the way out."""
    case = controls.case
    if not any((case / name).exists() for name in _CUTTING_MESHERS):
        return
    patches = _read(case, "patch", "")
    openings = _openings(case)
    if not patches:
        return
    lost = [name for name in openings if name[0] != '"' and not patches.size_of(name)]
    kept = [name for name in patches.sizes if any(_selects(each, name) for each in openings)]
    kept += [group for group in patches.groups if group in openings]
    if lost and sum(patches.size_of(name) > 0 for name in kept) < 2:
        raise Infeasible(
            Reason.BAD_MESH,
            f"The mesh has no faces on {' or '.join(lost)}, so nothing can flow through it. The "
            "geometry has swallowed locationInMesh, or it blocks the passage.",
        )


def require_read_parts(controls: Controls, function: str) -> None:
    """Raises `bad_mesh` if a patch or zone that the function object reads is empty or gone.

    A name that stands nowhere else in the case is a mistake in the case, and so a fault.
    """
    kind, selectors = _selection(controls, function)
    region = controls.of_function(function, "region") or ""
    parts = _read(controls.case, kind, region) if selectors else None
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
    mistaken = [selector for selector in empty if selector[0] != '"' or empty == selectors]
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
            return kind, _names(value)
    # Sampled surfaces each have a block, in a dictionary or in a list.
    surfaces = controls.of_function(function, "surfaces") or ""
    lists = re.findall(r'\bpatches\s[\s\d]*(\((?:"[^"]*"|[^)])*\))', surfaces)
    return "patch", [name for each in lists for name in _names(each)]


def _names(text: str) -> list[str]:
    return [name for name in _NAME.findall(re.sub(r"^\s*\d+\s*\(", "(", text)) if name[0] != "$"]


def _selects(selector: str, name: str) -> bool:
    if selector[0] != '"':
        return selector == name
    try:
        return bool(re.fullmatch(selector.strip('"').replace("[:alnum:]", r"\w"), name))
    except re.error:
        return True  # Only OpenFOAM can tell what this pattern means.


def _read(folder: Path, kind: str, region: str) -> _Parts | None:
    """Sizes are summed over the processors. None if no mesh is where we can read it."""
    case = Case(folder)
    sizes: collections.Counter[str] = collections.Counter()
    groups = collections.defaultdict(set)
    meshes = [_mesh_folder(each, region) for each in case.parts]
    if not (meshes and all(meshes)):
        meshes = [_mesh_folder(case, region)]
    for mesh in meshes:
        if not mesh:
            return None
        if kind == "patch":
            for name, patch in read_patches(mesh).items():
                sizes[name] += patch.span.stop - patch.span.start
                for group in [*_names(patch.entry("inGroups") or ""), patch.type]:
                    groups[group].add(name)
        elif foamfile.find(mesh / f"{kind}s"):
            content = foamfile.read(mesh / f"{kind}s")
            for name, size in _ZONE.findall(content):
                sizes[name.decode()] += int(size)
            if b"inGroups" in content:
                return None  # OpenFOAM itself refuses a group of zones that is empty.
    return _Parts(dict(sizes), groups)


def _mesh_folder(case: Case, region: str) -> Path | None:
    places = [*reversed(case.times.values()), case.folder / "constant"]
    folders = [place / ("" if region == "region0" else region) / "polyMesh" for place in places]
    return next((each for each in folders if foamfile.find(each / "boundary")), None)


def _is_intended(selector: str, parts: _Parts, case: Path) -> bool:
    """Whether the mesh lists the name, or a meshing dictionary or a field's file has it."""
    if any(_selects(selector, name) for name in [*parts.sizes, *parts.groups]):
        return True
    files = [*case.glob("system/**/*Dict*"), *case.glob("0*/**/*")]
    words: set[str] = set()
    for file in files:
        if file.is_file() and not file.name.startswith("controlDict"):
            words.update(re.findall(r"[A-Za-z_][\w-]*", foamfile.read(file).decode("latin-1")))
    # snappyHexMesh names a patch after its surface and its region, as in body_nose.
    surfaces = re.findall(r"[^_]+", selector)[:1] if "_" in selector else []
    return any(_selects(selector, word) or word in surfaces for word in words)


def _missed_surfaces(controls: Controls, selectors: Iterable[str], patches: _Parts) -> list[str]:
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
        groups = _names(snappy.get(f"{block}/{surface}/patchInfo/inGroups") or "")
        is_read = any(_selects(each, name) for each in selectors for name in [surface, *groups])
        if is_read and not patches.size_of(f'"{surface}(_.*)?"'):
            missed.append(surface)
    return missed


def _openings(case: Path) -> list[str]:
    """The selectors whose conditions let fluid in or out."""
    start = case / "0" if (case / "0").is_dir() else case / "0.orig"
    found: dict[str, None] = {}
    for name, is_opening in [("U", _OPENING["U"]), ("p", _OPENING["p"]), ("p_rgh", _OPENING["p"])]:
        if not foamfile.find(start / name):
            continue
        text = Field.read(start / name).text
        for block in dictionary.occurrences(text, "boundaryField"):
            for key, entry in dictionary.entries(text, block).items():
                kind = dictionary.lookup(entry.value(text)[1:-1], "type") or ""
                value = dictionary.lookup(entry.value(text)[1:-1], "value") or ""
                if is_opening.search(f"{kind} {value.replace('$', '1')}"):
                    found[f'"{key}"' if entry.is_pattern else key] = None
    return list(found)
