"""Keeps patches valid, by fading the lattice's displacement out towards them.

A fixed patch does not move. A symmetry plane, and the axis of a wedge, only slide along themselves.
A cyclic pair is fixed, unless the lattice moves both of its sides alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.shapes.boundary import SYMMETRY_TYPES, Boundary
from foamwright_service.shapes.lattice import Lattice, smoothstep
from foamwright_service.shapes.spec import AXES, ShapeSpec

_PARALLEL = 1e-3  # radians, within which faces count as one plane


@dataclass(frozen=True)
class Anchor:
    """Points that cannot move along `axes`, nor can anything move freely within `reach` of them."""

    tree: KDTree
    axes: list[int]
    reach: float

    def freedom(self, points: Reals) -> Reals:
        """From 0 on the anchor to 1 at `reach` from it."""
        distances, _ = self.tree.query(points, distance_upper_bound=self.reach)
        return smoothstep(np.asarray(distances) / self.reach)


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

    reach = spec.fade or lattice.spacing
    found = []
    for axes, groups in held.items():
        points = flattened(np.concatenate(groups), boundary.flat)
        points = points[lattice.holds(points, reach)]
        if axes and len(points):
            tree = KDTree(points, balanced_tree=False, compact_nodes=False)
            found.append(Anchor(tree, list(axes), reach))
    return found


def flattened(points: Reals, flat: int | None) -> Reals:
    """In the plane of a 2-D case, so that its front and back move alike."""
    return points if flat is None else points * (np.arange(3) != flat)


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
