"""What `problem.toml` leaves to Python."""

from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.errors import Infeasible

from . import files, mesh, region, settling, snap, staircase, start, wall
from .grid import Mask, Reals, base_grid
from .profiles import Chart

Values = dict[str, Any]


def admissible(designs: Reals) -> Mask:
    return np.asarray(region.inside(designs).all(axis=1))


def explain(design: Reals) -> str:
    point = int(region.inside(design).argmin())
    x, y = design[2 * point : 2 * point + 2]
    return f"Control point {point + 1}, ({x:g}, {y:g}), lies outside the allowed polygon."


def build(case: Path, values: Values) -> None:
    curve = wall.curve(np.array([values[f"{axis}{n}"] for n in range(1, 6) for axis in "xy"]))
    wall.write_stl(curve, case / "constant/triSurface/wall.stl")
    if values["fidelity"] == "reference":
        return
    grid = base_grid(*(tuple(map(int, values[name])) for name in ("columns", "rows")))
    stairs = staircase.cut(grid, curve)
    cells = mesh.assemble(stairs, snap.snap(stairs, curve))
    if inverted := np.count_nonzero(~(cells.areas > 0)):
        raise Infeasible("bad_mesh", f"Snapping to the wall turned {inverted} cells inside out.")
    files.write_mesh(cells, case / "constant/polyMesh")
    if values["predict_start"]:
        files.write_flow(Chart(grid, cells, curve).flow(start.predict(curve)), case / "0")


def inspect(case: Path, values: Values) -> None:
    """snappyHexMesh keeps the side of the wall that holds a fixed point, right or wrong."""
    boundary = (case / "constant/polyMesh/boundary").read_bytes()
    if b"inlet" not in boundary or b"outlet" not in boundary:
        raise Infeasible("bad_mesh", "The mesh does not reach from the inlet to the outlet.")


def converged(history: dict[str, Reals], values: Values) -> str | bool | None:
    if values["fidelity"] == "reference":
        return None
    return settling.evidence(history["zeta"], values["residuals"], values["tolerance"]) or False
