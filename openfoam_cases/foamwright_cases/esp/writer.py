"""Completes the case for one design."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.problems import foamfile

from .fittings import INERTIA, Fittings, plate_conditions
from .mesh import Block, Index, write_zones


def write_geometry(case: Path, block: Block, fittings: Fittings, values: Mapping[str, Any]) -> None:
    """The mesh and the porous zones. The baffles are cut here, or left to createBaffles."""
    folder = case / "constant/polyMesh"
    if values["cut_baffles"]:
        block.mesh.cut(fittings.blocked, fittings.permeable).write(folder)
    else:
        block.mesh.write(folder)
        blocked = {"blocked": fittings.blocked} if len(fittings.blocked) else {}
        write_zones(folder / "faceZones", {**blocked, **fittings.permeable})
        _write_dictionary(case / "system/createBafflesDict", fittings.baffles_dictionary())
    write_zones(folder / "cellZones", fittings.zones)
    _write_dictionary(
        case / "constant/fvOptions", fittings.sources_dictionary(values["louvre_cells"])
    )


def write_probes(case: Path, block: Block, plane: Index) -> None:
    """A point on each face of the plane, and on nine spread over the inlet."""
    mesh = block.mesh
    inlet = mesh.patches["inlet"].faces.reshape(*block.cells.shape[1:], 4)
    across, up = (np.array([1, 3, 5]) * count // 6 for count in inlet.shape[:2])
    probed = {"plane": mesh.faces[plane], "inlet": inlet[across][:, up].reshape(-1, 4)}
    lines = []
    for name, faces in probed.items():
        centres = mesh.points[faces].mean(axis=1).tolist()
        points = "".join(f"({x:.4f} {y:.4f} {z:.4f})\n" for x, y, z in centres)
        lines.append(f"{name}Points\n(\n{points});\n")
    (case / "system/probePoints").write_text("".join(lines))


def write_plates(case: Path, fittings: Fittings, relaxation: float, jumps) -> None:
    """Adds each plate's condition to the pressure; OpenFOAM merges the two boundaryFields."""
    body = [b"\nboundaryField\n{\n"]
    for name in fittings.permeable:
        if name in INERTIA:
            front, back = plate_conditions(name, relaxation)
            jump = foamfile.entry("jump0", jumps[name]) if name in jumps else b""
            body.append(f"    {name}_front {{ {front} ".encode() + jump + b" }\n")
            body.append(f"    {name}_back {{ {back} }}\n".encode())
    append(case / "0/p", *body, b"}\n")


def append(path: Path, *body: bytes) -> None:
    with path.open("ab") as file:
        file.writelines(body)


def _write_dictionary(path: Path, text: str) -> None:
    foamfile.write(path, "dictionary", text.encode())
