"""Puts the parts of a decomposed case together, as reconstructPar would."""

from collections.abc import Sequence

import numpy as np

from foamwright_service.casekit.fields import Field
from foamwright_service.casekit.foamfile import Index, Reals
from foamwright_service.casekit.mesh import Faces, Mesh, Patch


def joined_mesh(parts: Sequence[Mesh]) -> Mesh:
    """The cells are those of each part in turn, so their order is not the undivided mesh's."""
    first_cell = np.cumsum([0, *(part.cell_count for part in parts)])
    first_face = np.cumsum([0, *(len(part.owner) for part in parts)])
    first_point = np.cumsum([0, *(len(part.points) for part in parts)])
    all_faces = Faces.of_sizes(
        np.concatenate([part.faces.sizes for part in parts]),
        np.concatenate([part.faces.vertices + first_point[n] for n, part in enumerate(parts)]),
    )
    all_owners = np.concatenate([part.owner + first_cell[n] for n, part in enumerate(parts)])

    chosen: list[Index] = []  # the whole mesh's faces, as numbers among all the parts' faces
    neighbours = []
    seams = [np.empty(0, int)]
    for number, part in enumerate(parts):
        chosen.append(first_face[number] + np.arange(len(part.neighbour)))
        neighbours.append(first_cell[number] + part.neighbour)
        for name, other in _seams(part, number).items():
            near = first_face[number] + part.patches[name].faces
            far = first_face[other] + parts[other].patches[f"procBoundary{other}to{number}"].faces
            chosen.append(near)
            neighbours.append(all_owners[far])
            seams += [near, far]

    patches = {}
    for name, patch in parts[0].patches.items():
        if patch.type.startswith("processor"):
            continue
        start = sum(map(len, chosen))
        for number, part in enumerate(parts):
            # Faces of a cyclic patch that lead to another part stand in patches of their own.
            crossing = [
                key for key, each in part.patches.items() if each.entry("referPatch") == name
            ]
            chosen.append(first_face[number] + part.faces_of(name, *crossing))
        patches[name] = Patch(slice(start, sum(map(len, chosen))), patch.entries)

    order = np.concatenate(chosen)
    faces = all_faces.take(order)
    all_points = np.concatenate([part.points for part in parts])
    points, renumbered = _merged(all_points, all_faces.take(np.concatenate(seams)).vertices)
    faces = Faces(faces.starts, renumbered[faces.vertices])
    return Mesh(points, faces, all_owners[order], np.concatenate(neighbours), patches)


def joined_values(parts: Sequence[Mesh], fields: Sequence[Field]) -> Reals:
    """A field's internal values, in the order of `joined_mesh`."""
    values = []
    for number, (part, field) in enumerate(zip(parts, fields, strict=True)):
        if not field.is_on_faces:
            values.append(field.internal(part.cell_count))
            continue
        values.append(field.internal(len(part.neighbour)))
        for name in _seams(part, number):
            on_seam = field.on_patch(name, len(part.patches[name].faces))
            if on_seam is None:
                raise ValueError(f"the field has no values on {name}")
            values.append(on_seam)
    return np.concatenate(values)


def _seams(part: Mesh, number: int) -> dict[str, int]:
    """The patches that lead to a later part, with that part's number."""
    others = {
        name: int(part.patches[name].entry("neighbProcNo") or 0)
        for name in part.patches_of_type("processor")
    }
    return {name: other for name, other in others.items() if other > number}


def _merged(points: Reals, shared: Index) -> tuple[Reals, Index]:
    """Keeps one of the `shared` points at each place. Gives the points, and each one's number."""
    shared = np.unique(shared)
    _, first, twin = np.unique(points[shared], axis=0, return_index=True, return_inverse=True)
    stand_in = np.arange(len(points))
    stand_in[shared] = shared[first[twin.ravel()]]
    is_kept = stand_in == np.arange(len(points))
    return points[is_kept], (np.cumsum(is_kept) - 1)[stand_in].astype(np.int32)
