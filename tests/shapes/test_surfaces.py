"""A shape on an STL or OBJ file, which the case's own mesher then meshes."""

import gzip
import itertools
import shutil

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from foamwright_service.casekit import Case
from foamwright_service.casekit.surfaces import SurfaceFile, stl_bytes
from foamwright_service.catalogue import load_problem
from foamwright_service.cli.entry import main
from foamwright_service.errors import Fault
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.geometries import Geometry
from foamwright_service.shapes.spec import ShapeSpec
from tests.shapes import bend
from tests.support import problems

RADII = np.array([0.3, 0.2, 0.15])
HEADER = "FoamFile { format ascii; class dictionary; object dictionary; }\n"
FILES = {
    "system/blockMeshDict": """
        vertices ((-1 -0.6 -0.5) (1.4 -0.6 -0.5) (1.4 0.6 -0.5) (-1 0.6 -0.5)
                  (-1 -0.6 0.5) (1.4 -0.6 0.5) (1.4 0.6 0.5) (-1 0.6 0.5));
        blocks (hex (0 1 2 3 4 5 6 7) (12 6 5) simpleGrading (1 1 1));
        boundary (inlet { type patch; faces ((0 4 7 3)); }
                  outlet { type patch; faces ((1 2 6 5)); });
        defaultPatch { name straight; type wall; }
    """,
    "system/snappyHexMeshDict": """
        castellatedMesh true; snap true; addLayers false; mergeTolerance 1e-6;
        geometry { egg.stl { type triSurfaceMesh; name corner; } }
        castellatedMeshControls {
            maxLocalCells 9000; maxGlobalCells 9000; minRefinementCells 0; nCellsBetweenLevels 1;
            features (); refinementSurfaces { corner { level (2 2); } } refinementRegions {}
            resolveFeatureAngle 60; locationInMesh (-0.91 0.01 0.01);
            allowFreeStandingZoneFaces true;
        }
        snapControls { nSmoothPatch 1; tolerance 2; nSolveIter 5; nRelaxIter 3; }
        addLayersControls {}
        meshQualityControls {
            #includeEtc "caseDicts/meshQualityDict"
            nSmoothScale 2; errorReduction 0.75;
        }
    """,
}
ALLRUN = """#!/bin/sh
    . "$WM_PROJECT_DIR"/bin/tools/RunFunctions
    runApplication blockMesh
    mkdir -p constant/triSurface
    gunzip -c resources/egg.stl.gz > constant/triSurface/egg.stl
    runApplication snappyHexMesh -overwrite
    runApplication simpleFoam
"""


def egg():
    """An ellipsoid's triangles, facing outwards."""
    grid = np.array(list(itertools.product(np.linspace(-1, 1, 13), repeat=3)))
    grid = grid[abs(grid).max(axis=1) == 1]
    points = grid / np.linalg.norm(grid, axis=1, keepdims=True)
    corners = points[ConvexHull(points).simplices]
    is_inward = np.linalg.det(corners) < 0
    corners[is_inward] = corners[is_inward, ::-1]
    return (RADII * corners).astype("f4").astype(float)


def as_file(name, corners):
    rows = [" ".join(map(repr, point)) for point in corners.reshape(-1, 3).tolist()]
    if name == "binary.stl":
        return b"solid" + stl_bytes("egg", corners)[5:]
    if name.startswith("text.stl"):
        loops = (
            "".join(f"vertex {row}\r\n" for row in rows[n : n + 3]) for n in range(0, len(rows), 3)
        )
        facets = "".join(
            f"facet normal 0 0 0\r\nouter loop\r\n{each}endloop\r\nendfacet\r\n" for each in loops
        )
        content = f"solid egg\r\n{facets}endsolid egg\r\n".encode()
        return gzip.compress(content) if name.endswith(".gz") else content
    faces = "".join(f"f {n + 1}//1 {n + 2}//1 {n + 3}//1\n" for n in range(0, len(rows), 3))
    vertices = "".join(f"v {row}\n" for row in rows)
    return f"# an egg\n{vertices}vn 0 0 1\ng egg\n{faces}".encode()


@pytest.mark.parametrize("name", ["binary.stl", "text.stl", "text.stl.gz", "egg.obj"])
@pytest.mark.parametrize("turn", [1, -1], ids=["outwards", "inwards"])
def test_each_form_of_surface_is_measured_and_moved(tmp_path, name, turn):
    path = tmp_path / name
    path.write_bytes(as_file(name, egg()[:, ::turn]))
    surface = SurfaceFile.read(path)
    box = [[-0.6, -0.4, -0.3], [0.6, 0.4, 0.3]]
    spec = ShapeSpec(
        surface=name, box=box, margin=RADII * 0.99, points=[1, 1, 2], move={"z": 1}, symmetry="z"
    )
    geometry = Geometry({"egg": spec}, Boundary.of_surface(surface))
    own = geometry.measure({"egg_z_1": 0})
    assert own["egg_volume"] == pytest.approx(4 / 3 * np.pi * RADII.prod(), rel=0.02)
    assert own["egg_area"] == pytest.approx(0.578, rel=0.02)
    assert own["egg_max_thickness"] == pytest.approx(0.3, rel=1e-3)
    doubled = geometry.measure({"egg_z_1": -1.01 * RADII[2]})
    for key in ("egg_volume", "egg_min_thickness", "egg_max_thickness"):
        assert doubled[key] == pytest.approx(2 * own[key])
    assert "through each other" in geometry.objection({"egg_z_1": 0.2})

    surface.write(path, 2 * surface.points)
    written = SurfaceFile.read(path)
    assert np.array_equal(written.points, 2 * surface.points)
    assert list(written.regions) == list(surface.regions)


def test_a_surface_that_a_script_fetches_is_drafted_moved_and_meshed(tmp_path):
    case = shutil.copytree(bend.CASE, tmp_path / "egg")
    problems.write(case, {name: HEADER + text for name, text in FILES.items()} | {"Allrun": ALLRUN})
    problems.edit(case / "constant/transportProperties", "0.001", "0.05")
    (case / "resources").mkdir()
    (case / "resources/egg.stl.gz").write_bytes(gzip.compress(stl_bytes("egg", egg())))
    folder = tmp_path / "problem"
    with pytest.raises(SystemExit, match="0"):
        main(["new", str(case), "--shape", "egg.stl", "--output", str(folder)])
    problem = load_problem(folder)
    assert problem.spec.shapes["egg"].surface == "constant/triSurface/egg.stl"
    assert problem.spec.objective.minimise == ["drag"]

    design = bend.random_designs(folder, 1, 1)[0].tolist()
    outcome = problems.solve(folder, design)
    assert outcome.feasible
    assert outcome.outputs["drag"] > 0
    solved = bend.unpacked(outcome, tmp_path / "solved")
    moved = SurfaceFile.read(solved / "constant/triSurface/egg.stl").points
    wall = Boundary.of_mesh(Case(solved).mesh).points_of(["corner"])
    assert abs(np.ptp(moved, axis=0) - 2 * RADII).max() > 0.015
    assert np.ptp(wall, axis=0) == pytest.approx(np.ptp(moved, axis=0), abs=0.005)


def test_a_surface_that_no_mesher_reads_is_a_fault(tmp_path):
    shape = bend.SHAPE.replace('patches = ["corner"]', 'surface = "constant/egg.stl"')
    folder = bend.problem(tmp_path, shape=shape.replace("fade = 0.15", ""))
    (folder / "case/constant/egg.stl").write_bytes(stl_bytes("egg", egg()))
    with pytest.raises(Fault, match="has no effect, since no dictionary"):
        problems.solve(folder)
