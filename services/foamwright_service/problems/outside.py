"""The files that a problem names by an absolute path. They are watched, but not copied."""

import os
import re
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from foamwright_service.places import cache_dir
from foamwright_service.problems import leftovers, scripts

_SYSTEM = re.compile(r"/(usr(?!/local/)|s?bin|lib\w*|etc|proc|sys|dev)(/|$)|/(var/)?tmp$")
_LARGEST_FOLDER = 2000  # of a larger one, a step surely uses only the files that it names


class Outside:
    """`ours` are the problem's own folders, and `read` looks through a file for more names."""

    def __init__(self, ours: list[Path], read: Callable[[Path], None]) -> None:
        self._ours = ours
        self._read = read
        self._searched: list[Path] = []  # folders of which the files that are named count
        self.files: dict[str, Path] = {}  # by the path as it is written, which may start with ~
        self.consulted: set[Path] = set()

    def add(self, name: str, path: Path, is_declared: bool = False) -> None:
        """A folder that is declared under `uses` counts whole, however large."""
        is_new = name not in self.files and (is_declared or path not in self._searched)
        if not is_new or _is_system(path) or not os.access(path, os.R_OK):
            return
        if path.is_dir():
            self._add_folder(name, path, is_declared)
        elif path.is_file() and not leftovers.is_our_output(path):
            self.files[name] = path
            is_script = scripts.is_script(path)
            if is_script or path.suffix in ("", ".H"):
                self._read(path)
            if is_script and path.parent not in self._searched:
                self._searched.append(path.parent)  # for what it imports or sources

    def add_named(self, is_named: Callable[[str], bool], names: Collection[str]) -> None:
        """Adds what is found by its name alone: beside a script, or among the user's programs."""
        for folder in list(self._searched):
            for path in self._listing(folder):
                if is_named(path.name) and path.is_file():
                    self.add(str(path), path)
        for variable in ("FOAM_USER_APPBIN", "FOAM_USER_LIBBIN"):
            for path in self._listing(Path(os.environ.get(variable) or "/nowhere")):
                library = path.name.removeprefix("lib").removesuffix(".so")
                if any(each in names for each in (path.name, library, f"lib{library}")):
                    self.add(str(path), path)
        for path in self._listing(Path("/usr/local/bin")):
            if path.name in names and scripts.is_script(path):
                self.add(str(path), path)

    def _add_folder(self, name: str, folder: Path, is_declared: bool) -> None:
        self._searched.append(folder)
        if not is_declared and any(each.is_relative_to(folder) for each in self._ours):
            return
        found: list[Path] = []
        for count, (parent, folders, files) in enumerate(os.walk(folder)):
            folders[:] = [each for each in folders if not leftovers.is_clutter(each)]
            found += [Path(parent, each) for each in files if not leftovers.is_clutter(each)]
            if count + len(found) > _LARGEST_FOLDER and not is_declared:
                return
        for file in found:
            self.consulted.add(file.parent)
            self.add(f"{name.rstrip('/')}/{file.relative_to(folder)}", file)

    def _listing(self, folder: Path) -> list[Path]:
        if not folder.is_dir():
            return []
        self.consulted.add(folder)
        return list(folder.iterdir())


def _is_system(path: Path) -> bool:
    """The machine's own files, Python's and OpenFOAM's, which are not the problem's to watch."""
    installed = {sys.prefix, sys.base_prefix, str(cache_dir()), os.environ.get("WM_PROJECT_DIR")}
    if any(path.is_relative_to(each) for each in installed if each and each != "/usr"):
        return True
    return len(path.parts) == 1 or bool(_SYSTEM.match(str(path)))
