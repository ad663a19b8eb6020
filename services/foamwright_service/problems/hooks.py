"""A problem's optional Python functions."""

import importlib
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any

from foamwright_service.casekit.stages import Hook, Stage
from foamwright_service.errors import Cancelled, Fault, Infeasible, ProblemError

# A function of one of these names needs no mark, and comes first in its stage.
_NAMED = {Stage.GEOMETRY: "build", Stage.INITIAL_FIELDS: "inspect"}


def places_of(error: Exception) -> list[tuple[str, int | None]]:
    """The files and lines that an exception passed through, the innermost last."""
    places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    return places


def _is_unmarked(function: object) -> bool:
    """A module that is imported as `inspect` is no hook."""
    return callable(function) and not any(stage.has(function) for stage in Stage)


class Hooks:
    """Imports the snapshot as a package of its own, so that no two problems share a module."""

    def __init__(self, snapshot: Path, file: str | None) -> None:
        self._snapshot = snapshot
        self._file = file or ""
        self._module: types.ModuleType | None = None
        if file:
            package = types.ModuleType(f"foamwright_problem_{snapshot.name}")
            package.__path__ = [str(snapshot)]
            sys.modules.setdefault(package.__name__, package)
            parts = PurePosixPath(file).with_suffix("").parts
            self._module = self._run(importlib.import_module, ".".join([package.__name__, *parts]))

    def has(self, name: str) -> bool:
        return hasattr(self._module, name)

    def call(self, name: str, *arguments: Any) -> Any:
        """What the function returns, or None if the problem does not define it."""
        return self._run(getattr(self._module, name), *arguments) if self.has(name) else None

    def at(self, stage: Stage) -> list[Hook]:
        """The functions of a stage, in the order of the file."""
        names = vars(self._module) if self._module else {}
        by_name = [each for name, each in names.items() if name == _NAMED.get(stage)]
        marked = [each for each in names.values() if stage.has(each)]
        return list(dict.fromkeys([*filter(_is_unmarked, by_name), *marked]))

    @property
    def writes_files(self) -> bool:
        """Whether Python may put a design into the case by itself."""
        return self.has("build") or any(
            not _is_unmarked(hook) for stage in Stage for hook in self.at(stage)
        )

    def run_stage(self, stage: Stage, case: Path, values: dict[str, Any]) -> None:
        for hook in self.at(stage):
            self._run(hook, case, values)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (Infeasible, Fault, Cancelled):
            raise
        except Exception as error:
            own = [
                (str(Path(file).relative_to(self._snapshot)), line)
                for file, line in places_of(error)
                if Path(file).is_relative_to(self._snapshot)
            ]
            place = own[-1] if own else (self._file, None)
            raise ProblemError(f"{type(error).__name__}: {error}", *place) from error
