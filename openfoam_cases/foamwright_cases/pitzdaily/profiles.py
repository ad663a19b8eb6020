"""A flow as vertical profiles that stretch from the wall to the roof, whatever the mesh."""

from dataclasses import dataclass

import numpy as np

from .grid import LEVELS_MM, STATIONS_MM, Grid, Index, Points, Reals, base_grid
from .mesh import Mesh

INLET_GAP = 0.0254
INLET_SPEED = 10
DYNAMIC_PRESSURE = INLET_SPEED**2 / 2
# The base grid's columns that carry a profile: every one at the step, fewer further away.
COLUMNS = np.r_[0:15:3, 15:23, 23:40:2, 40:196:4, 196:223:2]
HEIGHTS = (1 - np.cos(np.linspace(0.12, np.pi - 0.12, 40))) / 2


@dataclass(frozen=True)
class Flow:
    """Values in a mesh's cells."""

    velocity: Points
    pressure: Reals
    k: Reals
    epsilon: Reals


def column_centres(grid: Grid) -> Reals:
    x = grid.points[:: grid.stride].real
    return (x[:-1] + x[1:]) / 2


STATIONS = column_centres(base_grid())[COLUMNS]


def gap(wall: Points, x: Reals, upstream: Reals) -> tuple[Reals, Reals]:
    """The fluid's lowest and highest y at each x; `upstream` is negative before the step."""
    levels = np.transpose(LEVELS_MM)
    floor = np.interp(1000 * x, STATIONS_MM, levels[0]) / 1000
    roof = np.interp(1000 * x, STATIONS_MM, levels[-1]) / 1000
    ribbon = np.interp(x, np.maximum.accumulate(wall.real), wall.imag)
    return np.maximum(ribbon, np.where(upstream < 0, 0, floor)), roof


class Chart:
    """Carries a flow between a mesh's cells and profiles [station, quantity, height].

    The quantities are scaled to vary little from one wall to the next: the velocity's components
    times the gap, the pressure's rise from the inlet, and the logarithms of k and ε.
    """

    def __init__(self, grid: Grid, mesh: Mesh, wall: Points) -> None:
        self.column = mesh.lattice_cells // grid.stride
        self.x = column_centres(grid)[self.column]
        low, high = gap(wall, mesh.centres.real, self.x)
        self.height = (mesh.centres.imag - low) / (high - low)
        self.speed = INLET_SPEED * INLET_GAP / (high - low)

    def profiles(self, flow: Flow) -> Reals:
        """Sample a flow that was solved on the base grid's columns."""
        velocity = flow.velocity / self.speed
        pressure = flow.pressure - flow.pressure[self.column == 0].mean()
        rise = pressure / DYNAMIC_PRESSURE
        values = (velocity.real, velocity.imag, rise, np.log(flow.k), np.log(flow.epsilon))
        profiles = []
        for column in COLUMNS:
            cells = np.flatnonzero(self.column == column)
            cells = cells[np.argsort(self.height[cells])]
            profiles.append([np.interp(HEIGHTS, self.height[cells], v[cells]) for v in values])
        return np.array(profiles)

    def flow(self, profiles: Reals) -> Flow:
        """Bilinear interpolation between stations and heights."""
        station, along = _bracket(STATIONS, self.x)
        height, up = _bracket(HEIGHTS, self.height)
        table = profiles.transpose(1, 0, 2).reshape(profiles.shape[1], -1)

        def on_station(station: Index) -> Reals:
            below = station * len(HEIGHTS) + height
            return (1 - up) * table.take(below, axis=1) + up * table.take(below + 1, axis=1)

        values = (1 - along) * on_station(station) + along * on_station(station + 1)
        u, v, pressure, log_k, log_epsilon = values
        outlet = pressure[self.column == self.column.max()].mean()
        velocity = (u + 1j * v) * self.speed
        pressure = DYNAMIC_PRESSURE * (pressure - outlet)
        return Flow(velocity, pressure, np.exp(log_k), np.exp(log_epsilon))


def _bracket(marks: Reals, values: Reals) -> tuple[Index, Reals]:
    """The mark before each value, and how far the value lies towards the next, from 0 to 1."""
    position = np.interp(values, marks, range(len(marks)))
    index = position.astype(np.intp).clip(max=len(marks) - 2)
    return index, position - index
