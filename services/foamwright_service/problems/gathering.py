"""Takes files and folders into a problem, and sets aside those that count only if named."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from foamwright_service.errors import ProblemError
from foamwright_service.problems import leftovers
from foamwright_service.problems.toml_file import FILE_NAME

MAX_FILES = 20_000
TUNED = "tuned"  # what `foamwright tune` has learnt
_OPENFOAM_FOLDER = re.compile(r"constant|system|[\d.]+(\.orig)?")


@dataclass(frozen=True)
class Candidate:
    place: str
    path: Path
    names: tuple[str, ...]  # a mention of any lets it in
    case: str | None


class Gathering:
    """A file's `place` is its path in the snapshot, and `tops` gives that of each case.

    `read` looks through a file of a case, or of none, for the names of others.
    """

    def __init__(
        self, folder: Path, tops: Mapping[str, str], read: Callable[[Path, str | None], None]
    ) -> None:
        self._folder = folder
        self._tops = tops
        self._read = read
        self.files = {FILE_NAME: folder / FILE_NAME}  # by place, with the empty folders
        self.listed: set[Path] = set()  # the folders that were looked into
        self.candidates: list[Candidate] = []
        self.decomposed: list[Candidate] = []  # processor folders
        self.scripts: list[tuple[Path, str | None]] = []  # taken in, but not known to be run

    def add(self, place: str, path: Path, case: str | None, is_whole: bool = False) -> None:
        """Without `is_whole`, results are left out, and what may be a note waits to be named."""
        if path.is_dir():
            self._add_folder(place, path, case, is_whole)
        else:
            self._add_file(place, path, case)

    def _add_file(self, place: str, path: Path, case: str | None) -> None:
        self.files[place] = path
        if len(self.files) > MAX_FILES:
            raise ProblemError(f"takes the problem past {MAX_FILES:,} files.", str(path.parent))
        if "polyMesh" in place or place.startswith(f"{TUNED}/") or path.name == FILE_NAME:
            return
        is_python = path.suffix == ".py"
        is_dictionary = not is_python and _is_read_by_openfoam(place.rpartition("/")[0])
        is_hook = is_python and case is None
        if is_dictionary or is_hook:
            self._read(path, case)
        else:
            self.scripts.append((path, case))

    def _add_folder(self, place: str, folder: Path, case: str | None, is_whole: bool) -> None:
        self.listed.add(folder)
        children = [each for each in os.scandir(folder) if not leftovers.is_clutter(each.name)]
        results = set() if is_whole else leftovers.results(folder, [c.name for c in children])
        is_read_by_openfoam = _is_read_by_openfoam(place)
        is_top = case is not None and place == self._tops[case]
        if all(child.name.startswith(".") for child in children):
            if is_whole or is_read_by_openfoam or is_top:
                self.files[place] = folder
            else:
                self.candidates.append(Candidate(place, folder, (folder.name,), case))
        for child in children:
            path = Path(child)
            inner = child.name if place == "." else f"{place}/{child.name}"
            if child.name in results or not (child.is_dir() or child.is_file()):
                continue
            if child.is_symlink() and folder.resolve().is_relative_to(path.resolve()):
                raise ProblemError("links to a folder that holds it. Remove it.", child.path)
            if not is_read_by_openfoam and self._is_ours(path):
                continue
            if child.name.startswith("."):
                self.candidates.append(Candidate(inner, path, (child.name,), case))
            elif is_whole:
                self.add(inner, path, case, is_whole)
            elif leftovers.PROCESSOR.fullmatch(child.name):
                self.decomposed.append(Candidate(inner, path, (), case))
            elif child.is_file() and leftovers.may_be_a_note(child.name, is_read_by_openfoam):
                is_ordinary = is_top or _OPENFOAM_FOLDER.fullmatch(folder.name)
                names = (child.name,) if is_ordinary else (child.name, folder.name)
                self.candidates.append(Candidate(inner, path, names, case))
            else:
                self.add(inner, path, case)

    def _is_ours(self, path: Path) -> bool:
        is_a_problem = (path / FILE_NAME).exists() or path == self._folder / TUNED
        return is_a_problem or leftovers.is_our_output(path)


def _is_read_by_openfoam(folder_place: str) -> bool:
    return any(map(_OPENFOAM_FOLDER.fullmatch, folder_place.split("/")))
