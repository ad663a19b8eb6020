"""Completes a case, whose design-independent files are already there."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.casekit import Field, foamfile, write_zones

from . import dictionaries
from .fittings import Fittings
from .mesh import Block, Reals


def write(case: Path, block: Block, fittings: Fittings, settings: Mapping[str, Any]) -> None:
    """The baffles are cut here, or else left to createBaffles."""
    mesh, folder = block.mesh, case / "constant/polyMesh"
    if settings["cut_baffles"]:
        mesh.cut(fittings.blocked, fittings.permeable).write(folder)
    else:
        mesh.write(folder)
        blocked = {"blocked": fittings.blocked} if len(fittings.blocked) else {}
        write_zones(folder / "faceZones", {**blocked, **fittings.permeable})
        text = dictionaries.baffles(fittings)
        foamfile.write(case / "system/createBafflesDict", "dictionary", text.encode())

    zones, sources = dict(fittings.porous), dictionaries.resistances(fittings)
    if settings["damping"] and fittings.plates:
        faces = np.concatenate(list(fittings.plates.values()))
        zones["damped"] = np.union1d(mesh.owner[faces], mesh.neighbour[faces])
        sources += dictionaries.damping(fittings, settings["damping"])
    write_zones(folder / "cellZones", zones)
    foamfile.write(case / "constant/fvOptions", "dictionary", sources.encode())
    _append(
        case / "0/p", dictionaries.pressure_jumps(fittings, settings["jump_relaxation"]).encode()
    )
    _write_probes(case / "system/probePoints", block, fittings)


def write_start(case: Path, start: Reals) -> None:
    """`start` is (cells, 6): U, p, log k and log ω."""
    fields = {
        "U": start[:, :3],
        "p": start[:, 3],
        "k": np.exp(start[:, 4]),
        "omega": np.exp(start[:, 5]),
    }
    for name, values in fields.items():
        Field.read(case / "0" / name).write(case / "0" / name, internal=values)


def _write_probes(path: Path, block: Block, fittings: Fittings) -> None:
    """A point on each face of the plane, and on nine spread over the inlet."""
    mesh = block.mesh
    inlet = mesh.patches["inlet"].faces.reshape(*block.cells.shape[1:], 4)
    across, up = (np.array([1, 3, 5]) * count // 6 for count in inlet.shape[:2])
    probed = {
        "plane": mesh.faces[fittings.permeable["plane"]],
        "inlet": inlet[across][:, up].reshape(-1, 4),
    }
    lists = []
    for name, faces in probed.items():
        centres = mesh.points[faces].mean(axis=1).tolist()
        points = "".join(f"({x:.4f} {y:.4f} {z:.4f})\n" for x, y, z in centres)
        lists.append(f"{name}Points\n(\n{points});\n")
    path.write_text("".join(lists))


def _append(path: Path, entry: bytes) -> None:
    """In OpenFOAM a later value replaces an earlier one, and a later block merges into it."""
    foamfile.replace(path, foamfile.read(path), entry)
