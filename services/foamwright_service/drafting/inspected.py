"""A case as its solver finds it, and the user's files from which it came."""

import filecmp
import functools
import os
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from foamwright_service.casekit import foamfile, mesh
from foamwright_service.casekit.fields import Field
from foamwright_service.casekit.mesh import Patch
from foamwright_service.drafting.draft import Table
from foamwright_service.foam import arrival
from foamwright_service.foam.calls import Call
from foamwright_service.foam.controls import Controls
from foamwright_service.foam.resolved import Expand, Resolved
from foamwright_service.problems import layout
from foamwright_service.problems.programs import DIRECT_SOLVERS

_CASE_OF_FILE = re.compile(r"/(system|constant|[\d.]+(\.orig)?)/.*")


@dataclass(frozen=True)
class Source:
    """One of the user's files, by its name under `[entries]`."""

    file: str
    content: Resolved
    prefix: str = ""  # of every path, as in a changeDictionaryDict

    def get(self, path: str) -> str | None:
        return self.content.get(self.prefix + path)

    def keys(self, path: str) -> list[str]:
        return self.content.keys(self.prefix + path)

    def patches_by_entry(self, patches: dict[str, Patch]) -> dict[str, list[str]]:
        """For a field: the patches that each entry of its boundaryField is used for."""
        return arrival.patches_by_entry(self.content.text, f"{self.prefix}boundaryField", patches)


@dataclass(frozen=True)
class InspectedCase:
    """Names such as `0/U` are from the folder in which the solver runs."""

    steps: list[str | Table]
    solver: Call  # `solver.case` is the folder
    root: Path  # holds all the files of the trial run
    start: Path  # the folder among them where the steps start
    place: str  # the solver's folder, from the one where the steps start
    written: Path  # the folder where they start, before any has run
    files: list[str]  # in `written` and around it
    expander: Callable[[Path], Expand]  # for the case in a folder
    code: str  # of the scripts that the steps run
    unready: str | None = None  # why the steps did not reach the solver; there is then no mesh
    solved: list[str] | None = None  # the volume fields that one step of the solver wrote
    stepped: Path | None = None  # holds the postProcessing of that step

    @functools.cached_property
    def controls(self) -> Controls:
        return Controls(self.solver.case, self.expander(self.solver.case))

    @functools.cached_property
    def is_transient(self) -> bool:
        return bool(self.controls.is_transient(self.solver.name))

    @functools.cached_property
    def regions(self) -> list[str]:
        """The fluids come first. A case without regions has one, whose name is empty."""
        listed = self.controls.read("constant/regionProperties").get("regions") or ""
        kinds = sorted(re.findall(r"(\w+) ?\(([^()]*)\)", listed))
        return [name for _, names in kinds for name in names.split()] or [""]

    @property
    def control_file(self) -> str:
        """The user's file that becomes the solver's controlDict."""
        sources = self.sources("system/controlDict")
        return sources[0].file if sources else "system/controlDict"

    def patches(self, region: str = "") -> dict[str, Patch] | None:
        """None without a mesh. In a decomposed case, the spans are those of the first part."""
        folder = self.solver.solved_part / "constant" / region / "polyMesh"
        return mesh.read_patches(folder) if foamfile.find(folder / "boundary") else None

    def field_names(self, region: str = "") -> list[str]:
        """Those that the case starts from."""
        folders = [
            self.solver.solved_part / "0",
            self.solver.case / "0",
            self.solver.case / "0.orig",
        ]
        found = (path for folder in folders for path in sorted((folder / region).glob("*")))
        names = (
            layout.without_orig(path.name.removesuffix(".gz")) for path in found if path.is_file()
        )
        return list(dict.fromkeys(names))

    def solved_fields(self, region: str) -> list[str]:
        """Not those that the solver never reads. Those that the case starts from come first."""
        given = self.field_names(region)
        if self.solved is not None:
            written = [posixpath.basename(n) for n in self.solved if posixpath.dirname(n) == region]
            return sorted(written, key=lambda name: name not in given)
        equations = self.controls.read(posixpath.join("system", region, "fvSolution")).keys(
            "solvers"
        )
        has_energy = any((self.solver.case / "constant" / region).glob("thermo*"))
        unread = [] if has_energy or re.search(r"\bT", " ".join(equations)) else ["T"]
        if self.solver.name in DIRECT_SOLVERS:
            unread += ["p", "T"]
        return [name for name in given if name not in unread]

    def ready_text(self, name: str) -> str | None:
        """The file that the solver reads, without a field's long lists."""
        path = self.solver.solved_part / name
        path = path if foamfile.find(path) else self.solver.case / name
        if self.unready or not foamfile.find(path):
            return None
        try:
            return Field.read(path).text
        except ValueError:
            return None

    def sources(self, name: str) -> list[Source]:
        """The user's files that may have become `name`, the likeliest first."""
        pattern = re.compile(rf"(.*/)?{re.escape(name)}(\.(?!gz)[\w.-]+)?")
        is_field = name.startswith("0/")  # where a suffix names a phase
        files = [
            file
            for file in self.files
            if pattern.fullmatch(layout.without_orig(file))
            and (not is_field or layout.without_orig(file).endswith(name))
        ]
        files.sort(key=lambda file: self._likeness(file, name), reverse=True)
        return [Source(file, self._read_written(file)) for file in files]

    def field_sources(self, name: str, region: str = "") -> list[Source]:
        """Where the field's boundary conditions are given. changeDictionary has the last word."""
        changes = []
        if any(self.solver.case.glob("log.changeDictionary*")) or (self.unready and region):
            for source in self.sources(posixpath.join("system", region, "changeDictionaryDict")):
                for prefix in (f"{name}/", f"dictionaryReplacement/{name}/"):
                    if source.content.keys(f"{prefix}boundaryField"):
                        changes.append(Source(source.file, source.content, prefix))
        own = changes or self.sources(posixpath.join("0", region, name))
        return own or self.sources(f"0/{name}")

    def _likeness(self, file: str, name: str) -> tuple[bool, bool, int, int]:
        ready = self.solver.case / name
        is_copy = ready.is_file() and filecmp.cmp(ready, self.written / file, shallow=False)
        is_in_place = layout.without_orig(file) == posixpath.normpath(f"{self.place}/{name}")
        shared = len(set(file.split("/")) & set(self.place.split("/")))
        return is_copy, is_in_place, shared, -len(file)

    def _read_written(self, file: str) -> Resolved:
        path = Path(os.path.normpath(self.written / file))
        case = Path(os.path.normpath(self.written / _CASE_OF_FILE.sub("", f"./{file}")))
        return Resolved(path, self.expander(case))
