"""Drafted lattices on OpenFOAM's tutorials, judged by its checkMesh."""

import re

import numpy as np
import pytest

from foamwright_service.casekit import Case
from foamwright_service.casekit.mesh import write_points
from foamwright_service.shapes import drafting
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.geometries import Geometry
from foamwright_service.shapes.quality import quality
from foamwright_service.shapes.shape import Mover
from foamwright_service.shapes.spec import ShapeSpec
from tests.support import openfoam

# The tutorial, the shape, its kind, what stays fixed, and an edit that makes the mesh small.
TUTORIALS = {
    "wedge": ("incompressible/pimpleFoam/laminar/movingCone", "movingWall", "body", "left", None),
    "symmetry": (
        "incompressible/pimpleFoam/laminar/planarContraction",
        "walls",
        "duct",
        "outlet",
        None,
    ),
    "ramp": ("compressible/rhoCentralFoam/wedge15Ma5", "obstacle", "body", "outlet", None),
    "rotational cyclic": (
        "incompressible/SRFSimpleFoam/mixer",
        "outerWall",
        "duct",
        "innerWall",
        (r"\(\d+ \d+ 40\)", "(6 6 8)"),
    ),
    "translational cyclic": (
        "incompressible/pimpleFoam/LES/planeChannel",
        "bottom",
        "duct",
        "top",
        (r"\(600 32 70\)", "(20 6 4)"),
    ),
}


def meshed(tutorial, edit, parent):
    case = openfoam.tutorial(tutorial, parent)
    if not (case / "system").is_dir():
        case = case / "setups.orig/common"
    if edit:
        text, count = re.subn(*edit, (case / "system/blockMeshDict").read_text())
        assert count
        (case / "system/blockMeshDict").write_text(text)
    openfoam.run(case, "blockMesh")
    return case


def figure(log, words):
    return float(re.search(rf"{words} ?=? ?([-+.\de]+\d)", log)[1])


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_drafted_lattice_keeps_the_mesh_and_its_patches_valid(name, tmp_path):
    tutorial, patch, kind, fixed, edit = TUTORIALS[name]
    case = meshed(tutorial, edit, tmp_path)
    mesh = Case(case).mesh
    boundary = Boundary.of_mesh(mesh)
    table = drafting.draft("wall", boundary, [patch], np.array([1.0, 0, 0]), mesh)
    geometry = Geometry({"wall": ShapeSpec(**table)}, boundary)
    [shape] = geometry.shapes
    assert table["kind"] == kind
    assert 6 <= len(shape.controls) <= 20
    rng = np.random.default_rng(1)
    design = {k: rng.uniform(*shape.spec.range_along(v.axis)) for k, v in shape.controls.items()}
    moved = Mover([shape], mesh.points).moved(design)

    def movement_of(patch):
        return abs(moved - mesh.points)[mesh.faces.take(mesh.faces_of(patch)).vertices].max()

    assert movement_of(fixed) == 0
    assert movement_of(patch) > 0.1 * min(table["move"].values())
    before = openfoam.run(case, "checkMesh -constant")
    write_points(case / "constant/polyMesh", moved)
    after = openfoam.run(case, "checkMesh -constant")
    assert "Mesh OK" in after
    assert "Warning" not in after
    ours = quality(mesh, moved)
    assert ours.non_orthogonality == pytest.approx(figure(after, "orthogonality Max:"), rel=1e-4)
    assert ours.skewness == pytest.approx(figure(after, "Max skewness"), rel=1e-4)

    # What a body gains, the fluid loses.
    fluid = figure(before, "Total volume")
    growth = figure(after, "Total volume") - fluid
    volumes = [geometry.measure(each)["wall_volume"] for each in (dict.fromkeys(design, 0), design)]
    gain = growth if kind == "duct" else -growth
    assert volumes[1] - volumes[0] == pytest.approx(gain, rel=0.02, abs=1e-5 * fluid)
    if kind == "duct":
        assert volumes[0] == pytest.approx(fluid, rel=1e-5)


def test_a_ramp_measures_as_its_triangle_does(tmp_path):
    boundary = Boundary.of_mesh(Case(meshed(TUTORIALS["ramp"][0], None, tmp_path)).mesh)
    box = [[-1, -1, -1], [1, 1, 1]]
    spec = ShapeSpec(patches="obstacle", box=box, points=[1, 1, 1], move={"y": 1})
    measured = Geometry({"ramp": spec}, boundary).measure({"ramp_y": 0})
    length, height = 0.3048, 0.081670913853
    expected = [0.01 * length * height / 2, length * height / 2, 0.1 * height, 0.9 * height]
    assert list(measured.values()) == pytest.approx(expected, rel=1e-4)


def test_a_cyclic_pair_across_a_lattice_of_one_layer_moves_with_it(tmp_path):
    tutorial, patch, *_, edit = TUTORIALS["translational cyclic"]
    mesh = Case(meshed(tutorial, edit, tmp_path)).mesh
    box = [[-2, -2, -2], [99, 2, 9]]
    spec = ShapeSpec(patches=patch, box=box, margin=0.9, points=[1, 1, 1], move={"y": 1})
    geometry = Geometry({"floor": spec}, Boundary.of_mesh(mesh))
    moved = Mover(geometry.shapes, mesh.points).moved({"floor_y": 0.1})
    x, y, _ = mesh.points.T
    is_far_from_the_ends = (x > 5) & (x < x.max() - 5)
    assert moved[is_far_from_the_ends & (y == 0), 1] == pytest.approx(0.1, rel=0.01)
