"""The draft of `new --shape`: a lattice over some patches or a surface file, and its objective."""

import math
import posixpath
import re
from pathlib import Path

import numpy as np

from foamwright_service.casekit import Case, Mesh, Missing
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.casekit.surfaces import SurfaceFile
from foamwright_service.drafting import shape_objectives
from foamwright_service.drafting.draft import Draft, Table
from foamwright_service.drafting.inspected import InspectedCase
from foamwright_service.errors import ProblemError
from foamwright_service.shapes import drafting
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.geometries import Geometry
from foamwright_service.shapes.spec import ShapeSpec, is_surface_file

_MORE_ITERATIONS = 3


def add_shape(draft: Draft, case: InspectedCase, option: str) -> Geometry:
    """`option` names patches, with commas between them, or else one surface file."""
    try:
        return _add_shape(draft, case, option.replace(",", " ").split())
    except ValueError as error:
        raise ProblemError(f"--shape {option}: {error}.") from None


def _add_shape(draft: Draft, case: InspectedCase, words: list[str]) -> Geometry:
    if not words:
        raise ValueError("name a patch")
    mesh = _fluid_mesh(case, is_moved=not is_surface_file(words[0]))
    boundary = Boundary.of_mesh(mesh)
    stream = shape_objectives.stream(case, boundary)
    if any(map(is_surface_file, words)):
        if len(words) > 1:
            raise ValueError("give either patches or one surface file")
        name = _name_from(Path(words[0]).name.partition(".")[0])
        table, shaped, patches = _on_surface(name, case, words[0], boundary, stream)
    else:
        name = _name_from(words[0]) if len(words) == 1 else "walls"
        table = drafting.draft(name, boundary, words, stream, mesh)
        shaped, patches = boundary, words
    geometry = Geometry({name: ShapeSpec(**table)}, shaped)
    shape = geometry.shapes[0]
    draft.tables[f"shapes.{name}"] = table
    draft.notes[f"shapes.{name}"] = [
        "Each variable moves one control point, and all zeros is your own geometry. After an",
        "edit here, `foamwright shapes` draws the lattice again and tries its ranges.",
    ]
    shape_objectives.add_objective(draft, case, boundary, patches, shape)
    _allow_more_iterations(draft, case)
    volume = geometry.measure(dict.fromkeys(shape.controls, 0.0))[f"{name}_volume"]
    draft.notes["objective"] = [
        "A limit on the volume, the area or the thickness costs no run. To keep your volume, add",
        f'subject_to = ["{name}_volume {_keeping(volume, shape.enclosure.kind)}"]',
    ]
    return geometry


def _allow_more_iterations(draft: Draft, case: InspectedCase) -> None:
    """Another shape may settle later than the user's own, and a run stops once it has."""
    end = case.controls.end_time()
    if end and not case.is_transient:
        for source in case.sources("system/controlDict")[:1]:
            draft.set_entry(source.file, "endTime", f"{_MORE_ITERATIONS * end:.10g}")


def _fluid_mesh(case: InspectedCase, is_moved: bool) -> Mesh:
    if is_moved and case.regions != [""]:
        raise ValueError("a case with several regions can only be shaped through a surface file")
    try:
        return Case(case.solver.case, case.regions[0]).mesh
    except Missing:
        raise ValueError("the solver's case holds no mesh") from None


def _on_surface(
    name: str, case: InspectedCase, word: str, meshed: Boundary, stream: Reals
) -> tuple[Table, Boundary, list[str]]:
    """The shape's table, the surface, and the walls that the mesher has made of it."""
    files = [each for each in sorted(case.start.rglob("*")) if is_surface_file(each.name)]
    wanted = posixpath.normpath(f"/{word}").removesuffix(".gz")
    found = [each for each in files if str(each).removesuffix(".gz").endswith(wanted)]
    if not found:
        names = ", ".join(dict.fromkeys(each.name for each in files)) or "none"
        raise ValueError(f"the case has no surface {word}. It has: {names}")
    path = min(found, key=lambda each: "constant" not in each.relative_to(case.start).parts)
    surface = Boundary.of_surface(SurfaceFile.read(path))
    padding = 0.05 * surface.size
    low, high = surface.points.min(axis=0) - padding, surface.points.max(axis=0) + padding

    def is_within(points: Reals) -> bool:
        is_inside = (points >= low) & (points <= high)
        return bool(is_inside[:, np.arange(3) != meshed.flat].all())

    walls = [each for each in meshed.of_type("wall") if is_within(meshed.points_of([each]))]
    if not walls:
        raise ValueError(f"no wall of the mesh lies on {word}. Name the patches instead")
    # snappyHexMesh names a patch after its region. An inlet's or an outlet's stays where it is.
    openings = meshed.of_type("patch")
    regions = [
        region
        for region in surface.patches
        if not any(each == region or each.endswith(f"_{region}") for each in openings)
    ]
    table = drafting.draft(
        name,
        surface,
        regions if len(regions) < len(surface.patches) else [],
        stream,
        surface=str(path.relative_to(case.start)).removesuffix(".gz"),
        kind="duct" if is_within(meshed.points) else "body",
        flat=meshed.flat,
    )
    return table, surface, walls


def _name_from(word: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", word).strip("_")[:40]
    return name if name[:1].isalpha() else "walls"


def _keeping(volume: float, kind: str) -> str:
    """A body would shrink and a duct would grow. It is rounded so that the baseline passes."""
    unit = 10 ** (math.floor(math.log10(volume or 1)) - 5)
    if kind == "body":
        return f">= {math.floor(volume / unit - 1e-3) * unit:.6g}"
    return f"<= {math.ceil(volume / unit + 1e-3) * unit:.6g}"
