"""Turn the snapped lattice into a plane mesh of quadrilaterals and triangles."""

from dataclasses import dataclass

import numpy as np

from .grid import Grid, Index, Points, Reals, centroids, dot, unit
from .snap import CORNER, snap
from .staircase import Patch, Staircase, cut

PATCH_NAMES = ("inlet", "outlet", "upperWall", "lowerWall")


@dataclass(frozen=True)
class Mesh:
    """Faces are in OpenFOAM's order: the internal ones by owner, then each patch's."""

    points: Points
    corners: Index  # [4, cells], anticlockwise; a triangle repeats a corner
    ends: Index  # [2, faces], with the owner on the left
    owner: Index
    neighbour: Index
    patches: dict[str, slice]
    centres: Points
    areas: Reals
    lattice_cells: Index

    def ends_of(self, patch: str) -> Points:
        """Where a patch's faces begin and end, as [2, faces]."""
        return self.points[self.ends[:, self.patches[patch]]]

    def average(self, patch: str, values: Reals) -> float:
        start, end = self.ends_of(patch)
        lengths = np.abs(end - start)
        return float((lengths * values).sum() / lengths.sum())


def generate(grid: Grid, wall: Points) -> Mesh:
    """Cut a wall into a grid."""
    stairs = cut(grid, wall)
    return assemble(stairs, snap(stairs, wall))


def assemble(stairs: Staircase, points: Points) -> Mesh:
    grid = stairs.grid
    cells = np.flatnonzero(stairs.fluid)
    # Number the cells by diagonals. Gauss-Seidel still sweeps downstream, but consecutive cells
    # do not wait for each other's results, so the processor can overlap them.
    cells = cells[np.argsort(cells // grid.stride + cells % grid.stride, kind="stable")]
    rank = np.zeros(len(points), dtype=np.intp)
    rank[cells] = np.arange(len(cells))
    corners = cells + grid.corners[:, None]

    sides = np.array([2, 1])  # above, then downstream: the order of the neighbours' numbers
    owner, which = np.nonzero(stairs.fluid[cells[:, None] + grid.across[sides]])
    neighbour = rank[cells[owner] + grid.across[sides[which]]]
    inner_ends = corners[[sides[which], sides[which] + 1], owner]

    first, second = _straightened(stairs, points)
    end = stairs.end.copy()
    # The first face of each pair takes over the second, and their cell becomes a triangle.
    end[first] = stairs.end[second]
    corners[stairs.side[second], rank[stairs.cell[second]]] = stairs.end[second]
    patch = np.minimum(stairs.patch, Patch.FLOOR)
    outer = np.delete(np.arange(len(patch)), second)
    outer = outer[np.lexsort((stairs.start[outer], patch[outer]))]
    bounds = len(owner) + np.searchsorted(patch[outer], range(len(PATCH_NAMES) + 1))

    used = np.zeros(len(points), dtype=bool)
    used[corners] = True
    number = np.cumsum(used) - 1
    centres, areas = centroids(points[corners])
    return Mesh(
        points=points[used],
        corners=number[corners],
        ends=number[np.hstack([inner_ends, [stairs.start[outer], end[outer]]])],
        owner=np.concatenate([owner, rank[stairs.cell[outer]]]),
        neighbour=neighbour,
        patches={name: slice(*bounds[i : i + 2].tolist()) for i, name in enumerate(PATCH_NAMES)},
        centres=centres,
        areas=areas,
        lattice_cells=cells,
    )


def _straightened(stairs: Staircase, points: Points) -> tuple[Index, Index]:
    """Pairs of one cell's ribbon faces that snapping has brought into line. Each becomes one."""
    ribbon = np.flatnonzero(stairs.patch == Patch.RIBBON)
    key = 4 * stairs.cell[ribbon] + stairs.side[ribbon]
    following = 4 * stairs.cell[ribbon] + (stairs.side[ribbon] + 1) % 4
    _, first, second = np.intersect1d(following, key, assume_unique=True, return_indices=True)
    first = ribbon[first]
    second = ribbon[second]
    direction = unit(points[stairs.end] - points[stairs.start])
    in_line = (dot(direction[first], direction[second]) > CORNER) & ~np.isin(first, second)
    return first[in_line], second[in_line]
