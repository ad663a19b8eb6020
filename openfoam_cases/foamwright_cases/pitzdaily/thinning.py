"""The coarse grid: the base grid, with lines left out where ζ does not depend on them.

ζ depends on the height of the cells along a wall that the flow follows, through the wall functions.
It also depends on where the flow leaves a smooth wall, which moves with the length of the cells
there. An evenly coarsened grid gets some designs' ζ wrong by 30% and more.
"""

from itertools import pairwise

import numpy as np

from .grid import COLUMNS, ROWS, Grid, Index, Points, Reals, base_grid
from .wall import has_low_step

LIP_COLUMN = COLUMNS[0]
LIP_ROW = ROWS[0] + ROWS[1]
# A shoulder is convex by more than BEND (1/m), and slopes between these angles (rad).
BEND = 4
ANGLES = (-0.8, 0.2)
EXPOSED = 0.005 - 0.012j  # Downstream of this and above it, the wall stands in the main stream.
DIFFUSER_END = 0.2  # Beyond it the channel narrows, and the flow stays attached to a low wall.
GROWTH = 0.3  # by how many cells a merged one widens, for each cell of distance


def thinned(wall: Points, columns: int, rows: int) -> Grid:
    """Merges up to so many columns and rows, but none at the lip, roof, outlet or a shoulder."""
    grid = base_grid()
    points = grid.points.reshape(-1, grid.stride)
    cells = grid.cells.reshape(-1, grid.stride)
    places = _shoulders(wall)
    column = np.searchsorted(points[:, 0].real, places.real).clip(max=sum(COLUMNS))
    row = (points[column].imag < places.imag[:, None]).sum(axis=1)
    in_channel = row > 0
    fine_columns = np.r_[column[in_channel] - 0.5, LIP_COLUMN, sum(COLUMNS)]
    fine_rows = np.r_[row[in_channel], LIP_ROW, sum(ROWS)]
    # After a low step the flow follows the wall down through every row. After a tall one it does
    # not, and flat cells would make its shear layer shed vortices.
    if has_low_step(wall):
        fine_rows = np.r_[fine_rows, :LIP_ROW]
    kept = np.ix_(_kept(COLUMNS, fine_columns, columns), _kept(ROWS, fine_rows, rows))
    return Grid(points[kept].ravel(), cells[kept].ravel(), kept[1].size)


def _shoulders(wall: Points) -> Points:
    places = wall[1:-1]
    spans = np.diff(wall)
    angles = np.angle(spans[1:])
    convex = np.angle(spans[:-1] * spans[1:].conj()) > BEND * np.abs(spans[1:])
    in_flow = (places.real > EXPOSED.real) & (places.imag > EXPOSED.imag)
    if has_low_step(wall):
        in_flow |= places.real < DIFFUSER_END
    return places[convex & in_flow & (ANGLES[0] < angles) & (angles < ANGLES[1])]


def _kept(counts: tuple[int, ...], fine: Reals, merged: int) -> Index:
    """The lines that stay: each block's edges, and ever fewer away from the `fine` places."""
    lines = np.arange(sum(counts) + 1)
    distances = np.abs(lines[1:, None] - 0.5 - fine).min(axis=1)
    place = np.concatenate([[0], np.cumsum(1 / np.clip(GROWTH * distances, 1, merged))])
    kept = [np.zeros(1)]
    for start, end in pairwise(place[np.cumsum([0, *counts])]):
        kept.append(np.linspace(start, end, round(end - start) + 1)[1:])
    return np.unique(np.interp(np.concatenate(kept), place, lines).round().astype(np.intp))
