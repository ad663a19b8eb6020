"""A straight duct without friction, fitted by the ESP's own code. It replaces hooks.py in a copy
of the problem. The floor and the roof are one periodic boundary, so a turned flow stays uniform.
"""

import dataclasses

import numpy as np

from foamwright_cases.esp import writer
from foamwright_cases.esp.fittings import Fittings
from foamwright_cases.esp.hooks import plant_of
from foamwright_cases.esp.mesh import Block, Patch, cyclic_pair
from foamwright_cases.esp.plant import LOUVRE_DEPTH

LENGTH = 5  # in depths of an angled baffle; the fitting begins after the first


def build(case, values):
    depth = plant_of(values).louvre_cells
    x, side = np.linspace(0, LENGTH * LOUVRE_DEPTH, LENGTH * depth + 1), np.linspace(0, 1, 4)
    block = Block(np.stack(np.meshgrid(x, side, side, indexing="ij"), axis=-1))
    patches = dict(block.mesh.patches)
    faces, cells = np.split(patches["walls"].faces, 4), np.split(patches["walls"].cells, 4)
    patches["walls"] = Patch("type wall;", np.concatenate(faces[2:]), np.concatenate(cells[2:]))
    for end, (name, entries) in enumerate(cyclic_pair("periodic").items()):
        patches[name] = Patch(entries, faces[end], cells[end])
    block.mesh = dataclasses.replace(block.mesh, patches=patches)

    permeable, porous = {"plane": block.above[0][-depth].ravel()}, {}
    if values["fitting"].startswith("plate"):
        permeable[values["fitting"]] = block.above[0][depth - 1].ravel()
    else:
        porous[values["fitting"]] = block.cells[depth : 2 * depth].ravel()
    fittings = Fittings(np.empty(0, np.int32), permeable, porous, depth)
    writer.write_mesh(case, block, fittings, values)
    writer.write_resistances(case, fittings, values)
    with (case / "0/U").open("a") as file:
        file.write("\nboundaryField { walls { type slip; } }\n")


def measure(values):
    """In place of the deviation, the pressure is watched."""
    return {
        "deviation": abs(np.mean(values["inlet_pressure"])) / 100,
        "variation": 0,
        "velocity": 0,
    }


def converged(history, values):
    """A uniform flow's residuals are rounding noise, and say nothing."""
    pressure = history["deviation"]
    return len(pressure) > 20 and bool(np.ptp(pressure[-20:]) < 2e-4 * pressure[-1])
