"""The large files that many solves' archives have in common, of which a store keeps one copy.

Such an archive begins with an index, from each file's SHA-256 to its original in the cache. The
cache may be cleared, so a store copies the originals when it takes the archive in.

    shared/files/DIGEST.zst       one file
    shared/indexes/INDEX/index    an index that some archives have
    shared/indexes/INDEX/ARCHIVE  an empty file for each of them
"""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Self

import zstandard

from foamwright_service.places import cache_dir

Index = Mapping[str, str]
_CHUNK = 1 << 20


class SharedFiles:
    """Those of the store whose archives are in `artefacts`, each one folder further down."""

    def __init__(self, artefacts: Path) -> None:
        self._folder = artefacts / "shared"
        self._files = self._folder / "files"
        self._indexes = self._folder / "indexes"

    @classmethod
    def of(cls, archive: Path) -> Self:
        return cls(archive.parent.parent)

    def open(self, digest: str, index: Index) -> IO[bytes]:
        """An archive that is in no store reads the original."""
        kept = self._path(digest)
        return zstandard.open(kept, "rb") if kept.exists() else _original(index[digest]).open("rb")

    def add(self, archive: str, index: Index) -> None:
        """Raises OSError if a file can be neither found here nor copied."""
        if not index:
            return
        with self._locked():
            folder = self._folder_of(index)
            if not (folder / "index").exists():
                for digest, original in index.items():
                    self._copy(digest, original)
                folder.mkdir(parents=True, exist_ok=True)
                (folder / "draft").write_text(json.dumps(sorted(index)))
                (folder / "draft").replace(folder / "index")
            (folder / archive).touch()

    def remove(self, archive: str, index: Index) -> int:
        """Deletes the files that only this archive needed, and gives the bytes that it freed."""
        if not index:
            return 0
        with self._locked():
            folder = self._folder_of(index)
            (folder / archive).unlink(missing_ok=True)
            if not folder.is_dir() or any(path.name != "index" for path in folder.iterdir()):
                return 0
            (folder / "index").unlink(missing_ok=True)
            folder.rmdir()
            needed = set()
            for other in self._indexes.glob("*/index"):
                needed.update(json.loads(other.read_text()))
            before = self.size()
            for digest in index.keys() - needed:
                self._path(digest).unlink(missing_ok=True)
            return before - self.size()

    def size(self) -> int:
        total = 0
        for path in self._files.glob("*.zst"):
            with contextlib.suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    def _copy(self, digest: str, original: str) -> None:
        if self._path(digest).exists():
            return
        found = hashlib.sha256()
        with tempfile.TemporaryDirectory(dir=self._folder) as holder:
            draft = Path(holder, "draft")
            with (
                _original(original).open("rb") as source,
                zstandard.open(draft, "wb", zstandard.ZstdCompressor(level=1)) as target,
            ):
                for chunk in iter(lambda: source.read(_CHUNK), b""):
                    found.update(chunk)
                    target.write(chunk)
            if found.hexdigest() != digest:
                raise OSError(0, f"{original} in the cache is not what the worker had")
            draft.replace(self._path(digest))

    def _path(self, digest: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise OSError(0, "an archive's index is damaged")
        return self._files / f"{digest}.zst"

    def _folder_of(self, index: Index) -> Path:
        return self._indexes / hashlib.sha256(" ".join(sorted(index)).encode()).hexdigest()[:32]

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self._files.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


def _original(name: str) -> Path:
    """The name comes from a worker, so it may not lead out of the cache."""
    path = Path(os.path.normpath(cache_dir() / name))
    if not path.is_relative_to(cache_dir()):
        raise OSError(0, "an archive's index is damaged")
    return path
