"""Free-form deformation on a B-spline lattice.

After Sederberg and Parry, "Free-form deformation of solid geometric models" (1986), with B-splines
for their Bernstein polynomials. A point at (x, y, z) moves by

    Σ_ijk  X_i(x) Y_j(y) Z_k(z) δ_ijk,

where δ_ijk is the movement of a control point. The control points fill the box's core. Across the
margin round it every basis function falls smoothly to 0, so that nothing outside the box moves.
"""

import itertools
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.shapes.spec import AXES, Control, ShapeSpec

_CHUNK = 16_384  # points at a time, which bounds the memory
_OVERSHOOT = 0.1  # how far a spline is followed into the margin, in knot spans


def smoothstep(share: Reals) -> Reals:
    """From 0 at 0 to 1 at 1, level at both ends and beyond them."""
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)


class Lattice:
    """Along the `flat` axis of a 2-D case, the box has no ends."""

    def __init__(self, spec: ShapeSpec, flat: int | None = None) -> None:
        self._spec = spec
        self._flat = flat
        self.box = np.array(spec.box)
        self._margins = np.array(spec.margins)
        self.core = self.box + np.array([self._margins, -self._margins])
        self._splines = [_clamped_basis(count, spec.degree) for count in spec.points]

    @property
    def spacing(self) -> float:
        """The distance between control points, along the axis on which that is greatest."""
        gaps = np.ptp(self.core, axis=0) / np.maximum(np.array(self._spec.points) - 1, 1)
        return float(max(gap for axis, gap in enumerate(gaps) if axis != self._flat))

    @property
    def control_points(self) -> Reals:
        """(nx, ny, nz, 3): their places at rest, which are the splines' Greville abscissae."""
        places = []
        for spline, low, high in zip(self._splines, *self.core, strict=True):
            shares = np.array([0.5])
            if spline.k:
                shares = np.convolve(spline.t[1:-1], np.ones(spline.k) / spline.k, "valid")
            places.append(low + (high - low) * shares)
        return np.stack(np.meshgrid(*places, indexing="ij"), axis=-1)

    def movements(self, moved: Mapping[Control, float]) -> Reals:
        """δ, as (nx, ny, nz, 3), with the mirror images that `symmetry` asks for."""
        movements = np.zeros((*self._spec.points, 3))
        mirrors = [AXES.index(axis) for axis in self._spec.symmetry]
        for control, distance in moved.items():
            for reflected in itertools.product([False, True], repeat=len(mirrors)):
                point = list(control.point)
                sign = 1
                for axis in itertools.compress(mirrors, reflected):
                    point[axis] = self._spec.points[axis] - 1 - point[axis]
                    sign *= -1 if axis == control.axis else 1
                movements[(*point, control.axis)] = sign * distance
        return movements

    def holds(self, points: Reals, reach: float = 0.0) -> NDArray[np.bool_]:
        """Which of (n, 3) points are inside the box, or within `reach` of it along each axis."""
        inside = np.ones(len(points), bool)
        for axis, (low, high) in enumerate(self.box.T):
            if axis != self._flat:
                inside &= (points[:, axis] > low - reach) & (points[:, axis] < high + reach)
        return inside

    def displacement(self, points: Reals, movements: Reals) -> Reals:
        """(n, 3), for (n, 3) points."""
        result = np.empty_like(points)
        for start in range(0, len(points), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            x, y, z = (self._basis(axis, points[chunk, axis]) for axis in range(3))
            summed = (x @ movements.reshape(len(movements), -1)).reshape(len(x), y.shape[1], -1)
            summed = np.einsum("pj,pjk->pk", y, summed).reshape(len(x), -1, 3)
            result[chunk] = np.einsum("pk,pkd->pd", z, summed)
        return result

    def _basis(self, axis: int, coordinates: Reals) -> Reals:
        """(n, control points along the axis)."""
        if axis == self._flat:
            return np.ones((len(coordinates), 1))
        spline = self._splines[axis]
        low, high = self.core[:, axis]
        share = (coordinates - low) / (high - low)
        nearest = share.clip(0, 1)
        # To stop at the core's face would crease a wall that passes through it.
        overshoot = _OVERSHOOT / (len(spline.c) - spline.k)
        levelled = nearest + overshoot * np.tanh((share - nearest) / overshoot)
        depth = np.minimum(coordinates - self.box[0, axis], self.box[1, axis] - coordinates)
        return np.asarray(spline(levelled) * smoothstep(depth / self._margins[axis])[:, None])


def _clamped_basis(count: int, degree: int) -> BSpline:
    """All `count` basis functions on [0, 1], with evenly spaced knots."""
    degree = min(degree, count - 1)
    knots = np.pad(np.linspace(0, 1, count - degree + 1), degree, mode="edge")
    return BSpline(knots, np.eye(count), degree)
