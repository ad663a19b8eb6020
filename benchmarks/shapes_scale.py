"""The time and memory that deforming a mesh takes, against its size.

    python benchmarks/shapes_scale.py [POINTS ...] [--text]

The mesh is a cube of hexahedra, whose floor is the shape and whose five other sides are fixed, so
that every point moves and most are faded. Each size is measured in a fresh process.
"""

import argparse
import multiprocessing
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from foamwright_cases.esp.mesh import Block
from foamwright_service.casekit import Mesh, Patch
from foamwright_service.casekit.mesh import write_points
from foamwright_service.foam.installation import default
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.geometries import Geometry
from foamwright_service.shapes.quality import Inspector
from foamwright_service.shapes.shape import Mover
from foamwright_service.shapes.spec import ShapeSpec

LATTICE = ShapeSpec(
    patches=["floor"],
    box=[[-0.1, -0.1, -1.2], [1.1, 1.1, 1.2]],
    points=[5, 4, 1],
    move={"z": 0.05},
    fade=0.25,
)


def write_cube(folder, points, as_text):
    side = round(points ** (1 / 3))
    line = np.linspace(0, 1, side)
    Block(np.stack(np.meshgrid(line, line, line, indexing="ij"), axis=-1)).mesh.write(folder)
    mesh = Mesh.read(folder)
    walls = mesh.patches["walls"].span
    split = walls.start + (side - 1) ** 2
    floor = {"floor": Patch(slice(walls.start, split), "type wall;")}
    rest = {"walls": Patch(slice(split, walls.stop), "type wall;")}
    ends = {name: mesh.patches[name] for name in ("inlet", "outlet")}
    Mesh(mesh.points, mesh.faces, mesh.owner, mesh.neighbour, ends | floor | rest).write(folder)
    if as_text:
        case = folder.parents[1]
        shutil.copytree(
            default().tutorials / "incompressible/icoFoam/elbow/system", case / "system"
        )
        environment = {**default().environment, "PWD": str(case)}
        command = ["foamFormatConvert", "-constant"]
        subprocess.run(command, cwd=case, env=environment, check=True, capture_output=True)


def measure(folder):
    def lap(name):
        nonlocal began
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        figures.append(f"{name} {time.process_time() - began:.2f} s ({peak_mb:.0f} MB)")
        began = time.process_time()

    figures = []
    began = time.process_time()
    mesh = Mesh.read(folder)
    geometry = Geometry({"floor": LATTICE}, Boundary.of_mesh(mesh))
    controls = geometry.shapes[0].controls
    design = np.random.default_rng(0).uniform(-0.05, 0.05, len(controls))
    moved = Mover(geometry.shapes, mesh.points).moved(dict(zip(controls, design, strict=True)))
    write_points(folder, moved)
    lap("reading, deforming and writing")
    assert Inspector(mesh).objection(moved) is None
    lap("checking")
    print(f"{len(mesh.points):>12,} points: {'; '.join(figures)}", flush=True)


def in_fresh_process(task, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=task, args=arguments)
    process.start()
    process.join()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("points", nargs="*", type=float, default=[1e5, 1e6, 1e7])
    parser.add_argument("--text", action="store_true", help="a mesh in text, not binary")
    options = parser.parse_args()
    for points in options.points:
        with tempfile.TemporaryDirectory() as case:
            folder = Path(case, "constant/polyMesh")
            in_fresh_process(write_cube, folder, points, options.text)
            in_fresh_process(measure, folder)
