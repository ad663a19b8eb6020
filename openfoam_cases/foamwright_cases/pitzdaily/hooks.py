"""What `problem.toml` leaves to Python."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.casekit import Infeasible

from . import damping, files, region, settling, start, wall
from .grid import Grid, Mask, Reals
from .mesh import Mesh, generate
from .profiles import Chart
from .thinning import thinned

Values = dict[str, Any]


def admissible(designs: Reals) -> Mask:
    return np.asarray(region.inside(designs).all(axis=1))


def explain(design: Reals) -> str:
    point = int(region.inside(design).argmin())
    x, y = design[2 * point : 2 * point + 2]
    return f"Control point {point + 1}, ({x:g}, {y:g}), lies outside the allowed polygon."


def build(case: Path, values: Values) -> None:
    curve = wall.curve(np.array(_design(values)))
    wall.write_stl(curve, case / "constant/triSurface/wall.stl")
    if values["fidelity"] == "reference":
        return
    grid, mesh = _grid_and_mesh(values)
    if inverted := np.count_nonzero(~(mesh.areas > 0)):
        raise Infeasible("bad_mesh", f"Snapping to the wall turned {inverted} cells inside out.")
    files.write_mesh(mesh, case / "constant/polyMesh")
    files.write_probes(mesh, case / "system/probes")
    if values["damping"]:
        damping.write(mesh, curve, case / "constant")
    if values["predict_start"]:
        files.write_flow(Chart(grid, mesh, curve).flow(start.predict(curve)), case / "0")


def inspect(case: Path, values: Values) -> None:
    """snappyHexMesh keeps the side of the wall that holds a fixed point, right or wrong."""
    boundary = (case / "constant/polyMesh/boundary").read_bytes()
    if b"inlet" not in boundary or b"outlet" not in boundary:
        raise Infeasible("bad_mesh", "The mesh does not reach from the inlet to the outlet.")


def measure(values: Values) -> dict[str, float]:
    """`reference` reads the averages themselves; the others read a value for each face."""
    pressure, velocity = values["at_inlet"], values["at_outlet"]
    if values["fidelity"] != "reference":
        _, mesh = _grid_and_mesh(values)
        pressure, velocity = mesh.average("inlet", pressure), mesh.average("outlet", velocity)
    return {"inlet_pressure": pressure, "outlet_velocity": velocity}


def converged(history: dict[str, Reals], values: Values) -> str | bool | None:
    if values["fidelity"] == "reference":
        return None
    return settling.evidence(history["zeta"], values["tolerance"], int(values["window"])) or False


def _design(values: Values) -> tuple[float, ...]:
    return tuple(values[f"{axis}{point}"] for point in "12345" for axis in "xy")


def _grid_and_mesh(values: Values) -> tuple[Grid, Mesh]:
    return _meshed(_design(values), int(values["merged_columns"]), int(values["merged_rows"]))


@lru_cache(maxsize=2)  # `measure` asks at every iteration
def _meshed(design: tuple[float, ...], columns: int, rows: int) -> tuple[Grid, Mesh]:
    curve = wall.curve(np.array(design))
    grid = thinned(curve, columns, rows)
    return grid, generate(grid, curve)
