"""Keeps patches valid, by fading the lattice's displacement out towards them.

A fixed patch does not move. A symmetry plane, and the axis of a wedge, only slide along themselves.
A cyclic pair is fixed, unless the lattice moves both of its sides alike.
"""

import itertools

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.shapes.boundary import SYMMETRY_TYPES, Boundary, flattened
from foamwright_service.shapes.lattice import Lattice, smoothstep
from foamwright_service.shapes.spec import AXES, ShapeSpec

_PARALLEL = 1e-3  # radians, within which faces count as one plane
_STEPS = 24  # of the grid of distances, within the reach of an anchor
_MOST_NODES = 600_000
_STILL = 1.2  # steps from an anchor, within which nothing moves: what blurring adds there


class Anchor:
    """Points that cannot move along `axes`, nor can anything move freely within `reach` of them.

    Distances are taken from a grid, since a search for each point of a large mesh takes ten times
    as long as all the rest. The grid is centred on `middle`, so that symmetry is kept.
    """

    def __init__(
        self, points: Reals, axes: list[int], reach: float, middle: Reals, flat: int | None
    ) -> None:
        self.axes = axes
        self._in_plane = [axis for axis in range(3) if axis != flat]
        points = points[:, self._in_plane]
        middle = middle[self._in_plane]
        volume = np.prod(np.ptp(points, axis=0) + 2 * reach)
        self._step = max(reach / _STEPS, (volume / _MOST_NODES) ** (1 / len(middle)))
        self._reach = max(reach / self._step - _STILL, 3)  # in steps
        border = np.ceil(self._reach + _STILL) + 1
        first = np.floor((points.min(axis=0) - middle) / self._step) - border
        self._origin = middle + (first - 0.5) * self._step

        # Every node round an anchor's point is at distance 0, and so is the point itself.
        cells = self._in_steps(points).astype(int)
        is_off = np.ones(cells.max(axis=1) + int(border) + 2, bool)
        for corner in itertools.product([0, 1], repeat=len(cells)):
            is_off[tuple(cells + np.array(corner)[:, None])] = False
        blurred = ndimage.gaussian_filter(ndimage.distance_transform_edt(is_off), 1, mode="nearest")
        self._distances = is_off * (blurred - _STILL).clip(0)

    def freedom(self, points: Reals) -> Reals:
        """From 0 on the anchor to 1 at `reach` from it."""
        places = self._in_steps(points[:, self._in_plane])
        distances = ndimage.map_coordinates(self._distances, places, order=1, mode="nearest")
        return smoothstep(distances / self._reach)

    def _in_steps(self, points: Reals) -> Reals:
        return np.asarray((points - self._origin).T / self._step)


def anchors(spec: ShapeSpec, boundary: Boundary, own: list[str], lattice: Lattice) -> list[Anchor]:
    """For a lattice that shapes the patches `own`."""
    directions = sorted(AXES.index(axis) for axis in spec.move)
    others = boundary.other_than(own)
    mirrors = [name for name in others if boundary.patches[name].type in SYMMETRY_TYPES]
    cyclics = [name for name in others if boundary.patches[name].type.startswith("cyclic")]
    if spec.fixed is None:
        fixed = [name for name in others if name not in mirrors + cyclics]
    else:
        fixed = [name for name in boundary.named(spec.fixed) if name in boundary.other_than([])]
    fixed += [name for name in cyclics if not _moves_with_its_twin(spec, boundary, name, lattice)]

    held = {tuple(directions): [boundary.points_of(fixed)]}
    for name in mirrors:
        areas = boundary.areas_of([name])
        faced = (abs(areas) > _PARALLEL * np.linalg.norm(areas, axis=1, keepdims=True)).any(axis=0)
        axes = tuple(axis for axis in directions if faced[axis])
        held.setdefault(axes, []).append(boundary.points_of([name]))
    if boundary.wedge:
        radial, on_axis = boundary.wedge
        is_on_axis = abs(boundary.points[:, radial] - on_axis[radial]) < 1e-6 * boundary.size
        axes = tuple(axis for axis in directions if axis == radial)
        held.setdefault(axes, []).append(boundary.points[is_on_axis])

    reach = spec.fade or usual_fade(boundary, own, lattice.spacing)
    found = []
    for axes, groups in held.items():
        points = np.concatenate(groups)
        points = points[lattice.holds(points, reach)]
        if axes and len(points):
            found.append(Anchor(points, list(axes), reach, lattice.box.mean(axis=0), boundary.flat))
    return found


def usual_fade(boundary: Boundary, own: list[str], spacing: float) -> float:
    """The control points' spacing, unless most of the wall is nearer than that to another patch."""
    sliding = boundary.of_type(*SYMMETRY_TYPES)
    others = boundary.other_than([*own, *sliding]) or sliding
    fade = spacing
    if others:
        sample = boundary.face_geometry[0][boundary.face_numbers(own)]
        sample = flattened(sample[:: 1 + len(sample) // 2000], boundary.flat)
        tree = KDTree(flattened(boundary.points_of(others), boundary.flat))
        fade = min(fade, np.quantile(tree.query(sample)[0], 0.7))
    return float(f"{fade:.2g}")


def _moves_with_its_twin(spec: ShapeSpec, boundary: Boundary, name: str, lattice: Lattice) -> bool:
    """So it does if the twin lies straight along an axis on which the lattice does not vary."""
    twin = boundary.patches[name].entry("neighbourPatch") or ""
    if twin not in boundary.patches:
        return False
    sides = [boundary.points_of([each]) for each in (name, twin)]
    near, far = (np.array([side.min(axis=0), side.max(axis=0)]) for side in sides)
    tolerance = 1e-6 * boundary.size
    apart = np.flatnonzero((abs(far - near) > tolerance).any(axis=0))
    if len(apart) != 1:
        return False
    axis = apart[0]
    low, high = lattice.core[:, axis] + [-tolerance, tolerance]
    ends = np.concatenate([near[:, axis], far[:, axis]])
    is_plane = np.ptp(near[:, axis]) < tolerance and np.ptp(far[:, axis]) < tolerance
    return bool(is_plane and spec.points[axis] == 1 and low <= ends.min() and ends.max() <= high)
