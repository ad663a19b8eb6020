"""What problem.toml calls."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foamwright_service.casekit import Values, stages

from . import plane, writer
from .fittings import BLOCKED, Fittings
from .mesh import Reals
from .plant import VANES, Plant, plant_at

WINDOW = 5
FLOW_TOLERANCE = 4e-3


def admissible(designs: Reals) -> NDArray[np.bool_]:
    return np.asarray((designs[:, VANES:] != BLOCKED).any(axis=1))


def explain(design: Reals) -> str:
    return (
        "All 40 slots of the plate wall hold blocking plates, so the duct is sealed and no gas can "
        "pass. Give at least one of Y0Z00 to Y2Z07 another option."
    )


def plant_of(values: Values) -> Plant:
    along = tuple(int(count) for count in values["cells_along"])
    return plant_at(along, values["cells_across"], values["cells_up"])


@stages.mesh
def write_mesh(case: Path, values: Values) -> None:
    plant = plant_of(values)
    writer.write_mesh(case, plant.block, Fittings.of(plant, values), values)


@stages.initial_fields
def write_mean_flow(case: Path, values: Values) -> None:
    if values["start"]:
        writer.write_start(case, np.load(Path(__file__).parent / values["start"]).astype(float))


@stages.solve
def write_resistances(case: Path, values: Values) -> None:
    writer.write_resistances(case, Fittings.of(plant_of(values), values), values)


def measure(values: Values) -> Values:
    velocities = plane.block_velocities(values["plane_flux"].reshape(values["cells_across"], -1))
    return {
        "deviation": plane.deviation(velocities),
        "variation": float(velocities.std() / velocities.mean()),
        "velocity": velocities,
    }


def converged(history: dict[str, Reals], values: Values) -> bool | str | None:
    """The objective alone pauses at every turning point, so the whole plane must be still too.

    Behind a wall that is nearly sealed the objective is so large that this can hold before the
    flow through the plane is the inflow.
    """
    if not values["field_tolerance"]:
        return None
    objective = history["deviation"][-WINDOW:]
    velocity = history["velocity"][-WINDOW:]
    if abs(velocity[-1].mean() / plane.MEAN_VELOCITY - 1) > FLOW_TOLERANCE:
        return False
    swing = np.ptp(objective) / objective[-1]
    drift = np.sqrt(np.mean((velocity[-1] - velocity[0]) ** 2))
    if swing > values["objective_tolerance"] or drift > values["field_tolerance"] * objective[-1]:
        return False
    return (
        f"the objective varied by {100 * swing:.2g}% over the last {WINDOW} iterations, and the "
        f"plane's velocities by {drift:.2g} m/s"
    )
