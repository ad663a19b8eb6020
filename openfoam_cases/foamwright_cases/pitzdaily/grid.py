"""The benchmark's base grid, as one flat lattice of points.

Positions in the plane are complex numbers x + iy, in metres. Point `k` stands in column
`k // stride` and row `k % stride`. Cell `k` has point `k` at its lower left, so one index serves
both, and a neighbour is a fixed offset away. The last row and column hold no cells, which makes
an offset that wraps round land on no cell.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.complex128]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]
Reals = NDArray[np.float64]

THICKNESS = 0.001
STATIONS_MM = (-20.6, 0.0, 206.0, 290.0)
LEVELS_MM = (
    (-25.4, -5.0, 0.0, 3.0, 12.7, 25.4),
    (-25.4, -5.0, 0.0, 3.0, 12.7, 25.4),
    (-25.4, -8.5, 0.0, 6.5, 17.0, 25.4),
    (-16.6, -6.3, 0.0, 4.5, 11.0, 16.6),
)
COLUMN_GRADINGS = (0.5, 4.0, 2.5)
ROW_GRADINGS = 2 * ((1.0, 0.5, 1.8, 4.0, 0.25),) + 2 * ((1.0, 1.0, 1.0, 1.0, 0.25),)
COLUMNS = (18, 180, 25)
ROWS = (18, 9, 7, 10, 13)


@dataclass(frozen=True)
class Grid:
    points: Points
    cells: Mask  # which indices are cells of the channel
    stride: int

    @property
    def corners(self) -> Index:
        """Offsets from a cell to its points, anticlockwise. Side s runs from corner s to s + 1."""
        return np.array([0, self.stride, self.stride + 1, 1])

    @property
    def across(self) -> Index:
        """Offsets from a cell to its neighbours below, downstream, above and upstream."""
        return np.array([-1, self.stride, 1, -self.stride])

    def points_of(self, cells: Mask) -> Mask:
        """The points that these cells use."""
        rows = cells | np.roll(cells, 1)
        return rows | np.roll(rows, self.stride)

    def cells_at(self, points: Mask) -> Mask:
        """The lattice cells that use one of these points."""
        rows = points | np.roll(points, -1)
        return rows | np.roll(rows, -self.stride)


@cache
def base_grid() -> Grid:
    """What blockMesh makes."""
    block = _graded(COLUMNS, COLUMN_GRADINGS)

    def along(stations: ArrayLike) -> Reals:
        return np.column_stack([np.interp(block, range(4), row) for row in np.transpose(stations)])

    def heights(marks: Reals, levels: ArrayLike) -> Reals:
        pairs = zip(marks, np.asarray(levels), strict=True)
        return np.array([np.interp(mark, range(6), level) for mark, level in pairs])

    # Where a block's two ends are graded differently, blockMesh mixes two interpolations.
    marks = np.array([_graded(ROWS, gradings) for gradings in ROW_GRADINGS])
    y = (2 * along(heights(marks, LEVELS_MM)) + heights(along(marks), along(LEVELS_MM))) / 3
    points = np.asarray(np.interp(block, range(4), STATIONS_MM)[:, None] + 1j * y, complex)
    cells = np.zeros(points.shape, dtype=bool)
    cells[:-1, :-1] = True
    cells[: COLUMNS[0], : ROWS[0] + ROWS[1]] = False
    return Grid(points.ravel() / 1000, cells.ravel(), points.shape[1])


def _graded(counts: tuple[int, ...], ratios: tuple[float, ...]) -> Reals:
    """Grid lines in units of blocks. Cells grow geometrically, the last `ratio` times the first."""
    marks = [np.zeros(1)]
    for block, (count, ratio) in enumerate(zip(counts, ratios, strict=True)):
        reach = np.geomspace(1, ratio, count).cumsum()
        marks.append(block + reach / reach[-1])
    return np.concatenate(marks)


def dot(a: Points, b: Points) -> Reals:
    return (a.conj() * b).real


def cross(a: Points, b: Points) -> Reals:
    return (a.conj() * b).imag


def unit(a: Points) -> Points:
    return a / (np.abs(a) + 1e-300)


def centroids(corners: Points) -> tuple[Points, Reals]:
    """Centres and areas of quadrilaterals [4, n]; a triangle repeats a corner."""
    a, b, c, d = corners
    first, second = cross(b - a, c - a), cross(c - a, d - a)
    both = first + second
    return (a + c + (first * b + second * d) / (both + 1e-300)) / 3, both / 2
