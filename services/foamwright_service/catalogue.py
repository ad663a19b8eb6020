"""Finds problems in folders, and notices when they are edited."""

import functools
import importlib.resources
import re
import threading
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from foamwright_service.errors import Fault, ProblemError
from foamwright_service.foam import installation
from foamwright_service.problems import selection, snapshot
from foamwright_service.problems.problem import Problem
from foamwright_service.problems.toml_file import FILE_NAME, TomlFile

BUILT_IN = Path(str(importlib.resources.files("foamwright_cases"))).resolve()
_REVISIONS = tomllib.loads((BUILT_IN / "revisions.toml").read_text())


def name_for(folder: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", folder.name).strip("-_.")[:60] or "problem"


@dataclass(frozen=True)
class _Loaded:
    problem: Problem
    files: selection.Selection
    state: object

    def is_current(self) -> bool:
        is_unchanged = self.state is not None and self.files.state() == self.state
        return is_unchanged and bool(snapshot.find(self.problem.fingerprint))


class Source:
    """A problem's folder, loaded again whenever one of its files has changed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.default_name = name_for(folder)
        self._revision = _REVISIONS[folder.name] if folder.parent == BUILT_IN else None
        self._toml: tuple[object, TomlFile] | None = None
        self._problem: _Loaded | None = None

    def toml(self) -> TomlFile:
        path = self.folder / FILE_NAME
        state = _state(path) if path.is_file() else None
        if not self._toml or self._toml[0] != state:
            self._toml = state, TomlFile(self.folder, self.default_name)
        return self._toml[1]

    def name(self) -> str:
        try:
            return self.toml().spec.name
        except (ProblemError, OSError):
            return self._toml[1].spec.name if self._toml else self.default_name

    def problem(self) -> Problem:
        try:
            held = self._problem
            if not (held and held.is_current()):
                held = self._problem = self._load(held.problem if held else None)
        except ProblemError as error:
            raise self.located(error) from error
        except Fault as error:
            raise ProblemError(str(error), str(self.folder / FILE_NAME)) from error
        except OSError as error:
            raise ProblemError(f"{error.strerror}.", str(error.filename or self.folder)) from error
        return held.problem

    def _load(self, earlier: Problem | None) -> _Loaded:
        self.pictures()  # each of these says if its file is missing
        self.editor()
        files = selection.select(self.folder, self._cases(self.toml()), self.toml())
        state = files.state()
        frozen = snapshot.freeze(files)
        if earlier and earlier.snapshot == frozen:
            return _Loaded(earlier, files, state)
        return _Loaded(Problem(frozen, self.default_name, self._revision), files, state)

    def pictures(self) -> Path | None:
        """The file of drawing functions. It is read from here, and is in no snapshot."""
        toml = self.toml()
        name = toml.spec.pictures
        if not name:
            return None
        if not (name.endswith(".py") and (self.folder / name).is_file()):
            raise toml.error(["pictures"], f"there is no Python file {name} beside this one.")
        if toml.spec.python and self.folder / toml.spec.python == self.folder / name:
            raise toml.error(["pictures"], "give them a file of their own, apart from `python`.")
        return self.folder / name

    def editor(self) -> Path | None:
        """The script of its editor for the page. Like the pictures, it is in no snapshot."""
        toml = self.toml()
        name = toml.spec.editor
        if name and not (name.endswith(".js") and (self.folder / name).is_file()):
            raise toml.error(["editor"], f"there is no JavaScript file {name} beside this one.")
        return self.folder / name if name else None

    def located(self, error: ProblemError) -> ProblemError:
        return ProblemError(error.message, str(self.locate(error.file)), error.line)

    def locate(self, file: str) -> Path:
        """The user's own path for a file that was named within the problem or its case."""
        cases = self._cases(self._toml[1]).values() if self._toml else []
        names = [file, re.sub(r"^0/", "0.orig/", file)]
        paths = [place / name for place in [self.folder, *cases] for name in names]
        return next((path for path in paths if path.is_file()), paths[0])

    def _cases(self, toml: TomlFile) -> dict[str, Path]:
        """Where each case folder is, the uppermost layer first."""
        found = {}
        for case in (case for recipe in toml.recipes.values() for case in reversed(recipe.case)):
            if case.startswith(selection.TUTORIALS):
                tutorials = installation.tutorials_for(toml.spec)
                found[case] = Path(case.replace(selection.TUTORIALS, str(tutorials), 1))
            else:
                found[case] = self.folder / Path(case).expanduser()
        return found


def _state(path: Path) -> object:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_ctime_ns


class Catalogue:
    """The built-in problems, and those in `folders`: each a problem, or a folder of problems.

    Every call sees the files as they are now. Threads may share it.
    """

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self._folders = [folder.resolve() for folder in folders]
        for folder in self._folders:
            if not folder.is_dir():
                raise ProblemError("there is no such folder.", str(folder))
        self._source = functools.cache(Source)
        self._lock = threading.Lock()

    def names(self) -> list[str]:
        with self._lock:
            return sorted({source.name() for source in self._sources()})

    def get(self, name: str) -> Problem:
        """Raises KeyError for an unknown name, and ProblemError while the files are wrong."""
        with self._lock:
            return self._named(name).problem()

    def pictures(self, name: str) -> Path | None:
        with self._lock:
            return self._named(name).pictures()

    def editor(self, name: str) -> Path | None:
        with self._lock:
            return self._named(name).editor()

    def unnamed(self) -> list[str]:
        """Why `names` may lack a problem: a file that cannot be read, or a folder without one."""
        reasons = [
            f"{folder} holds no {FILE_NAME}, nor do the folders in it."
            for folder in self._folders
            if not _files_in(folder)
        ]
        with self._lock:
            for source in self._sources():
                try:
                    source.toml()
                except ProblemError as error:
                    reasons.append(str(source.located(error)))
                except OSError as error:
                    reasons.append(f"{source.folder / FILE_NAME}: {error.strerror}.")
        return reasons

    def _named(self, name: str) -> Source:
        matches = [source for source in self._sources() if source.name() == name]
        if not matches:
            raise KeyError(name)
        if len(matches) > 1:
            raise ProblemError(
                f"the name {name} also belongs to {matches[0].folder}. Choose another.",
                str(matches[1].folder / FILE_NAME),
            )
        return matches[0]

    def _sources(self) -> list[Source]:
        files = [file for folder in [BUILT_IN, *self._folders] for file in _files_in(folder)]
        return [self._source(file.parent) for file in dict.fromkeys(files)]


def _files_in(folder: Path) -> list[Path]:
    return list(folder.glob(FILE_NAME)) or sorted(folder.glob(f"*/{FILE_NAME}"))


def load_problem(folder: Path) -> Problem:
    return Source(folder.resolve()).problem()


def load_problems(*folders: Path) -> dict[str, Problem]:
    catalogue = Catalogue(folders)
    return {name: catalogue.get(name) for name in catalogue.names()}
