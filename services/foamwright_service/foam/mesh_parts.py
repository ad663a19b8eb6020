"""The sizes of a mesh's patches and zones, read without the mesh itself."""

import collections
import re
from dataclasses import dataclass
from pathlib import Path

from foamwright_service.casekit import Case, dictionary, foamfile

_NAME = re.compile(r'"[^"]*"|[^\s()"{};]+')
# These also find the entries in a binary file, and in each processor's part of a collated one.
_PATCH = re.compile(r"([^\s{}()]+)\s*\{((?:[^{}]|\{[^{}]*\})*?\bnFaces\s+(\d+)\s*;)")
_ZONE = re.compile(r"([^\s{}()]+)\s*\{([^{}]*?(?:face|cell)Labels\s+(?:List<label>\s+)?(\d+))")


@dataclass(frozen=True)
class Parts:
    """The patches, or the zones of one kind."""

    sizes: dict[str, int]
    groups: dict[str, set[str]]

    def selected(self, selector: str) -> set[str]:
        """A selector is a name, a group, or a pattern in quotes."""
        chosen = {name for name in self.sizes if selects(selector, name)}
        for group, members in self.groups.items():
            if selects(selector, group):
                chosen |= members
        return chosen

    def size_of(self, selector: str) -> int:
        return sum(self.sizes[name] for name in self.selected(selector))


def read(case: Path, kind: str, region: str = "") -> Parts | None:
    """`kind` is patch, faceZone or cellZone. None if the case has no mesh that can tell."""
    meshes = _mesh_folders(case, region)
    if not meshes:
        return None
    sizes: collections.Counter[str] = collections.Counter()
    groups = collections.defaultdict(set)
    for mesh in meshes:
        file = mesh / ("boundary" if kind == "patch" else f"{kind}s")
        text = foamfile.read(file).decode("latin-1") if foamfile.find(file) else ""
        if kind != "patch" and "inGroups" in text:
            return None  # They follow the zone's labels. OpenFOAM itself refuses an empty group.
        for name, entries, size in (_PATCH if kind == "patch" else _ZONE).findall(text):
            sizes[name] += int(size)
            for key in ("type", "inGroups") if kind == "patch" else ():
                for group in selectors(dictionary.lookup(entries, key) or ""):
                    groups[group].add(name)
    return Parts(dict(sizes), dict(groups))


def selectors(value: str) -> list[str]:
    """The names in an entry's value, which may be a list such as `2(inlet "wall.*")`."""
    listed = re.sub(r"^\s*(List<word>)?\s*\d+\s*\(", "(", value)
    return [name for name in _NAME.findall(listed) if not name.startswith("$")]


def is_pattern(selector: str) -> bool:
    return selector.startswith('"')


def selects(selector: str, name: str) -> bool:
    if not is_pattern(selector):
        return selector == name
    # Only OpenFOAM can tell what a POSIX class such as [[:digit:]] takes in.
    return "[[:" in selector or dictionary.fits(selector.strip('"'), name)


def _mesh_folders(case: Path, region: str) -> list[Path]:
    """Those of the processors if they have any, since a mesher may have run on them alone."""
    parts = [_latest_mesh(folder, region) for folder in case.glob("processor*/")]
    return [mesh for mesh in parts if mesh] or [*filter(None, [_latest_mesh(case, region)])]


def _latest_mesh(case: Path, region: str) -> Path | None:
    places = [*reversed(Case(case).times.values()), case / "constant"]
    folders = [place / ("" if region == "region0" else region) / "polyMesh" for place in places]
    return next((each for each in folders if foamfile.find(each / "boundary")), None)
