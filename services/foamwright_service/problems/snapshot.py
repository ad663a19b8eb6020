"""Frozen copies of problem folders, named by the fingerprint of their content.

Everything runs from a snapshot. So the user's folder is only ever read, an edit cannot reach a
solve that is under way, and a remote worker can be sent exactly what the gateway fingerprinted.
"""

import contextlib
import hashlib
import io
import os
import re
import shutil
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO

import zstandard

from foamwright_service.casekit import dictionary
from foamwright_service.errors import Fault, ProblemError
from foamwright_service.places import cache_dir
from foamwright_service.problems.toml_file import FILE_NAME, TomlFile

MAX_FILES = 20_000
MAX_BYTES = 4_000_000_000
TUTORIALS = "$FOAM_TUTORIALS"
KEEP_UNUSED_S = 30 * 86_400
_CLUTTER = re.compile(r"\..*|__pycache__|.*~")
_RESULTS = re.compile(r"postProcessing|dynamicCode|VTK|processors?\d+|log|log\..*|.*\.foam")
_ABSOLUTE = re.compile(r"(?<![\w.])/")
_TIME = re.compile(r"-?\d+(\.\d*)?(e[-+]?\d+)?")


def location(case: str) -> str:
    """Where a snapshot keeps a case folder, which may lie outside the problem's."""
    path = PurePosixPath(case)
    if path.is_absolute() or ".." in path.parts or case.startswith(("~", TUTORIALS)):
        return f"linked-{hashlib.sha256(case.encode()).hexdigest()[:8]}"
    return str(path)


def roots(folder: Path, cases: Mapping[str, Path], toml: TomlFile) -> dict[str, Path]:
    """What makes up a problem, by its place in the snapshot.

    Designs and results that lie beside `problem.toml` are left out where nothing can read them,
    so that saving one does not put every stored answer out of date.
    """
    is_whole = _may_read_anything(toml)
    found = {".": folder} if is_whole else {FILE_NAME: folder / FILE_NAME}
    for shape in toml.spec.shapes.values():
        if (folder / shape.baseline_file).is_file():
            found[shape.baseline_file] = folder / shape.baseline_file
    for case, path in cases.items():
        if not path.is_dir():
            raise toml.error(["case"], f"there is no folder {path}.")
        if not is_whole or location(case) != str(PurePosixPath(case)):
            found[location(case)] = path
    return found


def _may_read_anything(toml: TomlFile) -> bool:
    """Python may, and so may a step that is given an absolute path."""
    given = [step.run for recipe in toml.recipes.values() for step in recipe.steps]
    given += [value for recipe in toml.recipes.values() for value in recipe.environment.values()]
    return bool(toml.spec.python or toml.spec.pictures or any(map(_ABSOLUTE.search, given)))


def sources(folders: dict[str, Path]) -> dict[str, Path]:
    """The files in `folders`, without the results of earlier runs."""
    found = {}
    for place, folder in folders.items():
        prefix = "" if place == "." else f"{place}/"
        for name, path in _walk(folder, prefix) if folder.is_dir() else [(place, folder)]:
            found[name] = path
            if len(found) > MAX_FILES:
                raise ProblemError(f"holds more than {MAX_FILES:,} files.", str(folder))
    return dict(sorted(found.items()))


def _walk(folder: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    children = [child for child in os.scandir(folder) if not _CLUTTER.fullmatch(child.name)]
    if (control := folder / "system/controlDict").is_file():
        results = _results([child.name for child in children], control)
        children = [child for child in children if child.name not in results]
    for child in children:
        if child.is_dir():
            if child.is_symlink() and folder.resolve().is_relative_to(Path(child).resolve()):
                raise ProblemError("links to a folder that holds it. Remove it.", child.path)
            yield from _walk(Path(child), f"{prefix}{child.name}/")
        elif child.is_file():
            yield prefix + child.name, Path(child)


def _results(names: list[str], control: Path) -> set[str]:
    """What a run left. With `startFrom latestTime`, it would hide the design's own start fields."""
    times = {name: float(name) for name in names if _TIME.fullmatch(name)}
    text = control.read_text("latin-1") if times else ""
    start = dictionary.lookup(text, "startTime") or ""
    keep = {0.0 if "0.orig" in names else min(times.values(), default=0.0)}
    if dictionary.lookup(text, "startFrom") == "startTime" and _TIME.fullmatch(start):
        keep.add(float(start))
    later = {name for name, value in times.items() if value not in keep}
    return later | set(filter(_RESULTS.fullmatch, names))


def fingerprint(files: dict[str, Path]) -> str:
    total = hashlib.sha256()
    for name, path in files.items():
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        total.update(os.fsencode(name) + (b"\0x" if is_executable(path) else b"\0-") + content)
    return total.hexdigest()[:32]


def is_executable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o100)


def find(name: str) -> Path | None:
    """The snapshot with this fingerprint, if this machine has it."""
    if not re.fullmatch(r"[0-9a-f]{32}", name):
        return None
    try:
        os.utime(folder := _shelf() / name)
    except FileNotFoundError:
        return None
    return folder


def freeze(files: dict[str, Path]) -> Path:
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise ProblemError(f"the problem's files are larger than {MAX_BYTES / 1e9:g} GB.")

    def copy(target: Path) -> None:
        for name, path in files.items():
            with path.open("rb") as content:
                _write(content, target / name, is_executable(path))

    return find(fingerprint(files)) or _shelve(copy)


def pack(snapshot: Path) -> bytes:
    packed = io.BytesIO()
    with (
        zstandard.open(packed, "wb", closefd=False) as stream,
        tarfile.open(fileobj=stream, mode="w|") as tar,
    ):
        for name, path in sources({".": snapshot}).items():
            tar.add(path, name)
    return packed.getvalue()


def unpack(bundle: bytes, expected: str) -> Path:
    def extract(target: Path) -> None:
        with (
            zstandard.open(io.BytesIO(bundle), "rb") as stream,
            tarfile.open(fileobj=stream, mode="r|") as tar,
        ):
            tar.extractall(target, filter="data")

    try:
        snapshot = _shelve(extract)
    except (zstandard.ZstdError, tarfile.TarError) as error:
        raise Fault(f"The files of problem {expected} arrived damaged: {error}") from error
    if snapshot.name != expected:
        raise Fault(f"The files of problem {expected} arrived with fingerprint {snapshot.name}.")
    return snapshot


def _write(content: IO[bytes], path: Path, executable: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(0o755 if executable else 0o644)


def _shelf() -> Path:
    return cache_dir() / "problems"


def _shelve(fill: Callable[[Path], None]) -> Path:
    """Names the copy by what was copied, since the source may change meanwhile."""
    _shelf().mkdir(parents=True, exist_ok=True)
    for old in _shelf().iterdir():
        with contextlib.suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > KEEP_UNUSED_S:
                shutil.rmtree(old)
    with tempfile.TemporaryDirectory(dir=_shelf()) as holder:
        (draft := Path(holder) / "draft").mkdir()
        fill(draft)
        snapshot = _shelf() / fingerprint(sources({".": draft}))
        try:
            draft.rename(snapshot)
        except OSError:
            if not snapshot.is_dir():  # otherwise another process was first
                raise
    return snapshot
