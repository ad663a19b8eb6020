"""Meshes once: what a program made of a case is kept, and given to every case that is the same.

"The same" is found by watching, not by guessing. The program's *inputs* are the files that it
opened, changed or removed. Another case gets the kept result if it has the same names of files,
and the same content in those inputs. So a design that enters only `0/U` shares the work of
blockMesh and snappyHexMesh, but not that of potentialFoam.

    meshes/RECIPE/inputs-….json        one for each set of inputs that has been seen
    meshes/RECIPE/CONTENT/files/…      what the program wrote, given that content of its inputs
    meshes/RECIPE/CONTENT/changes.json the names of those files, and of what it removed
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from foamwright_service.casekit import dictionary
from foamwright_service.places import cache_dir
from foamwright_service.reuse.opened import OpenedFiles
from foamwright_service.reuse.spares import LARGE_BYTES, Spares, signature

RESULTS_KEPT = 8  # for each recipe: enough for the designs that are being solved at several points
KEEP_UNUSED_S = 7 * 86_400
MAX_BYTES = 20e9
_LEFT_FREE_BYTES = 1e9
# Compiled code holds the path of its case, and OpenFOAM makes it again when it is missing.
_LEFT_OUT = re.compile(r"(^|/)(log|log\.[^/]*|dynamicCode)$")
_OUTSIDE_INCLUDE = re.compile(rb'#s?include\w*\s+"(/|~|\$\{?(HOME|TMPDIR))')
_FOLDER = (0,)
_REUSED = "reused"
_TRY_AGAIN_AFTER_S = 600

State = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class _Changes:
    folders: list[str]
    files: list[str]
    removed: list[str]


def made_once(
    case: Path,
    recipe: object,
    make: Callable[[], object],
    spares: Spares,
    *,
    log: Path | None = None,
    runs_functions: bool = True,
) -> None:
    """Calls `make`, or else puts what it made before into `case`, and what it said into `log`.

    `recipe` is JSON that names all that decides the result besides the case's files. Most
    programs open controlDict; for one that does not run its `functions`, those are no input.
    """
    before = _state(case)
    folder = _shelf() / _hash([recipe, sorted(before)])

    def digest(name: str) -> str:
        if not runs_functions and name.endswith("system/controlDict"):
            return _hash(_without_functions((case / name).read_text("latin-1")))
        return spares.digest(case / name)

    for listed in folder.glob("inputs-*.json"):
        with contextlib.suppress(FileNotFoundError):  # none is kept, or it has just been dropped
            names = json.loads(listed.read_text())
            _restore(folder / _hash({name: digest(name) for name in names}), case, log, spares)
            return

    # The program may overwrite an input, so all are hashed first. Originals are hashed only once.
    digests = {name: digest(name) for name, state in before.items() if state != _FOLDER}
    try:
        watch = OpenedFiles([case, *(case / name for name in before if name not in digests)])
    except OSError:
        make()
        return
    with watch:
        make()
        opened = watch.paths()
    if opened is None:
        return
    after = _state(case)
    inputs = {
        name: content
        for name, content in digests.items()
        if case / name in opened or after.get(name) != before[name]
    }
    changes = _changes(before, after)
    with contextlib.suppress(OSError):  # a full or read-only cache only costs time
        if _is_self_contained(case, after, inputs, changes) and _has_room(folder):
            _keep(folder, inputs, changes, case, log)


def _shelf() -> Path:
    return cache_dir() / "meshes"


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _without_functions(control: str) -> str:
    functions = dictionary.entries(control).get("functions")
    return control[: functions.start] + control[functions.end :] if functions else control


def _state(case: Path) -> State:
    """A link to a folder counts as a folder, whose files are found where they really are."""
    state: State = {}
    for parent, folders, files in os.walk(case):
        folders[:] = [name for name in folders if not _LEFT_OUT.search(name)]
        for name in [*folders, *files]:
            path = Path(parent, name)
            if not _LEFT_OUT.search(name):
                state[str(path.relative_to(case))] = signature(path) if path.is_file() else _FOLDER
    return state


def _changes(before: State, after: State) -> _Changes:
    changed = sorted(name for name, state in after.items() if before.get(name) != state)
    return _Changes(
        folders=[name for name in changed if after[name] == _FOLDER],
        files=[name for name in changed if after[name] != _FOLDER],
        removed=sorted(before.keys() - after.keys(), reverse=True),
    )


def _restore(result: Path, case: Path, log: Path | None, spares: Spares) -> None:
    """Leaves the case as it was if the result is dropped while we copy it."""
    changes = _Changes(**json.loads((result / "changes.json").read_text()))
    os.utime(result)
    os.utime(result.parent)
    (result.parent / _REUSED).touch()
    if log:
        shutil.copyfile(result / "log", log)
    with tempfile.TemporaryDirectory(dir=case) as arriving:
        for number, name in enumerate(changes.files):
            spares.place(result / "files" / name, Path(arriving, str(number)))
        for name in changes.removed:
            if (case / name).is_dir() and not (case / name).is_symlink():
                shutil.rmtree(case / name)
            else:
                (case / name).unlink()
        for name in changes.folders:
            (case / name).mkdir()
        for number, name in enumerate(changes.files):
            spares.move(Path(arriving, str(number)), case / name)


def _has_room(folder: Path) -> bool:
    """Where every design has a mesh of its own, keeping more of them would only cost time."""
    results = _results(folder)
    if len(results) < RESULTS_KEPT or (folder / _REUSED).exists():
        return True
    return time.time() - results[-1].stat().st_mtime > _TRY_AGAIN_AFTER_S


def _keep(
    folder: Path, inputs: dict[str, str], changes: _Changes, case: Path, log: Path | None
) -> None:
    if not folder.is_dir():
        _shelf().mkdir(mode=0o700, parents=True, exist_ok=True)
        _sweep()
        folder.mkdir(exist_ok=True)
    size = sum((case / name).stat().st_size for name in changes.files)
    if shutil.disk_usage(folder).free - size < _LEFT_FREE_BYTES:
        return
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as holder:
        draft = Path(holder, "result")
        draft.mkdir()
        for name in changes.files:
            (draft / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(case / name, draft / "files" / name)
        (draft / "changes.json").write_text(json.dumps(asdict(changes)))
        if log:
            shutil.copyfile(log, draft / "log")
        names = sorted(inputs)
        Path(holder, "inputs").write_text(json.dumps(names))
        Path(holder, "inputs").replace(folder / f"inputs-{_hash(names)}.json")
        draft.rename(folder / _hash(inputs))
    for result in _results(folder)[RESULTS_KEPT:]:
        _drop(result)
        (folder / _REUSED).unlink(missing_ok=True)


def _results(folder: Path) -> list[Path]:
    return _newest_first(path.parent for path in folder.glob("[!.]*/changes.json"))


def _is_self_contained(case: Path, after: State, inputs: Iterable[str], changes: _Changes) -> bool:
    """Whether we could watch all that it read, and all that it wrote would fit another case."""
    links = {name for name in after if (case / name).is_symlink()}
    if any(not (case / name).resolve().is_relative_to(case) for name in links):
        return False
    if links.intersection([*changes.folders, *changes.files]):
        return False
    if any(_OUTSIDE_INCLUDE.search(_if_small(case / name)) for name in inputs):
        return False
    return not any(os.fsencode(case) in _if_small(case / name) for name in changes.files)


def _if_small(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() and path.stat().st_size < LARGE_BYTES else b""


def _sweep() -> None:
    total = 0
    for folder in _newest_first(_shelf().iterdir()):
        total += sum(path.stat().st_size for path in folder.rglob("*"))
        if total > MAX_BYTES or time.time() - folder.stat().st_mtime > KEEP_UNUSED_S:
            _drop(folder)


def _newest_first(folders: Iterable[Path]) -> list[Path]:
    return sorted(folders, key=lambda folder: folder.stat().st_mtime, reverse=True)


def _drop(folder: Path) -> None:
    """Takes it away in one step, so that nobody finds a part of it."""
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as holder:
        folder.rename(Path(holder, "dropped"))
