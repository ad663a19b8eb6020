"""Completes a case, whose design-independent files are already there."""

from pathlib import Path

import numpy as np

from foamwright_service.casekit import Field, Values, foamfile, write_zones

from . import dictionaries
from .fittings import Fittings
from .mesh import Block, Reals


def write_mesh(case: Path, block: Block, fittings: Fittings, settings: Values) -> None:
    """The baffles are cut here, or else left to createBaffles."""
    mesh = block.mesh
    folder = case / "constant/polyMesh"
    if settings["cut_baffles"]:
        mesh.cut(fittings.blocked, fittings.permeable).write(folder)
    else:
        mesh.write(folder)
        blocked = {"blocked": fittings.blocked} if len(fittings.blocked) else {}
        write_zones(folder / "faceZones", {**blocked, **fittings.permeable})
        text = dictionaries.baffles(fittings)
        foamfile.write(case / "system/createBafflesDict", "dictionary", text.encode())

    zones = dict(fittings.porous)
    if settings["damping"] and fittings.plates:
        faces = np.concatenate(list(fittings.plates.values()))
        zones["damped"] = np.union1d(mesh.owner[faces], mesh.neighbour[faces])
    write_zones(folder / "cellZones", zones)
    _write_probes(case / "system/probePoints", block, fittings)


def write_resistances(case: Path, fittings: Fittings, settings: Values) -> None:
    """The porous zones' sources, and the plates' pressure jumps."""
    sources = dictionaries.resistances(fittings)
    if settings["damping"] and fittings.plates:
        sources += dictionaries.damping(fittings, settings["damping"])
    foamfile.write(case / "constant/fvOptions", "dictionary", sources.encode())
    # In OpenFOAM, a later block merges into an earlier one of the same name.
    jumps = dictionaries.pressure_jumps(fittings, settings["jump_relaxation"])
    foamfile.replace(case / "0/p", foamfile.read(case / "0/p"), jumps.encode())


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
