"""Opens an SQLite file safely: for its owner alone, on one node, with a journal that suits it."""

import contextlib
import fcntl
import os
import re
from pathlib import Path

import sqlalchemy as sa

from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.store.privacy import keep_private
from foamwright_service.store.tenancy import Tenancy

_MOUNTS = Path("/proc/self/mounts")
_LOCAL_FILE_SYSTEMS = "bcachefs btrfs ext2 ext3 ext4 f2fs overlay tmpfs xfs zfs".split()
_SETTINGS = "PRAGMA cache_size = -16000; PRAGMA foreign_keys = ON;"
# A write-ahead log needs shared memory, which SQLite's manual rules out on a network file system.
_WRITE_AHEAD = (
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
    "PRAGMA wal_autocheckpoint = 10000; PRAGMA journal_size_limit = 50000000;"
)
_ROLLBACK = "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL;"


class SqliteFile:
    def __init__(self, url: sa.URL, patience_s: float) -> None:
        self._path = Path(url.database or "").resolve()
        self.engine = sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            pool_use_lifo=True,
            max_overflow=-1,
            connect_args={"timeout": patience_s},
        )
        pragmas = _SETTINGS + (_WRITE_AHEAD if _is_local(self._path) else _ROLLBACK)
        sa.event.listen(self.engine, "connect", lambda new, _: new.executescript(pragmas))
        # Besides, SQLite does not wait for its lock when two processes both change the journal.
        with self._path.with_name("start.lock").open("w") as turn, contextlib.ExitStack() as undo:
            fcntl.flock(turn, fcntl.LOCK_EX)
            self._tenancy = Tenancy(self._path)
            undo.callback(self.close)
            if not self._path.exists():
                self._path.touch(mode=0o600)  # SQLite gives its other files the same mode
            for suffix in ("", "-wal", "-shm", "-journal"):
                keep_private(Path(f"{self._path}{suffix}"))
            self.engine.connect().close()
            undo.pop_all()
        self._inode = _inode(self._path)

    def check(self) -> None:
        """Raises StoreUnavailable unless the file is still ours to use."""
        # Open connections would go on writing to a deleted file, and new ones start an empty one.
        if self._inode != _inode(self._path):
            raise StoreUnavailable(
                f"{self._path} was moved, replaced or deleted while in use, or another machine "
                "took it over. Put it back, or restart the server."
            )
        self._tenancy.check()

    def close(self) -> None:
        self.engine.dispose()
        self._tenancy.close()


def _is_local(path: Path) -> bool:
    """Whether it is on a file system that is known to be the machine's own."""
    kinds = {}
    for line in os.fsdecode(_MOUNTS.read_bytes() if _MOUNTS.exists() else b"").splitlines():
        _, escaped, kind, *_ = line.split(" ")
        mount_point = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), escaped)
        kinds[Path(mount_point)] = kind
    nearest = next((kinds[place] for place in (path, *path.parents) if place in kinds), None)
    return nearest in _LOCAL_FILE_SYSTEMS


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None
