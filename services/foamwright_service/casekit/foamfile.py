"""OpenFOAM's binary files, for a problem that makes its mesh or its start fields in NumPy."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray


def write(path: Path, kind: str, *body: bytes) -> None:
    """Writes a file of class `kind`."""
    header = (
        'FoamFile { version 2.0; format binary; arch "LSB;label=32;scalar=64"; '
        f"class {kind}; object {path.name}; }}\n"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines([header.encode(), *body])


def write_mesh(
    folder: Path,
    points: ArrayLike,
    sizes: ArrayLike,
    vertices: ArrayLike,
    owner: ArrayLike,
    neighbour: ArrayLike,
    patches: Mapping[str, tuple[slice, str]],
) -> None:
    """Writes a polyMesh. Each face takes the next `sizes[face]` of the flattened `vertices`.

    A patch is its span of faces and its entries, such as "type wall;".
    """
    boundary = "".join(
        f"{name} {{ {entries} nFaces {span.stop - span.start}; startFace {span.start}; }}\n"
        for name, (span, entries) in patches.items()
    )
    starts = np.concatenate([[0], np.cumsum(sizes)])
    write(folder / "points", "vectorField", reals(points))
    write(folder / "faces", "faceCompactList", labels(starts), labels(np.ravel(vertices)))
    write(folder / "owner", "labelList", labels(owner))
    write(folder / "neighbour", "labelList", labels(neighbour))
    write(folder / "boundary", "polyBoundaryMesh", f"{len(patches)}\n(\n{boundary})\n".encode())


def entry(keyword: str, values: ArrayLike) -> bytes:
    """A dictionary entry that holds (n,) scalars or (n, 3) vectors."""
    kind = b"vector" if np.ndim(values) == 2 else b"scalar"
    return b"%b nonuniform List<%b> %b;" % (keyword.encode(), kind, reals(values))


def labels(values: ArrayLike) -> bytes:
    return _list(np.asarray(values, "<i4"))


def reals(values: ArrayLike) -> bytes:
    return _list(np.asarray(values, "<f8"))


def read_entry(content: bytes, keyword: str = "internalField") -> NDArray[np.float64]:
    """The first nonuniform entry of that name in a binary file."""
    pattern = rb"\b%b\s+nonuniform\s+List<(scalar|vector)>\s*(\d+)\s*\(" % keyword.encode()
    if not (found := re.search(pattern, content)):
        raise ValueError(f"the file holds no list of values under {keyword}")
    count = int(found[2])
    if found[1] == b"scalar":
        return np.frombuffer(content, "<f8", count, found.end())
    return np.frombuffer(content, "<f8", 3 * count, found.end()).reshape(count, 3)


def _list(array: NDArray[np.generic]) -> bytes:
    return b"\n%d\n(%b)\n" % (len(array), array.tobytes())
