"""One declared shape, on the geometry that it deforms."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.shapes.anchors import anchors
from foamwright_service.shapes.boundary import FLAT_TYPES, SYMMETRY_TYPES, Boundary
from foamwright_service.shapes.enclosure import Enclosure, area_vectors, enclose
from foamwright_service.shapes.lattice import Lattice
from foamwright_service.shapes.measures import Gauge
from foamwright_service.shapes.spec import AXES, ShapeSpec


class Shape:
    """Raises ValueError if the declaration does not suit the geometry."""

    def __init__(self, name: str, spec: ShapeSpec, boundary: Boundary) -> None:
        self.name = name
        self.spec = spec
        self.boundary = boundary
        self.controls = spec.controls(name)
        self.patches = own_patches(boundary, spec.patches, spec.fixed or [])
        self.lattice = Lattice(spec, boundary.flat)
        if boundary.is_oddly_flat:
            raise ValueError("the empty patches must all face along one of x, y and z")
        if boundary.flat is not None:
            flat = AXES[boundary.flat]
            if spec.points[boundary.flat] > 1 or flat in spec.move:
                raise ValueError(
                    f"the mesh is one cell thick in {flat}, so give one point along {flat}, and "
                    "no movement"
                )
        self._anchors = anchors(spec, boundary, self.patches, self.lattice)
        own = boundary.points_of(self.patches)
        if not self.lattice.holds(own).any():
            low, high = (np.array2string(each, precision=4) for each in (own.min(0), own.max(0)))
            raise ValueError(f"the box holds none of the shape, which lies from {low} to {high}")
        reached = own[self.lattice.holds(own)]
        if not self._freedom(reached)[:, [each.axis for each in self.controls.values()]].any():
            raise ValueError("none of it can move, as it lies too near fixed patches. Shorten fade")

    def _freedom(self, points: Reals) -> Reals:
        """(n, 3): the share of the lattice's displacement that each point follows."""
        freedom = np.ones_like(points)
        for anchor in self._anchors:
            freedom[:, anchor.axes] *= anchor.freedom(points)[:, None]
        return freedom

    def movements(self, values: Mapping[str, Any]) -> Reals:
        """(nx, ny, nz, 3): how far each control point moves."""
        return self.lattice.movements({each: values[key] for key, each in self.controls.items()})

    def displacement_of(self, points: Reals) -> Callable[[Mapping[str, Any]], Reals]:
        """A function from a design's values to the (n, 3) displacements of these points.

        What does not depend on the design is worked out here, once.
        """
        flat = self.boundary.flat
        inside = np.flatnonzero(self.lattice.holds(points))
        places = points[inside]
        freedom = self._freedom(places)

        def displacement(values: Mapping[str, Any]) -> Reals:
            moving = freedom * self.lattice.displacement(places, self.movements(values))
            if self.boundary.wedge:  # a point on a side of the wedge moves along that side
                radial, on_axis = self.boundary.wedge
                offsets = places - on_axis
                radii = np.where(offsets[:, radial] == 0, np.inf, offsets[:, radial])
                moving[:, flat] = moving[:, radial] * offsets[:, flat] / radii
            result = np.zeros_like(points)
            result[inside] = moving
            return result

        return displacement

    @functools.cached_property
    def enclosure(self) -> Enclosure:
        return enclose(self.boundary, self.patches, self.spec.kind, is_mesh=not self.spec.surface)

    @functools.cached_property
    def gauge(self) -> Gauge:
        axis = self.spec.thickness_along
        return Gauge(self.enclosure, self.lattice.box, AXES.index(axis) if axis else None)

    def triangles(self, points: Reals) -> Reals:
        """(n, 3, 3): its own patches, where the boundary's points have moved to `points`."""
        return self.enclosure.corners(points)[: self.enclosure.own_count]

    def objection(self, points: Reals) -> str | None:
        """A sentence on why the surface is unsound there, which no cell need show."""
        thicknesses = self.gauge.thicknesses(self.enclosure.corners(points))
        # Shells that all but touch, as in a CAD model, graze each other at any bend.
        if thicknesses.min() < -1e-3 * thicknesses.max():
            return f"The two sides of {self.name} pass through each other."
        before = area_vectors(self.triangles(self.boundary.points))
        after = area_vectors(self.triangles(points))
        is_turned = (before * after).sum(axis=1) < 0
        # A sliver, whose corners are nearly in line, is turned over by the gentlest bend.
        areas = np.linalg.norm(before, axis=1)
        if areas[is_turned].sum() > 1e-3 * areas.sum():
            return f"The surface of {self.name} folds over."
        return None


def own_patches(boundary: Boundary, words: Sequence[str], fixed: Sequence[str] = ()) -> list[str]:
    """The patches that a shape is made of. With no `words`, all that are not `fixed`."""
    held = boundary.named(fixed)
    names = [name for name in boundary.named(words) or boundary.patches if name not in held]
    for name in names:
        kind = boundary.patches[name].type
        if kind in FLAT_TYPES + SYMMETRY_TYPES or kind.startswith("cyclic"):
            raise ValueError(f"{name} has the type {kind}, which cannot be shaped. Name a wall")
    if not names:
        raise ValueError("every patch of the shape is also fixed")
    return names


class Mover:
    """Moves some points by all the shapes on one geometry, whose displacements add."""

    def __init__(self, shapes: Sequence[Shape], points: Reals) -> None:
        self._points = points
        self._displacements = [shape.displacement_of(points) for shape in shapes]

    def moved(self, values: Mapping[str, Any]) -> Reals:
        return self._points + sum(displacement(values) for displacement in self._displacements)
