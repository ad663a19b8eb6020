"""Cut the cells under the wall out of the base grid, leaving a staircase."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .grid import Grid, Index, Mask, Points, centroids
from .wall import clearance


class Patch(IntEnum):
    INLET = 0
    OUTLET = 1
    ROOF = 2
    FLOOR = 3  # what is left of the channel's own lower wall, with the step
    RIBBON = 4


@dataclass(frozen=True)
class Staircase:
    """The fluid's cells, and its boundary as edges that have the fluid on their left."""

    grid: Grid
    fluid: Mask
    cell: Index
    side: Index
    start: Index
    end: Index
    patch: Index


def cut(grid: Grid, wall: Points) -> Staircase:
    """Keep the cells whose centres are above the wall, except those that snapping would flatten."""
    cells = np.flatnonzero(grid.cells)
    fluid = np.zeros_like(grid.cells)
    centres, _ = centroids(grid.points[cells + grid.corners[:, None]])
    fluid[cells] = clearance(wall, centres) > 0
    # snappyHexMesh looks twice for cells that have every point on the ribbon.
    for _ in range(2):
        stairs = _outline(grid, _connected(grid, fluid), wall)
        free = np.ones_like(fluid)
        on_ribbon = stairs.patch == Patch.RIBBON
        free[stairs.start[on_ribbon]] = False
        free[stairs.end[on_ribbon]] = False
        fluid = stairs.fluid & grid.cells_at(free)
        if np.array_equal(fluid, stairs.fluid):
            return stairs
    return _outline(grid, _connected(grid, fluid), wall)


def _connected(grid: Grid, fluid: Mask) -> Mask:
    """Drop pockets that share no face with the main stream, which runs along the roof."""
    reached = np.logical_and.accumulate(fluid.reshape(-1, grid.stride)[:, -2::-1], axis=1)
    stream = np.pad(reached[:, ::-1], ((0, 0), (0, 1))).ravel()
    while True:
        rest = np.flatnonzero(fluid & ~stream)
        joined = rest[stream[rest + grid.across[:, None]].any(axis=0)]
        if not len(joined):
            return stream
        stream[joined] = True


def _outline(grid: Grid, fluid: Mask, wall: Points) -> Staircase:
    side, cell = np.nonzero([fluid & ~np.roll(fluid, -offset) for offset in grid.across])
    start = cell + grid.corners[side]
    end = cell + grid.corners[(side + 1) % 4]
    column = cell // grid.stride
    last_column = len(fluid) // grid.stride - 2
    # A face of the channel's floor goes to the ribbon when that passes between it and its cell.
    middle = (grid.points[start] + grid.points[end]) / 2
    beside_ribbon = (wall[0].real < middle.real) & (middle.real < wall[-1].real)
    patch = np.select(
        [
            grid.cells[cell + grid.across[side]],
            (side == 3) & (column == 0),
            (side == 1) & (column == last_column),
            side == 2,
            beside_ribbon & (clearance(wall, middle) < 0),
        ],
        [Patch.RIBBON, Patch.INLET, Patch.OUTLET, Patch.ROOF, Patch.RIBBON],
        Patch.FLOOR,
    )
    return Staircase(grid, fluid, cell, side, start, end, patch)
