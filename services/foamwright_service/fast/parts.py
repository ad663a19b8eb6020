"""The parts of a case that each have a mesh: its regions, in each processor's folder."""

import math
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foamwright_service.casekit import Case, Mesh, dictionary, foamfile, geometry, mesh
from foamwright_service.casekit.foamfile import Index, Reader, Reals


@dataclass(frozen=True)
class Part:
    case: Path
    processor: str  # "" unless the case is decomposed
    region: str  # "" unless it has several
    start: str  # the name of the time that the solver starts from

    @property
    def name(self) -> str:
        return f"{self.processor}/{self.region}"

    @property
    def start_folder(self) -> Path:
        return self.case / self.processor / self.start / self.region

    @property
    def solved_folder(self) -> Path | None:
        *_, latest = Case(self.case / self.processor).times.values()
        return latest / self.region if latest.name != self.start else None

    @property
    def mesh_folders(self) -> list[Path]:
        """The newest first."""
        times = Case(self.case / self.processor).times
        earlier = [folder for time, folder in times.items() if time <= float(self.start)]
        holders = [*reversed(earlier), self.case / self.processor / "constant"]
        return [holder / self.region / "polyMesh" for holder in holders]

    def folder_of(self, file: str) -> Path:
        """The polyMesh folder from which the solver reads `file`."""
        folders = self.mesh_folders
        return next((each for each in folders if foamfile.find(each / file)), folders[-1])

    def labels(self, file: str) -> Index:
        return Reader(foamfile.read(self.folder_of(file) / file)).read("label")

    def patches(self) -> dict[str, mesh.Patch]:
        return mesh.read_patches(self.folder_of("boundary"))

    def centres(self) -> Reals:
        """(cells, 3)."""
        whole = Mesh.read(*self.mesh_folders)
        faces = geometry.face_geometry(whole.points, whole.faces)
        return geometry.cell_geometry(whole, *faces)[0].T


def parts_of(case: Path, is_decomposed: bool, first_step: float = math.inf) -> list[Part]:
    """It has none if it has no start time. Of a case that has been solved, give the time of the
    solver's `first_step`, since its latest time is no longer the start."""
    holders = Case(case).parts if is_decomposed else [Case(case)]
    if not (holders and holders[0].times):
        return []
    regions = [""]
    if (case / "constant/regionProperties").exists():
        meshes = holders[0].folder.glob("constant/*/polyMesh")
        regions = sorted(folder.parent.name for folder in meshes)
    times = holders[0].times
    start = _start_time(case, {time: times[time] for time in times if time < first_step} or times)
    processors = [holder.folder.name if is_decomposed else "" for holder in holders]
    return [Part(case, processor, region, start) for processor in processors for region in regions]


def topology_of(parts: list[Part]) -> str:
    """Equal for meshes with the same cells, faces and patches, wherever their points are."""
    words = []
    for part in parts:
        lists = [np.ascontiguousarray(part.labels(file)) for file in ("owner", "neighbour")]
        words += [part.name, *(f"{len(each)}:{zlib.crc32(each.data):x}" for each in lists)]
        words += [f"{name}:{patch.span.start}" for name, patch in part.patches().items()]
    return " ".join(words)


def control_number(case: Path, key: str, default: float) -> float:
    try:
        return float(dictionary.lookup(_control(case), key) or default)
    except ValueError:
        return default


def _control(case: Path) -> str:
    return (case / "system/controlDict").read_text("latin-1")


def _start_time(case: Path, times: dict[float, Path]) -> str:
    if dictionary.lookup(_control(case), "startFrom") == "latestTime":
        return times[max(times)].name
    wanted = control_number(case, "startTime", min(times))
    return times[min(times, key=lambda time: abs(time - wanted))].name
