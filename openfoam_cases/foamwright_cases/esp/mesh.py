"""A block of hexahedra, and baffles cut into it as createBaffles would cut them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foamwright_service import casekit
from foamwright_service.casekit import foamfile

Index = NDArray[np.int32]
Reals = foamfile.Reals
_REVERSED = [0, 3, 2, 1]


@dataclass(frozen=True)
class Patch:
    entries: str
    faces: Index  # (n, 4) points, anticlockwise from outside
    cells: Index


@dataclass(frozen=True)
class Mesh:
    """`faces`, `owner` and `neighbour` are of the internal faces, in OpenFOAM's order."""

    points: Reals
    faces: Index
    owner: Index
    neighbour: Index
    patches: Mapping[str, Patch]

    def cut(self, blocked: Index, permeable: Mapping[str, Index]) -> Self:
        """`blocked` faces become walls. Each permeable set becomes a cyclic pair."""
        walls = self.patches["walls"]
        front, back = self._sides(blocked)
        faces = np.concatenate([walls.faces, front[0], back[0]])
        cells = np.concatenate([walls.cells, front[1], back[1]])
        patches = {**self.patches, "walls": Patch(walls.entries, faces, cells)}
        for name, ids in permeable.items():
            pair = zip(cyclic_pair(name).items(), self._sides(ids), strict=True)
            for (side, entries), (faces, cells) in pair:
                patches[side] = Patch(entries, faces, cells)
        kept = np.ones(len(self.faces), bool)
        kept[np.concatenate([blocked, *permeable.values()])] = False
        return type(self)(
            self.points, self.faces[kept], self.owner[kept], self.neighbour[kept], patches
        )

    def write(self, folder: Path) -> None:
        patches = {}
        start = len(self.faces)
        for name, patch in self.patches.items():
            patches[name] = casekit.Patch(slice(start, start + len(patch.cells)), patch.entries)
            start += len(patch.cells)
        faces = np.concatenate([self.faces, *(patch.faces for patch in self.patches.values())])
        owner = np.concatenate([self.owner, *(patch.cells for patch in self.patches.values())])
        quads = casekit.Faces.of_sizes(np.full(len(faces), 4), faces)
        casekit.Mesh(self.points, quads, owner, self.neighbour, patches).write(folder)

    def _sides(self, ids: Index) -> tuple[tuple[Index, Index], tuple[Index, Index]]:
        """Internal faces and their cells, seen from the owners and then from the neighbours."""
        faces = self.faces[ids]
        return (faces, self.owner[ids]), (faces[:, _REVERSED], self.neighbour[ids])


class Block:
    """The mesh on a lattice of points (nx + 1, ny + 1, nz + 1, 3), with the inlet at low x.

    Cells are numbered along the flow, so that one Gauss–Seidel sweep carries a change downstream.
    `above[axis][i, j, k]` is the face between that cell and the next one along the axis.
    """

    def __init__(self, lattice: Reals) -> None:
        self.lattice = lattice
        nodes = np.arange(lattice.size // 3, dtype=np.int32).reshape(lattice.shape[:3])
        counts = [size - 1 for size in lattice.shape[:3]]
        self.cells = np.arange(np.prod(counts), dtype=np.int32).reshape(counts)
        quads = [_quads(nodes, axis) for axis in range(3)]

        # A cell's faces are listed by rising neighbour, which is along z, then y, then x.
        uppers = np.stack([np.delete(quads[axis], 0, axis) for axis in (2, 1, 0)], axis=3)
        nexts = np.stack([np.roll(self.cells, -1, axis) for axis in (2, 1, 0)], axis=3)
        owners = np.broadcast_to(self.cells[..., None], nexts.shape)
        internal = nexts > owners
        numbers = np.cumsum(internal, dtype=np.int32).reshape(internal.shape) - 1
        self.above = [numbers[..., 2 - axis] for axis in range(3)]

        def boundary(entries: str, *ends: tuple[int, int]) -> Patch:
            faces = [
                quads[axis].take(end, axis).reshape(-1, 4)[:, slice(None) if end else _REVERSED]
                for axis, end in ends
            ]
            cells = [self.cells.take(end, axis).ravel() for axis, end in ends]
            return Patch(entries, np.concatenate(faces), np.concatenate(cells))

        patches = {
            "inlet": boundary("type patch;", (0, 0)),
            "outlet": boundary("type patch;", (0, -1)),
            "walls": boundary("type wall;", (2, 0), (2, -1), (1, 0), (1, -1)),
        }
        self.mesh = Mesh(
            lattice.reshape(-1, 3), uppers[internal], owners[internal], nexts[internal], patches
        )


def cyclic_pair(name: str) -> dict[str, str]:
    """The two patches of a permeable baffle, with their entries."""
    return {
        f"{name}_front": f"type cyclic; neighbourPatch {name}_back;",
        f"{name}_back": f"type cyclic; neighbourPatch {name}_front;",
    }


def _quads(nodes: Index, axis: int) -> Index:
    """Every face across `axis`, with its normal along it."""
    corners = []
    for steps in ((0, 0), (1, 0), (1, 1), (0, 1)):
        window = [slice(None)] * 3
        for turn, step in enumerate(steps, 1):
            window[(axis + turn) % 3] = slice(1, None) if step else slice(-1)
        corners.append(nodes[tuple(window)])
    return np.stack(corners, axis=-1)
