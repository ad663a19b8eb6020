"""Move the mesh after the ribbon's points: spread their shift inwards, and keep the cells sound."""

import numpy as np
from numpy.typing import NDArray

from .grid import THICKNESS, Index, Mask, Points, dot, unit
from .quality import Inspector
from .staircase import Patch, Staircase
from .wall import nearest_node

SPREAD_SWEEPS = 30
RELAXATIONS = 5
ERROR_REDUCTION = 0.75
SCALE_SWEEPS = 4
WATCHED_LAYERS = 4  # Cells further than this from the ribbon move too gently to break a limit.

Singles = NDArray[np.float32]


class Mover:
    """The mesh's points, of which `driven` are on the ribbon, in order along it."""

    def __init__(self, stairs: Staircase, driven: Index) -> None:
        self.stairs = stairs
        self.driven = driven
        grid = stairs.grid
        fluid = stairs.fluid
        self.points = grid.points.copy()
        self.shift = np.zeros_like(self.points)
        self.is_driven = np.zeros_like(fluid)
        self.is_driven[driven] = True
        # Whether an edge leaves each point upwards, and downstream.
        self.edges = np.array([fluid | np.roll(fluid, grid.stride), fluid | np.roll(fluid, 1)])
        self.inspector = Inspector(grid, self._around(self.is_driven, WATCHED_LAYERS))
        self.nearest: Index | None = None

        # The channel's own boundary: its edges are rails, along which their points may slide.
        fixed = stairs.patch != Patch.RIBBON
        self.rails = np.array([stairs.start[fixed], stairs.end[fixed]])
        self.sliders, first, slot = np.unique(self.rails, return_index=True, return_inverse=True)
        self.slot = slot.ravel()  # which slider each end of a rail is
        # A point that two of the channel's patches share cannot slide along both.
        patch = np.tile(stairs.patch[fixed], 2)
        self.can_slide = np.bincount(self.slot, patch) == np.bincount(self.slot) * patch[first]

    def move(self, wanted: Points, *, spread: bool) -> None:
        """Shift the driven points by as much of `wanted` as the quality limits allow."""
        tangent = self._tangents()
        self.shift[self.driven] = wanted
        self.shift[self.sliders] = tangent * dot(tangent, self.shift[self.sliders])
        if spread:
            self._spread(tangent)
        else:
            self.shift[~self.is_driven] = 0
        origin = self.points
        scale = np.ones(len(self.points))
        for attempt in range(2 * RELAXATIONS):
            self.points = origin + scale * self.shift
            give_up = attempt >= RELAXATIONS
            offenders = self.inspector.offenders(self.points, whole_cells=give_up)
            if not len(offenders):
                return
            scale[offenders] *= 0 if give_up else ERROR_REDUCTION
            self._smooth_scale(scale, offenders, origin)

    def _tangents(self) -> Points:
        """The direction in which each point of the channel's own boundary may slide."""
        start, end = self.points[self.rails]
        total = np.zeros(len(self.sliders), dtype=complex)
        np.add.at(total, self.slot, np.tile(unit(end - start), 2))
        return unit(total * self.can_slide)

    def _around(self, points: Mask, layers: int) -> Mask:
        """The fluid cells within so many layers of these points."""
        grid = self.stairs.grid
        for _ in range(layers):
            cells = grid.cells_at(points) & self.stairs.fluid
            points = grid.points_of(cells)
        return cells

    def _spread(self, tangent: Points) -> None:
        """Diffuse the shift, with edges weighted by their closeness to the ribbon.

        Each sweep is a step of Jacobi's method, relaxed by a half: s ← s + ½ Σ w (s' − s) / W. The
        sum is over a point's neighbours s', w is one over an edge's distance from the ribbon, and
        W is Σ w with the weight of the edge to the point's twin on the other plane.

        The last move's shift is the first guess, as in snappyHexMesh. This is the mesher's inner
        loop, so it works in single precision on x and y interleaved.
        """
        stride = self.stairs.grid.stride
        if self.nearest is None:
            self.nearest = self.driven[nearest_node(self.points[self.driven], self.points)]
        points = self.points.astype(np.complex64)
        source = points[self.nearest]
        own = 1 / np.sqrt(np.abs(points - source) ** 2 + (THICKNESS / 2) ** 2)
        total = own.copy()
        links = []
        for offset, exists in zip((1, stride), self.edges, strict=True):
            middle = (points[:-offset] + points[offset:]) / 2
            gap = np.minimum(np.abs(middle - source[:-offset]), np.abs(middle - source[offset:]))
            weight = exists[:-offset] / (gap + 1e-15)
            total[:-offset] += weight
            total[offset:] += weight
            links.append((offset, weight))
        share = ~self.is_driven / (2 * total)
        keep = np.repeat(1 - share * (total - own), 2)

        shift = self.shift.astype(np.complex64)
        next_shift = np.empty(len(points), np.complex64)
        old = shift.view(np.float32)
        new = next_shift.view(np.float32)
        terms: list[tuple[Singles, Singles, Singles]] = []
        for offset, weight in links:
            low = slice(None, -2 * offset)
            high = slice(2 * offset, None)
            terms.append((new[low], np.repeat(weight * share[:-offset], 2), old[high]))
            terms.append((new[high], np.repeat(weight * share[offset:], 2), old[low]))
        for _ in range(SPREAD_SWEEPS):
            np.multiply(keep, old, out=new)
            for target, factor, neighbour in terms:
                target += factor * neighbour
            next_shift[self.sliders] = tangent * dot(tangent, next_shift[self.sliders])
            old[:] = new
        wanted = self.shift[self.driven]
        self.shift[:] = shift
        self.shift[self.driven] = wanted

    def _smooth_scale(self, scale: NDArray[np.float64], offenders: Index, origin: Points) -> None:
        """Let the points near the offenders hold back too, so that the shift stays smooth."""
        grid = self.stairs.grid
        marked = np.zeros_like(self.is_driven)
        marked[offenders] = True
        near = np.flatnonzero(grid.points_of(self._around(marked, SCALE_SWEEPS - 1)))
        others = (near + grid.across[:, None]) % len(scale)
        up, downstream = self.edges
        exists = np.array([up[others[0]], downstream[near], up[near], downstream[others[3]]])
        weight = exists / (np.abs(origin[others] - origin[near]) + 1e-15)
        weight /= 2 * (weight.sum(axis=0) + 1 / THICKNESS)
        driven = self.is_driven[near]
        for _ in range(SCALE_SWEEPS):
            for group in (driven, ~driven):
                change = (weight * (scale[others] - scale[near])).sum(axis=0)
                scale[near] += group * np.minimum(change, 0)
