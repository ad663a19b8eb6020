"""Reads the long lists in an OpenFOAM file, whether it is text or binary."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTHS = {"label": 1, "scalar": 1, "vector": 3, "symmTensor": 6, "tensor": 9}
_OPENING = re.compile(rb"(?:\s|//[^\n]*)*(\d+)\s*([({])")
_END_OF_NESTED = re.compile(rb"\)\s*\)")
_NO_BRACKETS = bytes.maketrans(b"()", b"  ")


class Lists:
    """Each read goes on from where the last ended."""

    def __init__(self, content: bytes) -> None:
        if not (header := re.search(rb"FoamFile\s*\{[^}]*\}", content)):
            raise ValueError("it has no FoamFile header")
        self._content, self._at, self.header = content, header.end(), header[0]
        self._is_binary = bool(re.search(rb"format\s+binary", self.header))

    def skip_to(self, pattern: bytes) -> re.Match[bytes] | None:
        if found := re.compile(pattern).search(self._content, self._at):
            self._at = found.end()
        return found

    def read(self, kind: str) -> NDArray[Any]:
        """The next list of a kind in WIDTHS, as (n,) or (n, width)."""
        count, bracket = self._open()
        width, number = WIDTHS[kind], np.intp if kind == "label" else float
        if bracket == b"{":  # all are equal
            values = np.tile(self._words_up_to(self._content.index(b"}", self._at)), count)
        elif self._is_binary:
            values = np.frombuffer(self._content, self._dtype(kind), count * width, self._at)
            self._at += values.nbytes + 1
        else:
            values = self._words_up_to(self._closing(is_nested=width > 1 and count > 0))
        return values.astype(number).reshape((count, width) if width > 1 else count)

    def read_faces(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Face i has the points `vertices[starts[i] : starts[i + 1]]`. Gives both arrays."""
        if b"faceCompactList" in self.header:
            return self.read("label"), self.read("label")
        self._open()
        text = self._content[self._at : self._closing(is_nested=True)]
        faces = [face.split() for face in re.findall(rb"\(([^)]*)\)", text)]
        vertices = np.array([point for face in faces for point in face], np.intp)
        return np.cumsum([0, *map(len, faces)]), vertices

    def _open(self) -> tuple[int, bytes]:
        if not (opening := _OPENING.match(self._content, self._at)):
            raise ValueError("a list is missing")
        self._at = opening.end()
        return int(opening[1]), opening[2]

    def _closing(self, is_nested: bool) -> int:
        if is_nested and (found := _END_OF_NESTED.search(self._content, self._at)):
            return found.end() - 1
        return self._content.index(b")", self._at)

    def _words_up_to(self, end: int) -> NDArray[Any]:
        text, self._at = self._content[self._at : end], end + 1
        return np.array(text.translate(_NO_BRACKETS).split(), float)

    def _dtype(self, kind: str) -> str:
        name, letter, usual = (b"label", "i", 32) if kind == "label" else (b"scalar", "f", 64)
        bits = re.search(name + rb"=(\d+)", self.header)
        return f"<{letter}{(int(bits[1]) if bits else usual) // 8}"
