"""A first lattice for some patches: where it lies, what it moves, and how far it can go."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from foamwright_service.casekit import Mesh
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.shapes.anchors import usual_fade
from foamwright_service.shapes.boundary import Boundary, flattened
from foamwright_service.shapes.enclosure import Enclosure, Kind, area_vectors, enclose
from foamwright_service.shapes.geometries import Geometry
from foamwright_service.shapes.measures import Gauge, most_faced
from foamwright_service.shapes.quality import Inspector
from foamwright_service.shapes.shape import Mover, Shape, own_patches
from foamwright_service.shapes.spec import AXES, ShapeSpec

Table = dict[str, Any]

FEWEST_VARIABLES, MOST_VARIABLES = 6, 20
_ENOUGH_VARIABLES = {1: 9, 2: 14, 3: 16}  # by the number of directions
_WEAK = 0.1  # a variable is held if it moves the wall less than this share of the strongest
# Ranges start at these shares of the thickness, or of the control points' spacing if that is less.
# A body's is smaller, since a wing that stalls has no steady flow.
_FIRST_RANGE = {"duct": 0.3, "body": 0.125}
_SHRINKING = 0.75
_MOST_SHRINKINGS = 25
# The ranges hold if this many random designs are sound, even when they go this much further.
_TRIALS, _OVERSTEP = 20, 1.3


def draft(
    name: str,
    boundary: Boundary,
    patches: Sequence[str],
    flow: Reals,
    mesh: Mesh | None = None,
    surface: str | None = None,
    kind: Kind | None = None,
    flat: int | None = None,
) -> Table:
    """The table `[shapes.NAME]`, for a `mesh` or a `surface` file, in a stream along `flow`.

    A surface does not tell its `kind`, nor the `flat` axis of a 2-D case, as a mesh does.
    Raises ValueError if the patches cannot be shaped.
    """
    own = own_patches(boundary, patches)
    enclosure = enclose(boundary, own, kind, is_mesh=not surface)
    layout = _Layout(enclosure, own, flow, flat if surface else boundary.flat)
    table: Table = {"surface": surface} if surface else {}
    table |= {"patches": list(patches)} if patches else {}
    table |= {"kind": layout.kind, "thickness_along": AXES[layout.across], **layout.box()}
    table |= _lattice(name, table, layout)
    return table | {"move": _sound_ranges(name, table, boundary, mesh)}


def objector(geometry: Geometry, mesh: Mesh | None) -> Callable[[dict[str, float]], str | None]:
    """A function that says why a design's mesh, or else its surface, is unsound."""
    if not mesh:
        return geometry.objection
    inspector, mover = Inspector(mesh), Mover(geometry.shapes, mesh.points)
    return lambda values: inspector.objection(mover.moved(values)) or geometry.objection(values)


