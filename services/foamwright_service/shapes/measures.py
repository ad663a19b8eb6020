"""A shape's volume, area and thickness, which need no solver."""

import functools

import numpy as np

from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.shapes.boundary import flattened
from foamwright_service.shapes.enclosure import Enclosure, area_vectors

_LINES = {1: 81, 2: 21}  # along each axis of the grid of lines, by how many axes it has
_ENDS = 0.1  # the share of a shape's length, at each end, in which no thickness is measured
_SQUARELY = 0.5  # the least cosine between a line and the normal where it crosses the surface


def most_faced(areas: Reals) -> int:
    """The axis that these faces face most. Of equals it is the last, whatever the rounding."""
    facing = abs(areas).sum(axis=0)
    return int(np.flatnonzero(facing >= 0.99 * facing.max())[-1])


class Gauge:
    """Thickness is measured between pairs of points that face each other along `axis` on the
    undeformed surface, and that move with it. `region` is the (2, 3) box in which they lie.

    Each measure takes the moved `corners` of the enclosure's triangles.
    """

    def __init__(self, enclosure: Enclosure, region: Reals, axis: int | None = None) -> None:
        self._enclosure = enclosure
        self._region = region
        self._corners = enclosure.corners(enclosure.boundary.points)
        areas = area_vectors(self._corners[: enclosure.own_count])
        self.axis = most_faced(flattened(areas, enclosure.boundary.flat)) if axis is None else axis

    def volume(self, corners: Reals) -> float:
        return self._enclosure.volume(corners)

    def area(self, corners: Reals) -> float:
        boundary = self._enclosure.boundary
        if boundary.flat is None or boundary.wedge:
            own = corners[: self._enclosure.own_count]
            return float(np.linalg.norm(area_vectors(own), axis=1).sum())
        return self.volume(corners) / float(np.ptp(self._corners[:, :, boundary.flat]))

    def min_thickness(self, corners: Reals) -> float:
        return float(self.thicknesses(corners).min())

    def max_thickness(self, corners: Reals) -> float:
        return float(self.thicknesses(corners).max())

    def thicknesses(self, corners: Reals) -> Reals:
        """Negative where one side has passed through the other. A sheet has the one value 0."""
        triangles, weights = self._pairs
        if not len(triangles):
            return np.zeros(1)
        ends = np.einsum("pec,pec->pe", weights, corners[triangles, :, self.axis])
        return np.asarray(ends[:, 1] - ends[:, 0])

    @functools.cached_property
    def _pairs(self) -> tuple[Index, Reals]:
        """Where each line enters and leaves: (pairs, 2) triangles, and (pairs, 2, 3) weights of
        their corners."""
        across = [axis for axis in range(3) if axis != self.axis]
        line, triangle, weights = _crossings(self._corners[:, :, across], self._stations(across))
        heights = (weights * self._corners[triangle, :, self.axis]).sum(axis=1)
        areas = area_vectors(self._corners[triangle])
        cosines = areas[:, self.axis] / np.linalg.norm(areas, axis=1)
        # On a wall of no thickness, a line leaves before it enters again.
        heights -= 1e-7 * self._enclosure.boundary.size * np.sign(cosines)
        order = np.lexsort([heights, line])
        pairs = np.column_stack([order[:-1], order[1:]])
        entering, leaving = pairs.T
        is_inside = line[entering] == line[leaving]
        is_inside &= (cosines[entering] < 0) & (cosines[leaving] > 0)
        pairs = pairs[is_inside & (triangle[pairs] < self._enclosure.own_count).any(axis=1)]
        # Where there is a choice, a line neither runs out of a duct nor grazes a wall.
        is_walled = ~self._enclosure.is_open[triangle[pairs]].any(axis=1)
        pairs = pairs[is_walled] if is_walled.any() else pairs
        is_square = (abs(cosines[pairs]) > _SQUARELY).all(axis=1)
        pairs = pairs[is_square] if is_square.any() else pairs
        return triangle[pairs], weights[pairs]

    def _stations(self, across: list[int]) -> list[Reals]:
        """The lines' coordinates along each of the two other axes."""
        flat = self._enclosure.boundary.flat
        own = self._corners[: self._enclosure.own_count].reshape(-1, 3)
        stations = []
        for axis in across:
            low, high = own[:, axis].min(), own[:, axis].max()
            if axis == flat:
                stations.append(np.array([(low + high) / 2]))
                continue
            ends = _ENDS * (high - low)
            first, last = np.clip([low + ends, high - ends], *self._region[:, axis])
            # Off the round numbers, on which a line would run between two triangles.
            shift = 1e-7 * (axis + np.pi) * (high - low)
            stations.append(np.linspace(first, last, _LINES[1 if flat in across else 2]) + shift)
        return stations


def _crossings(shadows: Reals, stations: list[Reals]) -> tuple[Index, Index, Reals]:
    """Where a grid of points lies in (n, 3, 2) triangles: each hit's point, its triangle, and its
    barycentric coordinates."""
    first = [np.searchsorted(each, shadows[:, :, n].min(axis=1)) for n, each in enumerate(stations)]
    beyond = [
        np.searchsorted(each, shadows[:, :, n].max(axis=1)) for n, each in enumerate(stations)
    ]
    rows, columns = beyond[0] - first[0], beyond[1] - first[1]
    counts = rows * columns
    triangle = np.repeat(np.arange(len(shadows)), counts)
    nth = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    row = first[0][triangle] + nth // columns[triangle]
    column = first[1][triangle] + nth % columns[triangle]

    spokes = shadows[triangle] - np.column_stack([stations[0][row], stations[1][column]])[:, None]
    following, last = np.roll(spokes, -1, axis=1), np.roll(spokes, -2, axis=1)
    opposite = following[..., 0] * last[..., 1] - following[..., 1] * last[..., 0]
    is_hit = (opposite > 0).all(axis=1) | (opposite < 0).all(axis=1)
    weights = opposite[is_hit] / opposite[is_hit].sum(axis=1, keepdims=True)
    return (row * len(stations[1]) + column)[is_hit], triangle[is_hit], weights
