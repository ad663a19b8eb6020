"""A field's file, such as `0/U`: its values as arrays, and all else as the text that it is."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foamwright_service.casekit import dictionary, foamfile
from foamwright_service.casekit.foamfile import WIDTHS, Reals

# Comments, code and strings are matched only so that a list inside them is passed over.
_LIST = re.compile(
    rb'//[^\n]*|/\*.*?\*/|#\{.*?#\}|"[^"\n]*"|List<(%b)>' % "|".join(WIDTHS).encode(), re.DOTALL
)
_PLACEHOLDER = re.compile(r"List<(\w+)>@(\d+)")
_COUNTED_LIST = re.compile(r"\b[1-9]\d*\s*\(")


class Field:
    """Values are (n,) for a scalar, (n, 3) for a vector, and (n, 6) or (n, 9) for a tensor.

    speed = Field.read(case / "0/U")
    speed.write(case / "0/U", internal=2 * speed.internal(cell_count))
    """

    def __init__(self, content: bytes) -> None:
        reader = foamfile.Reader(content)
        self.kind = reader.kind  # such as volVectorField
        self._lists: list[NDArray[Any]] = []
        pieces = []
        copied = reader.position
        while found := _LIST.search(content, reader.position):
            reader.position = found.end()
            if found[1]:
                pieces.append(b"%b@%d " % (content[copied : found.end()], len(self._lists)))
                self._lists.append(reader.read(found[1].decode()))
                copied = reader.position
        # The file after its header, with a placeholder such as `List<vector>@0` for each list.
        self.text = b"".join([*pieces, content[copied:]]).decode("latin-1")
        # In a binary file, OpenFOAM would take a list such as `3(1 2 3)` for raw bytes.
        self._can_be_binary = reader.is_binary or not _COUNTED_LIST.search(self.text)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(foamfile.read(path))

    @property
    def is_on_faces(self) -> bool:
        return self.kind.startswith("surface")

    def internal(self, count: int = 1) -> Reals:
        """The values in the cells, or on the internal faces. A uniform one stands `count` times."""
        values = self._values("internalField", count)
        if values is None:
            raise ValueError("the file holds no numbers under internalField")
        return values

    def on_patch(self, name: str, count: int = 1, entry: str = "value") -> Reals | None:
        """The patch's `entry`, if the file gives it in numbers, under the patch's own name."""
        return self._values(f"boundaryField/{name}/{entry}", count)

    def write(
        self,
        path: Path,
        internal: ArrayLike | None = None,
        patches: Mapping[str, ArrayLike] | None = None,
        gradients: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Writes the field with other values. The boundary conditions stay as they are, and
        `$internalField` in one of them still means the value that the file had."""
        text = self.text
        lists = list(self._lists)
        changes = {f"boundaryField/{name}/value": each for name, each in (patches or {}).items()}
        for name, each in (gradients or {}).items():
            changes[f"boundaryField/{name}/gradient"] = each
        if internal is not None:
            changes["internalField"] = internal
        for key, values in changes.items():
            lists.append(np.asarray(values, float))
            entry = f"nonuniform List<{self._item_kind}>@{len(lists) - 1}"
            if key == "internalField" and re.search(r"\$\S*internalField", text):
                text += f"\ninternalField {entry};\n"  # the later entry wins
            else:
                text = dictionary.with_entry(text, f"+{key}", entry)

        body = []
        copied = 0
        for found in _PLACEHOLDER.finditer(text):
            body.append(f"{text[copied : found.start()]}List<{found[1]}>".encode("latin-1"))
            body.append(foamfile.encode(lists[int(found[2])], found[1], binary=self._can_be_binary))
            copied = found.end()
        body.append(text[copied:].encode("latin-1"))
        foamfile.write(path, self.kind, *body, binary=self._can_be_binary)

    @property
    def _item_kind(self) -> str:
        found = re.match(r"(?:vol|surface|point)(\w+?)Field", self.kind)
        if not found:
            raise ValueError(f"a {self.kind} is not a field")
        return found[1][0].lower() + found[1][1:]

    def _values(self, key: str, count: int) -> Reals | None:
        entry = dictionary.lookup(self.text, key) or ""
        listed = _PLACEHOLDER.search(entry)
        if listed:
            return self._lists[int(listed[2])]
        if not re.fullmatch(r"uniform[-+.\deE\s()]+", entry):
            return None
        value = np.array(entry.removeprefix("uniform").strip("() ").split(), float).squeeze()
        return np.broadcast_to(value, (count, *value.shape))