class _Layout:
    """What the geometry says about its lattice."""

    def __init__(self, enclosure: Enclosure, own: list[str], flow: Reals, flat: int | None) -> None:
        boundary = enclosure.boundary
        self.boundary = boundary
        self.own = own
        self._flat = flat
        self._flow = flow
        self.kind = enclosure.kind
        self._points = boundary.points_of(own)
        self._low, self._high = self._points.min(axis=0), self._points.max(axis=0)
        self.extent = flattened(self._high - self._low, self._flat)
        self.length = float(self.extent.max())
        corners = enclosure.corners(boundary.points)
        self._areas = flattened(area_vectors(corners[: enclosure.own_count]), self._flat)
        self._facing = abs(self._areas).sum(axis=0)
        self.along = int(abs(flow).argmax())
        # A wall moves the way it faces, but a body keeps its length along the stream.
        self._moves = np.arange(3) != self.along
        if self.kind == "duct" or self._facing[self._moves].max() < 0.1 * self._facing.max():
            self._moves[:] = True
        self._moves &= self._facing > 0.4 * self._facing[self._moves].max()
        self.across = most_faced(self._areas * self._moves)
        gauge = Gauge(enclosure, np.array([self._low, self._high]), self.across)
        self._width = float(np.median(gauge.thicknesses(corners))) or 0.1 * self.length

    def box(self) -> Table:
        """The core hugs the patches. The margin spreads their movement over many cells."""
        middle = (self._low + self._high) / 2
        core = 0.52 * np.maximum(self._high - self._low, 0.02 * self.length)
        margin = np.full(3, 0.75 * self.length)
        if self.kind == "duct":
            margin = np.minimum(margin, 1.5 * self._width)
        # It is needed only where the mesh goes on.
        beyond = abs(self.boundary.points - middle).max(axis=0) > core
        margin = np.where(beyond, margin, 0.25 * core)
        box, margins = [], []
        for axis in range(3):
            digits = 2 - math.floor(math.log10(core[axis]))
            margins.append(_rounded(margin[axis]))
            half = round(core[axis], digits) + margins[-1]
            centre = round(middle[axis], digits + 1)
            box.append([round(centre + sign * half, digits + 1) + 0.0 for sign in (-1, 1)])
        corners = np.array(box).T.tolist()
        return {"box": corners, "margin": margins}

    def ranges(self, spacing: float) -> dict[str, float]:
        reach = np.full(3, min(self._width, 0.5 * self.length))
        if self.kind == "body":
            reach = self.extent.clip(0.05 * self.length, self.length)
        return {
            AXES[axis]: _rounded(_FIRST_RANGE[self.kind] * min(reach[axis], spacing))
            for axis in np.flatnonzero(self._moves)
        }

    def fewest_points(self) -> list[int]:
        """Two along an axis on which there are walls on either side, and else one."""
        is_two_sided = abs(self._areas.sum(axis=0)) < 0.6 * self._facing
        matters = self._facing > 0.05 * self._facing.max()
        return [2 if each else 1 for each in is_two_sided & matters]

    def can_vary(self) -> list[int]:
        """The axes along which more control points give more shapes."""
        others = self.boundary.other_than(self.own)
        periodic = [
            name for name in others if self.boundary.patches[name].type.startswith("cyclic")
        ]
        ends = abs(self.boundary.areas_of(periodic)).sum(axis=0)
        is_extruded = (self._facing < 1e-3 * self._facing.max()) & (ends > 0.9 * ends.sum())
        is_extruded[self.along] = False
        return list(np.flatnonzero((self.extent > 0.05 * self.length) & ~is_extruded))

    def symmetry(self) -> list[str]:
        """One plane along the stream, about which a whole 3-D case is its own mirror image."""
        if self._flat is not None:
            return []
        tree = KDTree(self._points)
        everything = np.array([self.boundary.points.min(axis=0), self.boundary.points.max(axis=0)])
        for axis in (1, 2, 0):
            mirrored = self._points[:: 1 + len(self._points) // 2000].copy()
            mirrored[:, axis] = self._low[axis] + self._high[axis] - mirrored[:, axis]
            offset = everything[:, axis].sum() - self._low[axis] - self._high[axis]
            is_along_stream = abs(self._flow[axis]) < 1e-3
            is_possible = axis != self.along and is_along_stream and self.fewest_points()[axis] > 1
            if not is_possible or abs(offset) > 1e-3 * self.length:
                continue
            if np.quantile(tree.query(mirrored)[0], 0.95) < 2e-3 * self.length:
                return [AXES[axis]]
        return []


def _lattice(name: str, table: Table, layout: _Layout) -> Table:
    """Adds control points where they are furthest apart, until enough of them move the wall."""
    points = layout.fewest_points()
    points[int(layout.extent.argmax())] = 3  # with fewer, the shape could not bend
    symmetry = layout.symmetry()
    weights = np.where(np.arange(3) == layout.along, 1.5, 1)
    while True:
        spacing = float((layout.extent / np.maximum(np.array(points) - 1, 1)).max())
        lattice: Table = {"points": list(points), "move": layout.ranges(spacing)}
        lattice |= {"symmetry": symmetry} if symmetry else {}
        if layout.boundary.other_than(layout.own):
            lattice["fade"] = usual_fade(layout.boundary, layout.own, spacing)
        effects = _effects(Shape(name, ShapeSpec(**table, **lattice), layout.boundary))
        ranked = sorted(effects, key=lambda key: -effects[key])
        strong = [key for key in ranked if effects[key] > _WEAK * effects[ranked[0]]]
        is_enough = len(strong) >= _ENOUGH_VARIABLES[len(lattice["move"])]
        if is_enough or math.prod(points) > 10 * MOST_VARIABLES:
            break
        gaps = weights * layout.extent / points
        points[max(layout.can_vary(), key=lambda axis: gaps[axis])] += 1
    if not strong:
        raise ValueError("these patches cannot move, since all their points lie on fixed ones")
    kept = ranked[: np.clip(len(strong), FEWEST_VARIABLES, MOST_VARIABLES)]
    held = [key for key in effects if key not in kept]
    return lattice | ({"held": held} if held else {})


def _effects(shape: Shape) -> dict[str, float]:
    """The volume that each variable sweeps, for a unit of movement."""
    corners = shape.triangles(shape.boundary.points)
    corners = corners[:: 1 + len(corners) // 5000]
    areas = area_vectors(corners)
    displacement = shape.displacement_of(corners.reshape(-1, 3))
    at_rest = dict.fromkeys(shape.controls, 0.0)
    effects = {}
    for key in shape.controls:
        moves = displacement(at_rest | {key: 1.0}).reshape(-1, 3, 3).mean(axis=1)
        effects[key] = float(abs((moves * areas).sum(axis=1)).sum())
    return effects


def _sound_ranges(name: str, table: Table, boundary: Boundary, mesh: Mesh | None) -> Table:
    """Narrows the ranges until random designs keep the mesh sound."""
    geometry = Geometry({name: ShapeSpec(**table)}, boundary)
    controls = geometry.shapes[0].controls
    objection = objector(geometry, mesh)
    widest = np.array([table["move"][AXES[control.axis]] for control in controls.values()])
    designs = np.random.default_rng(0).uniform(-1, 1, (_TRIALS, len(controls))) * widest
    shrinkings = 0
    # A design that is sound stays so as it shrinks, so none is tried twice.
    for design in designs:
        while True:
            scaled = _OVERSTEP * _SHRINKING**shrinkings * design
            why = objection(dict(zip(controls, scaled, strict=True)))
            if not why:
                break
            shrinkings += 1
            if shrinkings > _MOST_SHRINKINGS:
                raise ValueError(f"the least movement of these patches spoils the mesh. {why[:-1]}")
    return {axis: _rounded(span * _SHRINKING**shrinkings) for axis, span in table["move"].items()}


def _rounded(length: float) -> float:
    return float(f"{length:.2g}")
