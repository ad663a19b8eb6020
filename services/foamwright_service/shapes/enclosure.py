"""The closed surface that a shape's patches belong to: a body's own, or a whole duct's."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.shapes.boundary import Boundary, flattened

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
    is_open: NDArray[np.bool_]  # for each triangle, whether it is of an inlet or the like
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
        places = corners[:, 0] - origin  # of a fan, its apex
        if boundary.flat is None or boundary.wedge:
            return float((places * area_vectors(corners)).sum() / 3)
        return float((flattened(places, boundary.flat) * area_vectors(corners)).sum() / 2)


def area_vectors(corners: Reals) -> Reals:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def enclose(boundary: Boundary, own: list[str], kind: Kind | None, is_mesh: bool) -> Enclosure:
    """Without a `kind`, the geometry decides. A surface file is taken for a body."""
    own_count = len(boundary.faces_of(own).triangles()[0])

    def closed(names: list[str], kind: Kind, has_holes: bool = True) -> Enclosure:
        triangles, face = boundary.faces_of(names).triangles()
        caps, apexes = _caps(boundary, names) if has_holes else (triangles[:0], np.empty((0, 3)))
        openings = boundary.face_numbers(set(boundary.of_type("patch")) - set(own))
        is_open = np.pad(np.isin(boundary.face_numbers(names), openings)[face], (0, len(caps)))
        triangles = np.concatenate([triangles, caps])
        return Enclosure(boundary, kind, triangles, own_count, is_open, apexes)

    everything = [*own, *boundary.other_than(own)]
    body = _whole_body(boundary, own) if is_mesh else everything
    found = closed(body, "body")
    if kind == "duct" or (not kind and is_mesh and not _is_body(found, body)):
        found = closed(everything, "duct", has_holes=not is_mesh)
    if found.volume(found.corners(boundary.points)) >= 0:
        return found
    return replace(found, triangles=found.triangles[:, [0, 2, 1]])


def _whole_body(boundary: Boundary, own: list[str]) -> list[str]:
    """With the small walls that they touch, such as the other side of a wing."""
    points = boundary.points_of(own)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    reach = np.ptp(flattened(points, boundary.flat), axis=0).max()
    body = list(own)
    for name in body:  # it grows as we go
        vertices = boundary.faces_of([name]).vertices
        for wall in boundary.of_type("wall"):
            if wall not in body and np.isin(boundary.faces_of([wall]).vertices, vertices).any():
                offsets = flattened(boundary.points_of([wall]) - middle, boundary.flat)
                if abs(offsets).max() < reach:
                    body.append(wall)
    return body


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
    gap = np.linalg.norm(areas.sum(axis=0))
    walls, everything = (
        np.linalg.norm(boundary.areas_of(names), axis=1).sum()
        for names in (boundary.of_type("wall"), boundary.other_than([]))
    )
    return bool(gap < 0.7 * surface or walls < 0.6 * everything)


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
    centres, areas = (each[neighbours] for each in boundary.face_geometry)
    normals = areas / (np.linalg.norm(areas, axis=1, keepdims=True) + 1e-300)
    middle = boundary.points[rim].mean(axis=0)
    if boundary.flat is not None:
        is_end = abs(normals[:, boundary.flat]) < 0.5  # of a 2-D outline
        middle = centres[is_end].mean(axis=0) if is_end.any() else middle
    if not boundary.wedge:
        normals = flattened(normals, boundary.flat)
    heights = ((centres - middle) * normals).sum(axis=1)
    if not normals.any():
        return np.asarray(middle)
    step = np.linalg.lstsq(normals, heights, rcond=1e-3)[0]
    size = np.ptp(boundary.points[rim], axis=0).max()
    is_in_all = abs(normals @ step - heights).max() < 1e-3 * size and abs(step).max() < 2 * size
    return np.asarray(middle + step if is_in_all else middle)
