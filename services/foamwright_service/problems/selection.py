"""Which files make up a problem: all that its steps and hooks use, wherever they lie.

Notes and results are left out unless something names them, so saving one is no edit. A file is
found by following names from `problem.toml` through scripts, dictionaries and Python.
"""

import fnmatch
import glob
import hashlib
import itertools
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from foamwright_service.problems import leftovers, mentions
from foamwright_service.problems.gathering import TUNED, Candidate, Gathering
from foamwright_service.problems.mentions import Mentions
from foamwright_service.problems.outside import Outside
from foamwright_service.problems.toml_file import TomlFile

TUTORIALS = "$FOAM_TUTORIALS"
_LONGEST_PATH = 1000


def location(case: str) -> str:
    """Where a snapshot keeps a case folder, which may lie outside the problem's."""
    path = PurePosixPath(case)
    if path.is_absolute() or ".." in path.parts or case.startswith(("~", TUTORIALS)):
        return f"linked-{_short_hash(case)}"
    return str(path)


def surroundings(case: str) -> str:
    """Where it keeps what the case reaches by `../`. Below it, `2/x` stands for `../../x`."""
    return f"around-{_short_hash(case)}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


@dataclass
class Selection:
    files: dict[str, Path] = field(default_factory=dict)  # by place in the snapshot; empty folders
    outside: dict[str, Path] = field(default_factory=dict)  # named by an absolute path
    homes: dict[str, str] = field(default_factory=dict)  # each case's path, as far as ../ reaches
    consulted: set[Path] = field(default_factory=set)  # while none changes, the selection holds

    def state(self) -> object:
        """Changes with any edit, and whenever a folder gains or loses a file."""
        try:
            statuses = [os.stat(path) for path in self.consulted]  # noqa: PTH116
        except OSError:
            return None
        return [(status.st_ino, status.st_size, status.st_ctime_ns) for status in statuses]


def select(folder: Path, cases: Mapping[str, Path], toml: TomlFile) -> Selection:
    """`cases` gives the folder for each `case` of the problem in `folder`."""
    for path in cases.values():
        if not path.is_dir():
            raise toml.error(["case"], f"there is no folder {path}.")
    return _Search(folder, cases, toml).finished()


