"""Reads a dictionary's entries as OpenFOAM will resolve them."""

import re
from collections.abc import Callable
from pathlib import Path

from foamwright_service.casekit import dictionary
from foamwright_service.casekit.dictionary import Entry

# Gives what `foamDictionary -expand` prints for a file, or None if that cannot be had.
Expand = Callable[[Path], str | None]

_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
# A directive, or a macro in the place of a key, can add or remove any entry.
_CHANGES_ENTRIES = re.compile(r"#(?!eval|calc)\w|(?:^|[;{}])\s*\$")
_DEEPEST_INCLUDE = 8


class Resolved:
    """OpenFOAM takes 50 ms to start, so it is asked only when the text leaves a doubt.

    A file that is not there has no entries.
    """

    def __init__(self, path: Path, expand: Expand) -> None:
        self._path = path
        self._expand = expand
        self._is_expanded = False
        self._blocks: dict[str, dict[str, list[Entry]]] = {}
        self.text = _inlined(path, _DEEPEST_INCLUDE) if path.is_file() else ""
        if _CHANGES_ENTRIES.search(self.text):
            self._ask_openfoam()

    def get(self, path: str) -> str | None:
        """The value at a path such as `functions/forces/patches`."""
        block, _, key = path.rpartition("/")
        found = self._entries(block).get(key)
        value = found[-1].value(self.text) if found else None
        if value and re.search("[$#]", value) and not self._is_expanded:
            self._ask_openfoam()
            return self.get(path)
        return value

    def keys(self, path: str) -> list[str]:
        return list(self._entries(path))

    def _entries(self, path: str) -> dict[str, list[Entry]]:
        """A block may be given twice, and OpenFOAM then merges the two. "" is the top."""
        if path not in self._blocks:
            parent, _, key = path.rpartition("/")
            blocks: list[Entry | None] = [None]
            if path:
                blocks = [each for each in self._entries(parent).get(key, []) if each.is_block]
            entries = self._blocks[path] = {}
            for block in blocks:
                for entry in dictionary.each_entry(self.text, block):
                    entries.setdefault(entry.key, []).append(entry)
        return self._blocks[path]

    def _ask_openfoam(self) -> None:
        self._is_expanded = True
        self.text = self._expand(self._path) or self.text
        self._blocks.clear()


def _inlined(path: Path, depth: int) -> str:
    """The text without its comments, and with the files that it includes by a plain path."""
    text = _COMMENT.sub(lambda found: found[1] or " ", path.read_text("latin-1"))
    for name, start, end in reversed(dictionary.includes(text)):
        included = path.parent / name
        if depth and included.is_file():
            text = text[:start] + _inlined(included, depth - 1) + text[end:]
    return text
