"""A fast recipe, and what it does to a case that stands just before its solver."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel, Field

from foamwright_service.casekit import foamfile, mesh
from foamwright_service.casekit.foamfile import Reader
from foamwright_service.fast.parts import Part, control_number
from foamwright_service.fast.stopping import History

# Each iteration frees and allocates its fields again. Keeping that memory saves the page faults.
ENVIRONMENT = {
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=33554432:"
    "glibc.malloc.trim_threshold=1073741824:glibc.malloc.top_pad=4194304"
}

WriteStart = Callable[[list[Part], Mapping[str, Any]], None]
Once = Callable[[str, Callable[[], None]], None]


class Stopping(Protocol):
    @property
    def least_sizes(self) -> dict[str, float]: ...

    def evidence(self, history: History, residuals: Mapping[str, float]) -> str | None:
        """Why the outputs count as converged, or None while they do not."""


class Settings(BaseModel, frozen=True):
    """They change the way to the answer. The mesh, the schemes and the physics stay."""

    solution: list[str]  # lines for the end of fvSolution
    functions: list[str]  # lines for the end of controlDict's functions
    renumber: bool = False
    iterations: int = Field(ge=1)  # after which it has failed


@dataclass(frozen=True)
class FastRecipe:
    settings: Settings
    stopping: Stopping
    write_start: WriteStart | None

    def apply(self, parts: list[Part], values: Mapping[str, Any], once: Once) -> None:
        """`once` calls a function, unless it has the result for the same files already."""
        for part in parts:
            _make_mesh_binary(part, once)
        if self.write_start:
            self.write_start(parts, values)
        case = parts[0].case
        for region in {part.region for part in parts}:
            _append(case / "system" / region / "fvSolution", self.settings.solution)
        _append(case / "system/controlDict", self._control(case, parts[0].start))

    def _control(self, case: Path, start: str) -> list[str]:
        """The fields are written once, when the solver is asked to stop."""
        end = float(start) + self.settings.iterations * control_number(case, "deltaT", 1)
        return [
            f"stopAt endTime; endTime {end:.12g}; runTimeModifiable false;",
            "writeControl timeStep; writeInterval 1000000000; purgeWrite 0;",
            "writeFormat binary; writeCompression off; writePrecision 10;",
            "functions\n{",
            *(f"    {line}" for line in self.settings.functions),
            "}",
        ]


def renumbering(parts: list[Part]) -> tuple[str, ...]:
    """The arguments of renumberMesh. If it need not read the fields, its result can be kept."""
    arguments = ["-overwrite", *(["-allRegions"] if parts[0].region else [])]
    files = [path for part in parts for path in part.start_folder.rglob("*") if path.is_file()]
    if not any(b"nonuniform" in foamfile.read(path) for path in files):
        arguments.append("-no-fields")
    return tuple(arguments)


def _append(path: Path, lines: list[str]) -> None:
    text = "\n".join(["", "// The tuned recipe.", "#inputMode merge", *lines, ""])
    foamfile.replace(path, foamfile.read(path), text.encode("latin-1"))


def _make_mesh_binary(part: Part, once: Once) -> None:
    """Reading a mesh as text can take a solver longer than the few iterations that it needs."""
    for files in (["points"], ["faces", "owner", "neighbour"]):
        paths = [part.folder_of(file) / file for file in files]
        if not all(map(_is_plain_binary, paths)):
            once(f"binary {part.name} {files}", functools.partial(_convert, paths))


def _is_plain_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return Reader(file.read(20_000)).is_binary


def _convert(paths: list[Path]) -> None:
    for path in paths:
        reader = Reader(foamfile.read(path))
        if path.name == "points":
            mesh.write_points(path.parent, reader.read("vector"))
        elif path.name == "faces":
            lists = [foamfile.encode(each, "label") for each in reader.read_faces()]
            foamfile.write(path, "faceCompactList", *lists)
        else:
            foamfile.write(path, "labelList", foamfile.encode(reader.read("label"), "label"))
