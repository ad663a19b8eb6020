"""What `problem.toml` leaves to Python."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from foamwright_service.casekit import Infeasible, Values, stages
from foamwright_service.casekit.mesh import read_patches

from . import damping, files, region, settling, start, wall
from .grid import Grid, Mask, Points, Reals
from .mesh import Mesh, generate
from .profiles import Chart
from .thinning import thinned


def admissible(designs: Reals) -> Mask:
    return np.asarray(region.inside(designs).all(axis=1))


def explain(design: Reals) -> str:
    point = int(region.inside(design).argmin())
    x, y = design[2 * point : 2 * point + 2]
    return f"Control point {point + 1}, ({x:g}, {y:g}), lies outside the allowed polygon."


@stages.geometry
def write_wall(case: Path, values: Values) -> None:
    wall.write_stl(_curve(values), case / "constant/triSurface/wall.stl")


@stages.mesh
def write_mesh(case: Path, values: Values) -> None:
    """`reference` leaves the mesh to snappyHexMesh."""
    if values["fidelity"] == "reference":
        return
    _, mesh = _grid_and_mesh(values)
    inverted = np.count_nonzero(~(mesh.areas > 0))
    if inverted:
        raise Infeasible("bad_mesh", f"Snapping to the wall turned {inverted} cells inside out.")
    files.write_mesh(mesh, case / "constant/polyMesh")


@stages.initial_fields
def check_mesh(case: Path, values: Values) -> None:
    """snappyHexMesh keeps the side of the wall that holds a fixed point, right or wrong."""
    if not {"inlet", "outlet"} <= read_patches(case / "constant/polyMesh").keys():
        raise Infeasible("bad_mesh", "The mesh does not reach from the inlet to the outlet.")


@stages.initial_fields
def write_predicted_flow(case: Path, values: Values) -> None:
    if values["fidelity"] != "reference" and values["predict_start"]:
        grid, mesh = _grid_and_mesh(values)
        curve = _curve(values)
        flow = Chart(grid, mesh, curve).flow(start.predict(curve))
        files.write_flow(flow, case / "0")


@stages.solve
def write_probes_and_damping(case: Path, values: Values) -> None:
    if values["fidelity"] == "reference":
        return
    _, mesh = _grid_and_mesh(values)
    files.write_probes(mesh, case / "system/probes")
    if values["damping"]:
        damping.write(mesh, _curve(values), case / "constant")


def measure(values: Values) -> dict[str, float]:
    """`reference` reads the averages themselves; the others read a value for each face."""
    pressure = values["at_inlet"]
    velocity = values["at_outlet"]
    if values["fidelity"] != "reference":
        _, mesh = _grid_and_mesh(values)
        pressure = mesh.average("inlet", pressure)
        velocity = mesh.average("outlet", velocity)
    return {"inlet_pressure": pressure, "outlet_velocity": velocity}


def converged(history: dict[str, Reals], values: Values) -> str | bool | None:
    if values["fidelity"] == "reference":
        return None
    return settling.evidence(history["zeta"], values["tolerance"], int(values["window"])) or False


def _design(values: Values) -> tuple[float, ...]:
    return tuple(values[f"{axis}{point}"] for point in "12345" for axis in "xy")


def _curve(values: Values) -> Points:
    return wall.curve(np.array(_design(values)))


def _grid_and_mesh(values: Values) -> tuple[Grid, Mesh]:
    return _meshed(_design(values), int(values["merged_columns"]), int(values["merged_rows"]))


@lru_cache(maxsize=2)  # `measure` asks at every iteration
def _meshed(design: tuple[float, ...], columns: int, rows: int) -> tuple[Grid, Mesh]:
    curve = wall.curve(np.array(design))
    grid = thinned(curve, columns, rows)
    return grid, generate(grid, curve)
