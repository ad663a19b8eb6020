"""Frozen copies of problems, named by the fingerprint of their content.

Everything runs from a snapshot. So the user's folder is only ever read, an edit cannot reach a
solve that is under way, and a remote worker can be sent exactly what the gateway fingerprinted.
Only its owner can read a snapshot, so none is more readable than its source.
"""

import contextlib
import functools
import hashlib
import io
import json
import os
import re
import shutil
import tarfile
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import zstandard

from foamwright_service.errors import Fault, ProblemError
from foamwright_service.places import cache_dir
from foamwright_service.problems.selection import Selection

MAX_BYTES = 4_000_000_000
KEEP_UNUSED_S = 30 * 86_400
_MANIFEST = "beyond-the-case.json"


@dataclass(frozen=True)
class Manifest:
    """What a snapshot knows of the world around its cases. See `Selection` for the fields."""

    outside: dict[str, str] = field(default_factory=dict)  # a hash of each file
    homes: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, snapshot: Path) -> Self:
        path = snapshot / _MANIFEST
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def provide(self, home: Path) -> None:
        """Files that are named by an absolute path are read where they lie, so they are checked.

        Those under `~` are linked into `home`, which stands for it while the steps run.
        """
        for name, expected in self.outside.items():
            path = Path(name).expanduser()
            if not path.is_file() or _digest(path).hex() != expected:
                raise Fault(
                    f"A step uses {name}, which is missing here or has changed since the design "
                    "was submitted. Name it by a relative path, and it is copied with the case. "
                    "A step should write only inside the case."
                )
            link = home / name.removeprefix("~/")
            if name.startswith("~/") and not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)


def contents(folder: Path) -> dict[str, Path]:
    """The files and the empty folders in a snapshot, or in a folder of one."""
    found = {}
    for parent, folders, files in os.walk(folder):
        if "__pycache__" in folders:
            folders.remove("__pycache__")
        for path in [Path(parent, name) for name in files] if files or folders else [Path(parent)]:
            found[str(path.relative_to(folder))] = path
    return {name: path for name, path in sorted(found.items()) if name != "."}


def find(name: str) -> Path | None:
    """The snapshot with this fingerprint, if this machine has it."""
    if not re.fullmatch(r"[0-9a-f]{32}", name):
        return None
    folder = _shelf() / name
    try:
        os.utime(folder)
    except FileNotFoundError:
        return None
    return folder


def freeze(selection: Selection) -> Path:
    files = selection.files
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise ProblemError(f"the problem's files are larger than {MAX_BYTES / 1e9:g} GB.")
    outside = {name: _digest(path).hex() for name, path in selection.outside.items()}
    manifest = Manifest(outside, selection.homes)
    written = json.dumps(asdict(manifest)).encode() if manifest != Manifest() else b""

    def copy(target: Path) -> None:
        for name, path in files.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                (target / name).mkdir(exist_ok=True)
            else:
                shutil.copyfile(path, target / name)
                (target / name).chmod(0o700 if _is_executable(path) else 0o600)
        if written:
            (target / _MANIFEST).write_bytes(written)

    return find(_fingerprint(files, written)) or _shelve(copy)


def pack(snapshot: Path) -> bytes:
    packed = io.BytesIO()
    with (
        zstandard.open(packed, "wb", closefd=False) as stream,
        tarfile.open(fileobj=stream, mode="w|") as tar,
    ):
        for name, path in contents(snapshot).items():
            tar.add(path, name, recursive=False)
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


def _fingerprint(files: Mapping[str, Path], manifest: bytes) -> str:
    """A folder counts only if it is empty, which is all that a copy shows of it."""
    holders = {str(parent) for name in files for parent in Path(name).parents}
    total = hashlib.sha256(manifest)
    for name in sorted(files.keys() - holders):
        path = files[name]
        total.update(os.fsencode(name) + b"\0")
        if not path.is_dir():
            total.update((b"x" if _is_executable(path) else b"-") + _digest(path))
    return total.hexdigest()[:32]


def _digest(path: Path) -> bytes:
    status = path.stat()
    return _digest_of_version(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@functools.lru_cache(maxsize=50_000)
def _digest_of_version(path: Path, _version: object) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _is_executable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o100)


def _shelf() -> Path:
    shelf = cache_dir() / "problems"
    if shelf.is_dir() and shelf.stat().st_mode & 0o077:  # as an older release left it
        shelf.chmod(0o700)
    return shelf


def _shelve(fill: Callable[[Path], None]) -> Path:
    """Names the copy by what was copied, since the source may change meanwhile."""
    _shelf().mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in _shelf().iterdir():
        with contextlib.suppress(FileNotFoundError):
            if time.time() - old.stat().st_mtime > KEEP_UNUSED_S:
                shutil.rmtree(old)
    with tempfile.TemporaryDirectory(dir=_shelf()) as holder:
        draft = Path(holder) / "draft"
        draft.mkdir(mode=0o700)
        fill(draft)
        files = contents(draft)
        manifest = files.pop(_MANIFEST, None)
        snapshot = _shelf() / _fingerprint(files, manifest.read_bytes() if manifest else b"")
        try:
            draft.rename(snapshot)
        except OSError:
            if not snapshot.is_dir():  # otherwise another process was first
                raise
    return snapshot
