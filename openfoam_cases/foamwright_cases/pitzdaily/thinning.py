"""The coarse grid: the base grid, with lines left out except where the flow may leave the wall.

Where a flow separates from a smooth wall depends on the size of the cells there, and the loss
depends on that place. An evenly coarsened grid gets some designs' ζ wrong by 30% and more.
"""

from itertools import pairwise

import numpy as np

from .grid import COLUMNS, ROWS, Grid, Index, Points, Reals, base_grid
from .wall import has_low_step

# A shoulder is convex by more than BEND (1/m), and slopes between these angles (rad).
BEND, ANGLES = 4, (-0.8, 0.2)
LAST_SHOULDER = 0.2  # Beyond it the channel narrows, and the flow stays attached.
SHADOW = 0.04 - 0.008j  # A tall step's eddy covers the wall upstream of this, or below it.
GROWTH = 0.3  # by how many cells a merged one widens, for each cell of distance


def thinned(wall: Points, merged: int) -> Grid:
    """Merges up to so many cells in each direction, but none at the lip or at a shoulder."""
    grid = base_grid()
    points, cells = grid.points.reshape(-1, grid.stride), grid.cells.reshape(-1, grid.stride)
    places = _shoulders(wall)
    column = np.searchsorted(points[:, 0].real, places.real)
    row = (points[column].imag < places.imag[:, None]).sum(axis=1)
    in_channel = row > 0
    kept = np.ix_(
        _kept(COLUMNS, np.append(column[in_channel] - 0.5, COLUMNS[0]), merged),
        _kept(ROWS, np.append(row[in_channel], ROWS[0] + ROWS[1]), merged),
    )
    return Grid(points[kept].ravel(), cells[kept].ravel(), kept[1].size)


def _shoulders(wall: Points) -> Points:
    places, spans = wall[1:-1], np.diff(wall)
    angles = np.angle(spans[1:])
    found = np.angle(spans[:-1] * spans[1:].conj()) > BEND * np.abs(spans[1:])
    found &= (ANGLES[0] < angles) & (angles < ANGLES[1]) & (places.real < LAST_SHOULDER)
    if not has_low_step(wall):
        found &= (places.real > SHADOW.real) & (places.imag > SHADOW.imag)
    return places[found]


def _kept(counts: tuple[int, ...], fine: Reals, merged: int) -> Index:
    """The lines that stay: each block's edges, and ever fewer away from the `fine` places."""
    lines = np.arange(sum(counts) + 1)
    distances = np.abs(lines[1:, None] - 0.5 - fine).min(axis=1)
    place = np.concatenate([[0], np.cumsum(1 / np.clip(GROWTH * distances, 1, merged))])
    kept = [np.zeros(1)]
    for start, end in pairwise(place[np.cumsum([0, *counts])]):
        kept.append(np.linspace(start, end, round(end - start) + 1)[1:])
    return np.unique(np.interp(np.concatenate(kept), place, lines).round().astype(np.intp))
