"""Checks that the design has arrived in the case that the solver is about to read."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from foamwright_service.casekit import dictionary, foamfile, mesh
from foamwright_service.casekit.mesh import Patch
from foamwright_service.errors import Fault
from foamwright_service.foam.calls import Call
from foamwright_service.foam.resolved import Expand, Resolved
from foamwright_service.problems import layout
from foamwright_service.problems.spec import NUMBER
from foamwright_service.problems.template import FIELD, CaseTemplate, Setting, fill

_WORD = re.compile(r'[^\s()\[\]"]+')
_PRECISION = 1e-5  # a program that writes a file again keeps six digits
_LONGEST_CHECKED = 5_000_000


class Arrival:
    """Made when the case has just been written, to compare with when it stands ready."""

    def __init__(self, template: CaseTemplate, start: Path, words: Mapping[str, object]) -> None:
        self._start = start
        self._words = words
        self._settings: dict[str, list[Setting]] = {}
        for setting in template.settings:
            if FIELD.search(setting.value) and not re.search(r"[$#]|^\s*\{(?!\{)", setting.value):
                self._settings.setdefault(setting.file, []).append(setting)
        self._written = {file: _content(start / file) for file in self._settings}
        self._old_mesh = _mesh_files(start) if template.varies_mesh else None

    def require(self, solver: Call, expand: Expand) -> None:
        if self._old_mesh and self._old_mesh == _mesh_files(self._start):
            raise Fault(
                "The design changes the mesh, but no step made one: constant/polyMesh is the one "
                "that lay in the case. Delete it, and see that the steps run the mesher."
            )
        for file, settings in self._settings.items():
            path = self._as_the_solver_finds(file, solver)
            content = _content(path)
            if (
                content
                and b"\0" not in content
                and Path(os.path.normpath(path)).is_relative_to(solver.case)
            ):
                found = Resolved(path, expand)
                for setting in settings:
                    value = found.get(setting.path)
                    self._require_value(setting, value, content == self._written[file])
                    _require_a_patch(setting, found.text, solver)

    def _as_the_solver_finds(self, file: str, solver: Call) -> Path:
        name = layout.without_orig(file)
        if solver.case != self._start:
            return self._start / name
        part = solver.solved_part / name
        return part if part.is_file() else solver.case / name

    def _require_value(self, setting: Setting, found: str | None, is_as_written: bool) -> None:
        wanted = fill(setting.value, self._words).strip().removesuffix(";")
        if found is None and is_as_written:
            raise _lost(setting, "OpenFOAM does not read it, as in a dead branch of an #if")
        if found and contradicts(found, wanted.encode().decode("latin-1")):
            cause = "Something later in the file" if is_as_written else "A step"
            raise _lost(setting, f"the solver reads {found}, not {wanted}. {cause} overrides it")


def contradicts(found: str, wanted: str) -> bool:
    """Whether two values plainly differ. A step may rightly spell one out cell by cell."""
    given = _WORD.findall(found)
    expected = _WORD.findall(wanted)
    is_alike = len(given) == len(expected) and not re.search(r"nonuniform|[$#]", found)
    return is_alike and not all(map(_is_same, given, expected))


def patches_by_entry(text: str, path: str, patches: Mapping[str, Patch]) -> dict[str, list[str]]:
    """The patches that each entry of the boundaryField at `path` is used for.

    A patch takes its own entry, else that of a group, else that of the last pattern that fits.
    """
    blocks = [block for block in dictionary.occurrences(text, path) if block.is_block]
    entries = {key: each for b in blocks for key, each in dictionary.entries(text, b).items()}
    users: dict[str, list[str]] = {}
    for name, patch in patches.items():
        by_group = [key for key in entries if key in _groups(patch) and name not in entries]
        by_name = dictionary.matching(entries.values(), name)
        if by_group or by_name:
            users.setdefault(by_name.key if by_name and not by_group else by_group[-1], []).append(
                name
            )
    return users


def _groups(patch: Patch) -> list[str]:
    return _WORD.findall(patch.entry("inGroups") or "")


def _require_a_patch(setting: Setting, text: str, solver: Call) -> None:
    """An entry for a pattern or a group has no effect if each of its patches has another."""
    field = Path(layout.without_orig(setting.file))
    if not setting.path.startswith("boundaryField/") or field.parts[0] != "0":
        return
    block, key = setting.path.split("/")[:2]
    folder = solver.solved_part / "constant" / field.parent.relative_to("0") / "polyMesh"
    if not foamfile.find(folder / "boundary"):
        return
    patches = mesh.read_patches(folder)
    users = patches_by_entry(text, block, patches)
    ours = dictionary.occurrences(text, f"{block}/{key}")
    for winner, names in users.items() if key not in users else []:
        for name in names:
            if dictionary.matching(ours, name) or key in _groups(patches[name]):
                raise _lost(setting, f"no patch uses it: {name} takes the entry {winner}")


def _lost(setting: Setting, why: str) -> Fault:
    return Fault(
        f'The design does not reach the solver. [entries] sets {setting.path} in file "'
        f'{setting.file}", but {why}. Set the entry that takes effect.'
    )


def _is_same(word: str, other: str) -> bool:
    if re.fullmatch(NUMBER, word) and re.fullmatch(NUMBER, other):
        return math.isclose(float(word), float(other), rel_tol=_PRECISION, abs_tol=1e-300)
    return word == other


def _content(path: Path) -> bytes | None:
    is_checked = path.is_file() and path.stat().st_size < _LONGEST_CHECKED
    return path.read_bytes() if is_checked else None


def _mesh_files(case: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in case.glob("**/polyMesh/*") if path.exists()}
