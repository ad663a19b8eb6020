"""Pull the staircase onto the wall, to the places where the published recipe puts it.

A good design's flow is close to separating, and its loss changes by several per cent with the
position of a few points at the lip. So this is a plane model of what snappyHexMesh does with the
benchmark's settings: round the staircase off, then approach the wall in ten growing steps, while
points at an apparent corner are drawn to the ribbon's feature edges.
"""

import numpy as np

from .grid import THICKNESS, Index, Mask, Points, cross, dot, unit
from .motion import Mover
from .staircase import Patch, Staircase
from .wall import AXIS, nearest_node, project

ROUNDING_STEPS = 3
SNAP_STEPS = 10
REACH = 2  # in lengths of a point's longest edge
CORNER = np.cos(np.radians(30))
OPPOSED = -0.999
FOLD = np.cos(np.radians(110))
BLEND_SWEEPS = 20


def snap(stairs: Staircase, wall: Points) -> Points:
    """The lattice's points after snapping."""
    if not (stairs.patch == Patch.RIBBON).any():
        return stairs.grid.points
    wall = wall.astype(np.complex64).astype(complex)  # as an STL file holds it
    rim = Rim(stairs, wall)
    mover = Mover(stairs, rim.index)
    for _ in range(ROUNDING_STEPS):
        mover.move(rim.rounding(mover.points), spread=False)
    mover.shift[:] = 0
    for step in range(1, SNAP_STEPS + 1):
        mover.move(rim.approach(mover.points, step / SNAP_STEPS), spread=True)
    return mover.points


class Rim:
    """The points of the ribbon patch. Arrays [2, n] hold the edge into each, and the one out."""

    def __init__(self, stairs: Staircase, wall: Points) -> None:
        grid = stairs.grid
        ribbon = stairs.patch == Patch.RIBBON
        index = np.union1d(stairs.start[ribbon], stairs.end[ribbon])
        index = index[np.argsort(dot(AXIS, grid.points[index]), kind="stable")]
        self.index = index
        edge = np.zeros((2, len(grid.points)), dtype=np.intp)
        edge[0, stairs.end] = np.arange(len(ribbon))
        edge[1, stairs.start] = np.arange(len(ribbon))
        edge = edge[:, index]
        self.on_ribbon: Mask = ribbon[edge]
        self.adjacent: Index = np.array([stairs.start[edge[0]], stairs.end[edge[1]]])
        rank = np.zeros(len(grid.points), dtype=np.intp)
        rank[index] = np.arange(len(index))
        self.beside: Index = np.where(self.on_ribbon, rank[self.adjacent], rank[index])

        self.lattice = (index + grid.across[:, None]) % len(grid.points)
        around = stairs.fluid[index - grid.corners[[2, 3, 0, 1], None]]
        self.inward: Mask = around & around[[1, 2, 3, 0]]

        lengths = np.abs(grid.points[self.adjacent] - grid.points[index]) * self.on_ribbon
        self.reach = REACH * lengths.max(axis=0).clip(min=THICKNESS)
        self.wall = wall
        # Where the ribbon's feature edges cross the mesh: its rungs, and the diagonals between.
        self.features = np.interp(np.arange(2 * len(wall) - 1) / 2, range(len(wall)), wall)

    def rounding(self, points: Points) -> Points:
        """A step towards the middles of each point's faces, mostly those on the ribbon."""
        here = points[self.index]
        weight = np.vstack([0.9 * self.on_ribbon, 0.1 * self.inward])
        to_middle = (points[np.vstack([self.adjacent, self.lattice])] - here) / 2
        step: Points = 0.9 * (weight * to_middle).sum(axis=0) / weight.sum(axis=0)
        return step

    def approach(self, points: Points, progress: float) -> Points:
        """The shift for one step: smooth at first, and exactly onto the wall at progress 1."""
        here = points[self.index]
        adjacent = points[self.adjacent]
        middle = (here + adjacent) / 2
        outward = unit(adjacent - here) * np.array([[1j], [-1j]])
        feet, normals = project(self.wall, np.concatenate([here, middle[1]]))
        count = len(here)
        shift = np.where(np.abs(feet[:count] - here) < self.reach, feet[:count] - here, 0)

        # Each face stands for a line: the wall's nearest tangent, or itself if off the ribbon.
        face = count + np.array([self.beside[0], np.arange(count)])
        anchor = np.where(self.on_ribbon, feet[face], middle)
        normal = np.where(self.on_ribbon, normals[face], outward)
        gap = np.abs(np.where(self.on_ribbon, anchor, here) - middle)
        cosine = dot(normal[0], normal[1])
        corner = (gap < self.reach).all(axis=0) & (cosine < CORNER) & (cosine >= OPPOSED)
        fold = self.on_ribbon.all(axis=0) & (dot(outward[0], outward[1]) < FOLD)
        # At a corner, a point makes for where its two lines meet (by Cramer's rule).
        height = dot(normal, anchor - here)[:, corner]
        first, second = normal[:, corner]
        meeting = 1j * (height[1] * first - height[0] * second) / cross(first, second)
        meeting = unit(meeting) * np.minimum(np.abs(meeting), self.reach[corner])

        seekers = np.concatenate([np.flatnonzero(corner), np.flatnonzero(fold)])
        guesses = np.concatenate([here[corner] + meeting, here[fold]])
        pinned, pull = self._pull(here, seekers, guesses)
        shift = np.where(pinned, (1 - progress) * shift + progress * pull, shift)
        if progress == 1:
            return shift
        across = unit((outward * self.on_ribbon).sum(axis=0))
        across *= dot(across, shift)
        # Blending is linear, so the smoothed shift and its smoothed tangential part go as one.
        return progress * (self._blend(shift - progress * across, pinned) + progress * across)

    def _pull(self, here: Points, seekers: Index, guesses: Points) -> tuple[Mask, Points]:
        """Give the feature nearest each guess to the closest seeker, or neighbour of one."""
        pinned = np.zeros(len(here), dtype=bool)
        pull = np.zeros_like(here)
        if not len(seekers):
            return pinned, pull
        targets = self.features[nearest_node(self.features, guesses, 16)]
        targets = targets[np.abs(targets - guesses) < self.reach[seekers]]
        candidates = np.union1d(seekers, self.beside[:, seekers])
        taker = candidates[np.abs(targets[:, None] - here[candidates]).argmin(axis=1)]
        offers = targets - here[taker]
        order = np.argsort(np.abs(offers), kind="stable")
        takers, shortest = np.unique(taker[order], return_index=True)
        pinned[takers] = True
        pull[takers] = offers[order[shortest]]

        # Two pinned points must not squeeze the face between them to nothing.
        after = self.beside[1]
        length = here[after] - here
        squeezed = (
            pinned & pinned[after] & (np.abs(length + pull[after] - pull) < 0.1 * np.abs(length))
        )
        further = np.where(np.abs(pull) > np.abs(pull[after]), np.arange(len(here)), after)
        pull[further[squeezed]] *= 0.75
        return pinned, pull

    def _blend(self, shift: Points, pinned: Mask) -> Points:
        """Average along the rim. A point's twin on the other plane counts as a neighbour."""
        share = ~pinned / (2 * (1 + self.on_ribbon.sum(axis=0)))
        before, after = self.beside
        for _ in range(BLEND_SWEEPS):
            shift = shift + share * (shift[before] + shift[after] - 2 * shift)
        return shift
