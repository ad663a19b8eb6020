"""Write a plane mesh and its start fields as OpenFOAM's binary files, one cell thick."""

from pathlib import Path

import numpy as np

from foamwright_service import casekit

from .grid import THICKNESS, in_space
from .mesh import Mesh
from .profiles import Flow

PATCH_TYPES = {"upperWall": "wall", "lowerWall": "wall", "frontAndBack": "empty"}


def write_mesh(mesh: Mesh, folder: Path) -> None:
    """Plane point `k` becomes points 2k, at the back, and 2k + 1."""
    points = np.repeat(in_space(mesh.points), 2, axis=0)
    points[0::2, 2] = -THICKNESS / 2
    points[1::2, 2] = THICKNESS / 2
    start, end = 2 * mesh.ends
    sides = np.column_stack([start, end, end + 1, start + 1])
    distinct = mesh.corners != mesh.corners[[1, 2, 3, 0]]
    back = 2 * mesh.corners[::-1].T[distinct[::-1].T]
    front = 2 * mesh.corners.T[distinct.T] + 1
    sizes = np.concatenate([np.full(len(sides), 4), np.tile(distinct.sum(axis=0), 2)])
    cells = np.arange(len(mesh.centres))
    spans = {**mesh.patches, "frontAndBack": slice(len(sides), len(sizes))}
    patches = {
        name: casekit.Patch(span, f"type {PATCH_TYPES.get(name, 'patch')};")
        for name, span in spans.items()
    }
    faces = casekit.Faces.of_sizes(sizes, np.concatenate([sides.ravel(), back, front]))
    owner = np.concatenate([mesh.owner, cells, cells])
    casekit.Mesh(points, faces, owner, mesh.neighbour, patches).write(folder)


def write_flow(flow: Flow, folder: Path) -> None:
    """Put a flow in place of the uniform values in the case's field files."""
    fields = {
        "U": in_space(flow.velocity),
        "p": flow.pressure,
        "k": flow.k,
        "epsilon": flow.epsilon,
    }
    for name, values in fields.items():
        casekit.Field.read(folder / name).write(folder / name, internal=values)


def write_probes(mesh: Mesh, path: Path) -> None:
    """Function objects that report p on each face of the inlet, and U on each of the outlet."""
    lines = []
    for patch, field in (("inlet", "p"), ("outlet", "U")):
        middles = mesh.ends_of(patch).mean(axis=0).tolist()
        places = " ".join(f"({z.real:.8g} {z.imag:.8g} 0)" for z in middles)
        lines.append(
            f"{patch} {{ type patchProbes; libs (sampling); patch {patch}; fields ({field}); "
            f"probeLocations ({places}); }}\n"
        )
    path.write_text("".join(lines))
