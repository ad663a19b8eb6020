"""OpenFOAM's files: their header, and the long lists in them, as text, binary or gzipped."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Reals = NDArray[np.float64]
Index = NDArray[np.integer[Any]]

# How many numbers make up one item of each kind of list.
WIDTHS = {"label": 1, "scalar": 1, "sphericalTensor": 1, "vector": 3, "symmTensor": 6, "tensor": 9}

_HEADER = re.compile(rb'FoamFile\s*\{(?:"[^"]*"|[^}"])*\}')
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_OPENING = re.compile(rb"(?:\s|//[^\n]*|/\*.*?\*/)*+(\d+)\s*([({]?)", re.DOTALL)
_END_OF_NESTED = re.compile(rb"\)\s*\)")
_PIECE_BYTES = 1 << 20
_NO_BRACKETS = bytes.maketrans(b"()", b"  ")


def find(path: Path) -> Path | None:
    """The file that OpenFOAM would read for `path`: itself, or else its gzipped twin."""
    return next((each for each in (path, _gzipped(path)) if each.is_file()), None)


def read(path: Path) -> bytes:
    """The content of `path`, or of its gzipped twin."""
    found = find(path) or path
    content = found.read_bytes()
    return gzip.decompress(content) if found.suffix == ".gz" else content


def replace(path: Path, *parts: bytes) -> None:
    """Writes a new file in place of `path` and its gzipped twin.

    It never writes through a link, since cases share the files that their designs leave alone.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    _gzipped(path).unlink(missing_ok=True)
    if path.suffix == ".gz":
        parts = (gzip.compress(b"".join(parts), compresslevel=1, mtime=0),)
    with path.open("wb") as file:
        file.writelines(parts)


def write(path: Path, kind: str, *body: bytes, binary: bool = True) -> None:
    """Writes a file of class `kind`. The lists in `body` must be in the format of the file."""
    form = 'binary; arch "LSB;label=32;scalar=64"' if binary else "ascii"
    header = f"FoamFile {{ version 2.0; format {form}; class {kind}; object {path.name}; }}\n"
    replace(path, header.encode(), *body)


def encode(values: ArrayLike, kind: str, *, binary: bool = True) -> bytes:
    """A list of a kind in WIDTHS, with its length and its brackets. No digit is lost."""
    array = np.asarray(values, "<i4" if kind == "label" else "<f8")
    if binary:
        return b"\n%d\n(%b)\n" % (len(array), array.tobytes())
    item = "%r" if array.ndim == 1 else f"({' '.join(['%r'] * array.shape[1])})"
    items = f"{item}\n" * len(array) % tuple(array.ravel().tolist())
    return f"\n{len(array)}\n(\n{items})\n".encode()


class Reader:
    """Reads the lists of a file in turn. Each read goes on from `position`, and moves it."""

    def __init__(self, content: bytes) -> None:
        header = _HEADER.search(content)
        if not header:
            raise ValueError("it has no FoamFile header")
        self.content = content
        self.position = header.end()
        self._header = _COMMENT.sub(b"", header[0]).decode("latin-1")
        self.kind = self._stated(r"\bclass\s+(\S+?)\s*;", "")
        self.is_binary = self._stated(r"\bformat\s+(\w+)", "ascii") == "binary"
        if self.kind == "decomposedBlockData":
            raise ValueError("it is collated. Use the fileHandler `uncollated`")

    def read(self, kind: str) -> NDArray[Any]:
        """The next list of a kind in WIDTHS, as (n,) or (n, width). It may be read-only."""
        count, bracket = self._open()
        width = WIDTHS[kind]
        number = np.int32 if kind == "label" else np.float64
        if not bracket:  # an empty list has no brackets in a binary file
            values = np.empty(0)
        elif bracket == b"{":  # all are equal
            item = self._text_up_to(self.content.index(b"}", self.position))
            values = np.tile(_numbers(item, number), count)
        elif self.is_binary:
            values = np.frombuffer(self.content, self._dtype(kind), count * width, self.position)
            self.position += values.nbytes + 1
        else:
            is_nested = count > 0 and kind not in ("label", "scalar")
            values = _numbers(self._text_up_to(self._closing(is_nested)), number)
        if values.size != count * width:
            raise ValueError(f"a list of {count} {kind}s holds {values.size} numbers")
        return values.astype(number, copy=False).reshape((count, width) if width > 1 else count)

    def read_faces(self) -> tuple[Index, Index]:
        """`starts` and `vertices`: face i has the points `vertices[starts[i] : starts[i + 1]]`."""
        if self.kind == "faceCompactList":
            return self.read("label"), self.read("label")
        count, _ = self._open()
        if self.is_binary:
            faces = [self.read("label") for _ in range(count)]
            return np.cumsum([0, *map(len, faces)]), np.concatenate(faces)
        pieces = []
        for text in self._pieces_up_to(self._closing(is_nested=count > 0)):
            # Each face reads as its size, its points and then -1, which no label is.
            numbers = _numbers(text.replace(b")", b" -1"), np.int32)
            sizes_at = np.concatenate([[0], np.flatnonzero(numbers < 0) + 1])[:-1]
            sizes = numbers[sizes_at]
            numbers[sizes_at] = -1
            pieces.append((sizes, numbers[numbers >= 0]))
        sizes, vertices = map(np.concatenate, zip(*pieces, strict=True))
        return np.concatenate([[0], np.cumsum(sizes)], dtype=np.int32), vertices

    def _open(self) -> tuple[int, bytes]:
        opening = _OPENING.match(self.content, self.position)
        if not opening:
            raise ValueError("a list is missing")
        self.position = opening.end()
        return int(opening[1]), opening[2]

    def _closing(self, is_nested: bool) -> int:
        if not is_nested:
            return self.content.index(b")", self.position)
        found = _END_OF_NESTED.search(self.content, self.position)
        if not found:
            raise ValueError("a list is cut short")
        return found.end() - 1

    def _text_up_to(self, end: int) -> bytes:
        text = self.content[self.position : end]
        self.position = end + 1
        return text

    def _pieces_up_to(self, end: int) -> Iterator[bytes]:
        """A nested list's text, cut between its items, so that no copy of it all is made."""
        while True:
            between = self.content.find(b")\n", self.position + _PIECE_BYTES, end)
            yield self._text_up_to(between + 1 if between >= 0 else end)
            if between < 0:
                return

    def _dtype(self, kind: str) -> str:
        if kind == "label":
            letter, bits = "i", self._stated(r"label=(\d+)", "32")
        else:
            letter, bits = "f", self._stated(r"scalar=(\d+)", "64")
        return f"<{letter}{int(bits) // 8}"

    def _stated(self, pattern: str, default: str) -> str:
        found = re.search(pattern, self._header)
        return found[1] if found else default


def _numbers(text: bytes, number: type[np.number[Any]]) -> NDArray[Any]:
    if b"/" in text:
        text = _COMMENT.sub(b" ", text)
    words = text.translate(_NO_BRACKETS)
    return np.empty(0, number) if words.isspace() else np.fromstring(words, number, sep=" ")


def _gzipped(path: Path) -> Path:
    return path.with_name(f"{path.name}.gz")
