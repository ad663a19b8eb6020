"""Puts large files into a case without copying them each time.

A link would let a step write through to the original. So a case gets a real copy, which nobody
else can reach. If the copy is unchanged when the attempt ends, it is moved to a shelf of spares,
and the next attempt moves it into its own case. A move is atomic, so no two attempts hold the same
copy, and one that is killed only loses its own.
"""

import contextlib
import filecmp
import functools
import hashlib
import os
import shutil
import stat
import time
from pathlib import Path

from foamwright_service.places import cache_dir

LARGE_BYTES = 250_000
_KEEP_UNUSED_S = 86_400
_SWEEP_EVERY_S = 60
_ORIGINAL = "original"


class Spares:
    """The large files of one attempt, whose scratch folder lies in `temporary`.

    An original must never change. Those in snapshots and among the kept meshes do not.
    """

    def __init__(self, temporary: Path) -> None:
        self._temporary = temporary
        self._placed: dict[Path, tuple[Path, tuple[int, ...]]] = {}

    def place(self, original: Path, target: Path) -> None:
        """Makes `target` a copy of `original`."""
        if original.stat().st_size < LARGE_BYTES:
            shutil.copy(original, target)
            return
        if not self._take(original, target):
            shutil.copy(original, target)
        # The clock of a file system is coarse. From an earlier time, even a prompt write shows.
        earlier = time.time() - 2
        os.utime(target, (earlier, earlier))
        self._placed[target] = (original, signature(target))

    def move(self, path: Path, target: Path) -> None:
        """Renames a copy that has just been placed."""
        path.replace(target)
        if path in self._placed:
            original, _ = self._placed.pop(path)
            self._placed[target] = (original, signature(target))

    def originals(self, case: Path) -> dict[Path, Path]:
        """The original of each large file in `case` that is unchanged, or that a step copied."""
        if not self._placed:
            return {}
        by_size = {state[1]: original for original, state in self._placed.values()}
        found = {}
        for path in case.rglob("*"):
            original = by_size.get(path.lstat().st_size)
            if self._is_untouched(path):
                found[path] = self._placed[path][0]
            elif original and original.exists() and filecmp.cmp(original, path, shallow=False):
                found[path] = original
        return found

    def digest(self, path: Path) -> str:
        """The SHA-256 of a file in the case."""
        if self._is_untouched(path):
            with contextlib.suppress(FileNotFoundError):
                return digest_of_original(self._placed[path][0])
        return _digest(path)

    def give_back(self) -> None:
        """Shelves the unchanged copies. No program of the attempt may still be running."""
        for path, (original, _) in self._placed.items():
            with contextlib.suppress(OSError):
                if self._is_untouched(path):
                    self._shelve(path, original)
        self._placed.clear()

    def _is_untouched(self, path: Path) -> bool:
        return path in self._placed and path.exists() and signature(path) == self._placed[path][1]

    def _take(self, original: Path, target: Path) -> bool:
        with contextlib.suppress(OSError):
            for spare in self._folder_of(original).glob("copy-*"):
                with contextlib.suppress(FileNotFoundError):  # another attempt was first
                    spare.rename(target)
                    return True
        return False

    def _shelve(self, path: Path, original: Path) -> None:
        folder = self._folder_of(original)
        if not folder.is_dir():
            _sweep(self._shelf)
            folder.mkdir()
            (folder / _ORIGINAL).symlink_to(original)
        path.rename(folder / f"copy-{os.urandom(8).hex()}")

    def _folder_of(self, original: Path) -> Path:
        name = f"{original} {original.stat().st_mtime_ns}"
        return self._shelf / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]

    @functools.cached_property
    def _shelf(self) -> Path:
        """A move cannot leave its file system, so the cache serves only if it is on the same."""
        shelf = cache_dir() / "spares"
        if cache_dir().stat().st_dev != self._temporary.stat().st_dev:
            shelf = self._temporary / f"foamwright-spares-{os.getuid()}"
        shelf.mkdir(mode=0o700, exist_ok=True)
        status = shelf.lstat()
        if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
            raise PermissionError(f"{shelf} is not a folder of ours")
        return shelf


def signature(path: Path) -> tuple[int, ...]:
    """Changes when a file is written, replaced, linked or given another mode."""
    status = path.lstat()
    return (
        status.st_ino,
        status.st_size,
        status.st_mode,
        status.st_nlink,
        status.st_mtime_ns,
        status.st_ctime_ns,
    )


def digest_of_original(original: Path) -> str:
    """The SHA-256 of a file that never changes, which a process works out only once."""
    return _remembered_digest(original, original.stat().st_mtime_ns)


@functools.lru_cache(maxsize=20_000)
def _remembered_digest(original: Path, _written_ns: int) -> str:
    return _digest(original)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _sweep(shelf: Path) -> None:
    """Drops the spares that are no longer used, or whose original has gone."""
    stamp = shelf / "swept"
    if stamp.exists() and time.time() - stamp.stat().st_mtime < _SWEEP_EVERY_S:
        return
    stamp.touch()
    for folder in shelf.iterdir():
        with contextlib.suppress(FileNotFoundError):
            is_unused = time.time() - folder.stat().st_mtime > _KEEP_UNUSED_S
            if folder.is_dir() and (is_unused or not (folder / _ORIGINAL).exists()):
                shutil.rmtree(folder)
