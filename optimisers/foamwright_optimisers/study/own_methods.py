"""A user's own method, named `mine.py:Mine` or `package.module:search`.

Only a study loads these. A server knows no method but those of the registry.
"""

import ast
import contextlib
import difflib
import functools
import hashlib
import importlib.util
import inspect
import os
import random
import sys
import traceback
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright.errors import FoamwrightError
from foamwright_optimisers.contract import Optimiser
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.own_loop import OwnLoop
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.space import Space

# What this process has loaded so far, of any study.
_added_folders: set[str] = set()
_users_files: set[str] = set()


def is_own(method: str) -> bool:
    return ":" in method


class OwnMethod:
    """Loads it afresh, so that no run sees what another left in the file's globals.

    `folder` is the study file's. A mistake raises SettingError, with its file and line.
    """

    def __init__(self, method: str, folder: Path) -> None:
        self.method = method
        place, _, name = method.rpartition(":")
        self._sources: list[Path] = []
        try:
            module = self._load(place, folder.resolve())
        except SettingError:
            raise
        except (Exception, SystemExit) as error:
            raise SettingError(f"Cannot load {method}. {self.explain(error)}") from error
        self._definition = _definition(module, place, name)
        self.revision = _digest(self._sources)

    def check(self, options: Mapping[str, Any]) -> None:
        """Raise if it cannot be called as a study will call it."""
        arguments = ["space", "budget", "seed"]
        if not inspect.isclass(self._definition):
            arguments.insert(0, "f")
        try:
            inspect.signature(self._definition).bind(*arguments, **options)
        except TypeError as error:
            raise SettingError(
                f"{self.method} must take ({', '.join([*arguments, *options])}): {error}."
            ) from None

    def create(self, space: Space, settings: Settings) -> Optimiser:
        # A method that draws from the global generators must still repeat, or it cannot resume.
        random.seed(settings.seed)
        np.random.seed(settings.seed % 2**32)
        configured = functools.partial(self._definition, **settings.options)
        if inspect.isclass(self._definition):
            optimiser: Optimiser = configured(space, settings.budget, settings.seed)
        else:
            optimiser = OwnLoop(configured, space, settings.budget, settings.seed)
        optimiser.revision = self.revision
        return optimiser

    def explain(self, error: BaseException) -> str:
        """The error, after the last line of the user's code that it passed through."""
        if isinstance(error, SyntaxError):
            return f"{error.filename}, line {error.lineno}: SyntaxError: {error.msg}"
        is_ours = isinstance(error, FoamwrightError)
        text = str(error) if is_ours else f"{type(error).__name__}: {error}"
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if Path(frame.filename) in self._sources:
                return f"{frame.filename}, line {frame.lineno}, in {frame.name}: {text}"
        return text

    def _load(self, place: str, folder: Path) -> types.ModuleType:
        if place.endswith(".py"):
            path = (folder / os.path.expanduser(place)).resolve()  # noqa: PTH111
            if not path.is_file():
                raise SettingError(f"There is no file {path}, which {self.method} names.")
            return self._run_file(path)
        self._prepare_imports(folder, _files_of(place, folder))
        module = importlib.import_module(place)
        if not self._sources and str(module.__file__).endswith(".py"):
            self._sources = [Path(str(module.__file__))]
        return module

    def _run_file(self, path: Path) -> types.ModuleType:
        self._prepare_imports(path.parent, [path])
        # Under a name of its own, so that a file called random.py replaces no library.
        module = types.ModuleType(f"foamwright_own_{path.stem}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        return module

    def _prepare_imports(self, folder: Path, files: list[Path]) -> None:
        """Let the files import their neighbours, as those are now."""
        self._sources = _with_neighbours(files, folder)
        # Last on the path, so that no neighbour replaces a library. Another study's folder goes.
        sys.path[:] = [entry for entry in sys.path if entry not in _added_folders]
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
            _added_folders.add(str(folder))
        _users_files.update(map(str, self._sources))
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if file in _users_files and name != "__main__":
                del sys.modules[name]
        for source in self._sources:
            # Python would miss an edit that keeps a file's size and falls in the same second.
            with contextlib.suppress(OSError):
                Path(importlib.util.cache_from_source(str(source))).unlink()
        importlib.invalidate_caches()


def _definition(module: types.ModuleType, place: str, name: str) -> Any:
    if not hasattr(module, name):
        close = difflib.get_close_matches(name, vars(module), n=1)
        guess = f" Did you mean {close[0]}?" if close else ""
        raise SettingError(f"{place} has no class or function {name!r}.{guess}")
    found = getattr(module, name)
    is_sound = issubclass(found, Optimiser) if inspect.isclass(found) else callable(found)
    if not is_sound or inspect.isgeneratorfunction(found) or inspect.iscoroutinefunction(found):
        raise SettingError(
            f"{place}:{name} is no method. Give a subclass of foamwright_optimisers.Optimiser, or "
            "a plain function search(f, space, budget, seed)."
        )
    return found


def _files_of(module: str, folder: Path) -> list[Path]:
    """Of a module or its whole package, if that lies in the folder."""
    top = folder / module.partition(".")[0]
    if (top / "__init__.py").is_file():
        return sorted(top.rglob("*.py"))
    candidates = [top.with_suffix(".py"), folder / f"{module.replace('.', '/')}.py"]
    return [path for path in candidates if path.is_file()][:1]


def _with_neighbours(files: list[Path], folder: Path) -> list[Path]:
    """The files, and those of the folder that they import, directly or not."""
    found = list(files)
    for file in found:  # The list grows as we go.
        for node in ast.walk(ast.parse(file.read_bytes(), file)):
            modules = []
            if isinstance(node, ast.Import):
                modules = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules = [f"{node.module}.{alias.name}" for alias in node.names] + [node.module]
            for module in modules:
                found += [path for path in _files_of(module, folder) if path not in found]
    return found


def _digest(files: list[Path]) -> str:
    """Of the code alone: comments and layout do not count."""
    code = "\n".join(ast.unparse(ast.parse(file.read_bytes())) for file in files)
    return hashlib.sha256(code.encode()).hexdigest()[:12]
