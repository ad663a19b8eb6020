"""The closed surface that a shape's patches belong to: a body's own, or a whole duct's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.shapes.anchors import flattened
from foamwright_service.shapes.boundary import Boundary

Kind = Literal["body", "duct"]


@dataclass(frozen=True, eq=False)
class Enclosure:
    """Triangles that face outwards, those of the shape's own patches first.

    Their corners count through the boundary's points, and then on through `apexes`, from which
    fans close a body where it meets the ground or a symmetry plane.
    """

    boundary: Boundary
    kind: Kind
    triangles: Index
    own_count: int
    apexes: Reals

    def corners(self, points: Reals) -> Reals:
        """(triangles, 3, 3), where the boundary's points have moved to `points`."""
        return np.concatenate([points, self.apexes])[self.triangles]

    def volume(self, corners: Reals) -> float:
        """By the divergence theorem, V = ∮ r·dS / dimensions.

        A 2-D case's front and back add nothing: r is taken in its plane, or from a wedge's axis.
        """
        boundary = self.boundary
        origin = boundary.wedge[1] if boundary.wedge else boundary.points[0]
        places = corners.mean(axis=1) - origin
        if boundary.flat is None or boundary.wedge:
            return float((places * area_vectors(corners)).sum() / 3)
        return float((flattened(places, boundary.flat) * area_vectors(corners)).sum() / 2)


def area_vectors(corners: Reals) -> Reals:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def enclose(boundary: Boundary, own: list[str], kind: Kind | None, is_mesh: bool) -> Enclosure:
    triangles, _ = boundary.faces_of(own).triangles()
    caps, apexes = _caps(boundary, own)
    found = Enclosure(boundary, "body", np.concatenate([triangles, caps]), len(triangles), apexes)
    if not kind:
        kind = "body" if not is_mesh or _is_body(found, own) else "duct"
    if kind == "duct":
        closed = [*own, *boundary.other_than(own)]
        caps, apexes = (caps[:0], apexes[:0]) if is_mesh else _caps(boundary, closed)
        everything = np.concatenate([boundary.faces_of(closed).triangles()[0], caps])
        found = Enclosure(boundary, kind, everything, len(triangles), apexes)
    if found.volume(found.corners(boundary.points)) >= 0:
        return found
    return Enclosure(boundary, kind, found.triangles[:, ::-1], found.own_count, found.apexes)


def _is_body(capped: Enclosure, own: list[str]) -> bool:
    """A body has the fluid outside it. A mere bump counts as one only in an open flow."""
    boundary = capped.boundary
    areas = boundary.areas_of(own)
    surface = np.linalg.norm(areas, axis=1).sum()
    length = np.ptp(flattened(boundary.points_of(own), boundary.flat), axis=0).max()
    # A mesh's faces point out of the fluid, and so into a body.
    if capped.volume(capped.corners(boundary.points)) > -1e-3 * surface * length:
        return False
    openings = [name for name in boundary.of_type("patch") if name not in own]
    vertices = boundary.faces_of(own).vertices
    touched = sum(np.isin(boundary.faces_of([name]).vertices, vertices).any() for name in openings)
    if touched > 1:
        return False
    if np.isin(boundary.faces_of(boundary.of_type("wall")).vertices, vertices).all():
        return True  # it is the only wall
    gaps = np.linalg.norm(_vector_areas_by_apex(capped), axis=1).sum()
    walls, everything = (
        np.linalg.norm(boundary.areas_of(names), axis=1).sum()
        for names in (boundary.of_type("wall"), boundary.other_than([]))
    )
    return bool(gaps < 0.7 * surface or walls < 0.6 * everything)


def _vector_areas_by_apex(capped: Enclosure) -> Reals:
    """(caps, 3), without the front and back of a 2-D case."""
    caps = slice(capped.own_count, None)
    sums = np.zeros_like(capped.apexes)
    areas = area_vectors(capped.corners(capped.boundary.points)[caps])
    np.add.at(sums, capped.triangles[caps, 0] - len(capped.boundary.points), areas)
    return flattened(sums, capped.boundary.flat)


def _caps(boundary: Boundary, names: list[str]) -> tuple[Index, Reals]:
    """A fan of triangles across each hole in these patches, and the fans' apexes."""
    count = len(boundary.points)
    edges, _ = boundary.faces_of(names).edges()
    edges = edges.astype(np.int64)
    rim = edges[~np.isin(edges @ [count, 1], edges @ [1, count])]  # no face runs back along these
    on_rim, ends = np.unique(rim, return_inverse=True)
    ends = ends.reshape(-1, 2)
    links = sparse.coo_array((np.ones(len(rim)), ends.T), shape=(len(on_rim), len(on_rim)))
    holes, hole_of = connected_components(links, directed=False)
    hole_of_edge = hole_of[ends[:, 0]]

    others = boundary.face_numbers(name for name in boundary.patches if name not in names)
    other_edges, other_face = boundary.faces.take(others).edges()
    keys = other_edges.astype(np.int64) @ [1, count]
    touching = np.isin(keys, rim @ [count, 1])
    hole_of_neighbour = hole_of[np.searchsorted(on_rim, other_edges[touching, 0])]
    neighbours = others[other_face[touching]]
    apexes = [
        _apex(boundary, on_rim[hole_of == hole], neighbours[hole_of_neighbour == hole])
        for hole in range(holes)
    ]
    return np.column_stack([count + hole_of_edge, rim[:, ::-1]]), np.reshape(apexes, (-1, 3))


def _apex(boundary: Boundary, rim: Index, neighbours: Index) -> Reals:
    """A point in the planes of all the faces round a hole, if there is one; or else its middle."""
    middle = boundary.points[rim].mean(axis=0)
    centres, areas = (each[neighbours] for each in boundary.face_geometry)
    normals = areas / (np.linalg.norm(areas, axis=1, keepdims=True) + 1e-300)
    if not boundary.wedge:
        normals = flattened(normals, boundary.flat)
    heights = ((centres - middle) * normals).sum(axis=1)
    if not normals.any():
        return np.asarray(middle)
    step = np.linalg.lstsq(normals, heights, rcond=1e-3)[0]
    size = np.ptp(boundary.points[rim], axis=0).max()
    is_in_all = abs(normals @ step - heights).max() < 1e-3 * size and abs(step).max() < 2 * size
    return np.asarray(middle + step if is_in_all else middle)