class _Search:
    def __init__(self, folder: Path, cases: Mapping[str, Path], toml: TomlFile) -> None:
        self._folder = folder
        self._cases = {case: Path(os.path.realpath(path)) for case, path in cases.items()}
        self._toml = toml
        self._taken = Gathering(folder, {case: location(case) for case in cases}, self._read)
        self._homes: dict[str, str] = {}
        self._consulted = {folder, *cases.values()}
        self._names: set[str] = set()
        self._globs: set[str] = set()
        self._written: set[Path] = set()
        self._followed: set[tuple[Path, str | None]] = set()
        self._outside = Outside(
            [folder, *self._cases.values()], lambda path: self._read(path, None)
        )

    def finished(self) -> Selection:
        for case, path in self._cases.items():
            self._taken.add(location(case), path, case)
        self._add_beside_toml()
        self._read_toml()
        self._add_declared()
        self._follow_names()
        if self._is_supplied_decomposed():
            for part in self._taken.decomposed:
                self._taken.add(part.place, part.path, part.case)
        self._drop_presentation()
        files = dict(sorted(self._taken.files.items()))
        outside = {
            name: path
            for name, path in sorted(self._outside.files.items())
            if self._written.isdisjoint([path, *path.parents])
        }
        read = (path for path, _ in self._followed)
        consulted = self._consulted.union(
            files.values(), outside.values(), read, self._taken.listed, self._outside.consulted
        )
        return Selection(files, outside, self._homes, consulted)

    def _add_beside_toml(self) -> None:
        """What Foamwright has saved there counts. Anything else waits for the hooks to name it."""
        spec = self._toml.spec
        if (self._folder / TUNED).is_dir():
            self._taken.add(TUNED, self._folder / TUNED, None, is_whole=True)
        for name in (shape.baseline_file for shape in spec.shapes.values()):
            if (self._folder / name).is_file():
                self._taken.files[name] = self._folder / name
        if not (spec.python or spec.pictures):
            return
        for child in self._folder.iterdir():
            if child.name not in self._taken.files and not leftovers.is_clutter(child.name):
                is_data = child.is_file() and not leftovers.may_be_a_note(child.name, False)
                names = (child.name, mentions.ANY_FILE) if is_data else (child.name,)
                self._taken.candidates.append(Candidate(child.name, child, names, None))

    def _drop_presentation(self) -> None:
        """Pictures and editors decide no answer, so an edit to one keeps the results."""
        spec = self._toml.spec
        editor_style = spec.editor and f"{spec.editor.removesuffix('.js')}.css"
        for name in filter(None, [spec.pictures, spec.editor, editor_style]):
            self._taken.files.pop(os.path.normpath(name), None)

    def _read_toml(self) -> None:
        said = mentions.in_toml(self._toml.table)
        self._note(said, None, None)
        for case, path in self._cases.items():
            self._note(said, case, path)

    def _add_declared(self) -> None:
        """What `uses` lists."""
        for used in {used for recipe in self._toml.recipes.values() for used in recipe.uses}:
            path = Path(os.path.normpath(self._folder / Path(used).expanduser()))
            if not path.exists():
                raise self._toml.error(["uses"], f"there is no file or folder {path}.")
            if used.startswith(("/", "~")):
                self._outside.add(used, path, is_declared=True)
                continue
            holders = [case for case, home in self._cases.items() if path.is_relative_to(home)]
            for case in holders:
                place = os.path.normpath(f"{location(case)}/{path.relative_to(self._cases[case])}")
                self._taken.add(place, path, case, is_whole=True)
            is_for_hooks = self._toml.spec.python and path.is_relative_to(self._folder)
            for case in [] if holders or is_for_hooks else self._cases:
                self._add_neighbour(path, case)

    def _follow_names(self) -> None:
        """Takes in whatever is named, and reads it for more names, until nothing new is named."""
        while True:
            known = len(self._names)
            waiting, self._taken.candidates = self._taken.candidates, []
            for each in waiting:
                if not any(map(self._is_named, each.names)):
                    self._taken.candidates.append(each)
                elif self._is_an_input(each.path):
                    self._taken.add(each.place, each.path, each.case, is_whole=True)
            for script, case in self._taken.scripts:
                if self._is_named(script.name) or "foamRunTutorials" in self._names:
                    self._read(script, case)
            self._outside.add_named(self._is_named, self._names)
            if len(self._names) == known:
                return

    def _is_an_input(self, path: Path) -> bool:
        """A folder that holds a case is walked as one, without its results."""
        holds_a_case = any(case.is_relative_to(path.resolve()) for case in self._cases.values())
        return path.exists() and not holds_a_case and not leftovers.is_our_output(path)

    def _is_named(self, name: str) -> bool:
        return name in self._names or any(fnmatch.fnmatchcase(name, g) for g in self._globs)

    def _is_supplied_decomposed(self) -> bool:
        """Processor folders are results, unless a step solves them and none makes them."""
        steps = [step for recipe in self._toml.recipes.values() for step in recipe.steps]
        launches = not self._names.isdisjoint(["runParallel", "mpirun", "mpiexec"])
        decomposes = not self._names.isdisjoint(["decomposePar", "redistributePar"])
        return (launches or any(step.cores > 1 for step in steps)) and not decomposes

    def _read(self, path: Path, case: str | None) -> None:
        if (path, case) not in self._followed:
            self._followed.add((path, case))
            self._note(mentions.in_file(path), case, path.parent)

    def _note(self, said: Mentions, case: str | None, folder: Path | None) -> None:
        """`folder` holds the file that says it."""
        self._names |= said.names
        self._globs |= said.globs
        self._written.update(Path(path).expanduser() for path in said.written & said.far)
        for written in said.far:
            if written.startswith(("/", "~")):
                for path in self._matches(os.path.expanduser(written)):  # noqa: PTH111
                    name = f"~/{os.path.relpath(path, Path.home())}" if written[0] == "~" else path
                    self._outside.add(str(name), path)
            elif case and folder and written not in said.written:
                bases = dict.fromkeys([folder.resolve(), self._cases[case]])
                paths = (path for base in bases for path in self._matches(written, base))
                for path in paths:
                    self._add_neighbour(path, case)

    def _matches(self, written: str, base: Path = Path("/")) -> list[Path]:
        """A part that is wholly unknown, as in `/data/$name`, stands for its folder."""
        if "\0" in written or len(written) > _LONGEST_PATH:
            return []
        parts = itertools.takewhile(_is_known, written.split("/"))
        pattern = glob.escape("/".join(parts)).replace("[*]", "*")
        found = glob.glob(pattern, root_dir=base)  # noqa: PTH207
        holders = Path(os.path.normpath(base / pattern)).parents
        self._consulted.add(next(filter(os.path.isdir, holders), base))
        return [Path(os.path.normpath(base / each)) for each in found]

    def _add_neighbour(self, path: Path, case: str) -> None:
        """It is taken whole, since its results may be what the case starts from."""
        home = self._cases[case]
        if path.is_relative_to(home) or home.is_relative_to(path) or path == self._folder:
            return
        parts = Path(os.path.relpath(path, home)).parts
        height = parts.count("..")
        place = "/".join([surroundings(case), str(height), *parts[height:]])
        if (path, place) not in self._followed:
            self._followed.add((path, place))
            above = "/".join(home.parts[-height:])
            self._homes[case] = max(self._homes.get(case, ""), above, key=len)
            self._taken.add(place, path, case, is_whole=True)


def _is_known(part: str) -> bool:
    return "*" not in part or mentions.is_telling_glob(part)
