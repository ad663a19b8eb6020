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

from foamwright_service.casekit import foamfile

Points = NDArray[np.complex128]
Index = NDArray[np.intp]
Mask = NDArray[np.bool_]
Reals = foamfile.Reals

TINY = 1e-300  # added to a divisor that may be 0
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
    columns = _graded(COLUMNS, COLUMN_GRADINGS)
    rows = np.array([_graded(ROWS, gradings) for gradings in ROW_GRADINGS])  # at each station

    def between_stations(at_stations: ArrayLike) -> Reals:
        """From [station, k] to [column, k]."""
        lines = np.transpose(at_stations)
        return np.column_stack([np.interp(columns, range(4), line) for line in lines])

    def heights(rows: Reals, levels: ArrayLike) -> Reals:
        pairs = zip(rows, np.asarray(levels), strict=True)
        return np.array([np.interp(row, range(6), level) for row, level in pairs])

    # Where a block's two ends are graded differently, blockMesh mixes two interpolations.
    of_heights = between_stations(heights(rows, LEVELS_MM))
    of_gradings = heights(between_stations(rows), between_stations(LEVELS_MM))
    y = (2 * of_heights + of_gradings) / 3
    x = np.interp(columns, range(4), STATIONS_MM)
    points = np.asarray(x[:, None] + 1j * y, complex)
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
    return a / (np.abs(a) + TINY)


def in_space(plane: Points, z: float = 0.0) -> Reals:
    """As (n, 3) vectors."""
    return np.column_stack([plane.real, plane.imag, np.full(len(plane), z)])


def centroids(corners: Points) -> tuple[Points, Reals]:
    """Centres and areas of quadrilaterals [4, n]; a triangle repeats a corner."""
    a, b, c, d = corners
    # Twice the areas of the triangles abc and acd, which weight their centroids.
    first = cross(b - a, c - a)
    second = cross(c - a, d - a)
    both = first + second
    return (a + c + (first * b + second * d) / (both + TINY)) / 3, both / 2
