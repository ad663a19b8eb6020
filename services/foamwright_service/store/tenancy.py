"""Keeps an SQLite file to one node at a time, without relying on file locks between nodes.

A cluster's home folders are on NFS or Lustre, where a lock may reach only its own node, and each
node has its own cache of the file. SQLite would then let two nodes overwrite each other's pages.

Each process leaves a claim in a folder beside the database, and only then looks for the claims of
other nodes. So of two nodes that start together, at least one sees the other. A claim is rewritten
every few seconds. One that stays the same for long was left by a node that has died or frozen.
"""

import contextlib
import fcntl
import hashlib
import logging
import os
import random
import shutil
import socket
import threading
import time
from pathlib import Path

from foamwright_service.store.errors import StoreUnavailable

_BEAT_S = 2.0
_SILENCE_S = 20.0
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_log = logging.getLogger(__name__)

Claims = dict[Path, bytes]


class Tenancy:
    """Raises StoreUnavailable if another node uses `database`.

    The processes of one node must create theirs in turn. They may then all use the file.
    """

    def __init__(self, database: Path) -> None:
        self._database = database
        self._folder = database.with_name(f"{database.name}.users")
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._node = _node_of(self._folder)
        self._claim = self._folder / f"{self._node}-{os.urandom(8).hex()}"
        self._forget_the_dead_of_this_node()
        self._acquire()
        self._renewed_at = time.time()
        self._is_closed = threading.Event()
        threading.Thread(target=self._keep_renewing, name="tenancy", daemon=True).start()

    def check(self) -> None:
        """After a pause, such as a suspended job's, makes sure that no node has taken over."""
        if self._has_paused():
            self._renew()

    def close(self) -> None:
        self._is_closed.set()
        self._withdraw()

    def _acquire(self) -> None:
        silent: Claims = {}
        while True:
            self._announce()
            others = self._claims_of_other_nodes()
            if others.items() <= silent.items():
                break
            self._withdraw()
            silent = self._wait_for_silence(others)
        is_first_here = list(self._folder.glob(f"{self._node}-*")) == [self._claim]
        if others and is_first_here:
            _fence_off_open_copies(self._database)
        for claim in others:
            claim.unlink(missing_ok=True)

    def _announce(self) -> None:
        self._held = self._claim.open("xb", buffering=0)
        fcntl.flock(self._held, fcntl.LOCK_EX)  # tells this node's processes that we are alive
        self._held.write(_signature())
        os.fsync(self._held.fileno())

    def _withdraw(self) -> None:
        self._held.close()
        self._claim.unlink(missing_ok=True)

    def _wait_for_silence(self, claims: Claims) -> Claims:
        """Gives the claims that stay as they are. It reads no other node's clock."""
        deadline = time.monotonic() + _SILENCE_S
        while claims and time.monotonic() < deadline:
            # At random, so that two nodes which both stepped back do not return together.
            time.sleep(random.uniform(0, _BEAT_S / 4))
            latest = _read(list(claims))
            for claim, signature in latest.items():
                if claims[claim] and signature != claims[claim]:
                    raise StoreUnavailable(_in_use(self._database, signature))
            claims = latest
        return claims

    def _claims_of_other_nodes(self) -> Claims:
        paths = self._folder.glob("[!.]*")  # NFS keeps a deleted, open file as .nfs…
        return _read([path for path in paths if not path.name.startswith(self._node)])

    def _forget_the_dead_of_this_node(self) -> None:
        for claim in self._folder.glob(f"{self._node}-*"):
            with contextlib.suppress(BlockingIOError, FileNotFoundError), claim.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                claim.unlink()

    def _keep_renewing(self) -> None:
        while not self._is_closed.wait(_BEAT_S):
            with contextlib.suppress(StoreUnavailable):  # `check` reports it to those who ask
                self._renew()

    def _has_paused(self) -> bool:
        """By the wall clock, which runs on while the machine sleeps."""
        return abs(time.time() - self._renewed_at) > _SILENCE_S / 2

    def _renew(self) -> None:
        """As at the start, our sign of life comes first, and the look for others after it."""
        began = time.time()
        try:
            with self._claim.open("r+b") as file:
                file.write(_signature())
            is_ours = not (self._has_paused() and self._claims_of_other_nodes())
        except FileNotFoundError:
            is_ours = False
        except OSError as error:
            raise StoreUnavailable(f"{self._folder} cannot be used: {error.strerror}.") from error
        if not is_ours:
            raise StoreUnavailable(
                f"Another machine has taken over {self._database} while this one was paused or "
                "cut off. Restart the server."
            )
        self._renewed_at = began


def _node_of(folder: Path) -> str:
    """The same for processes that share locks and a cache: those of one kernel and one mount."""
    boot = _BOOT_ID.read_text() if _BOOT_ID.exists() else ""
    facts = f"{socket.gethostname()} {boot} {folder.stat().st_dev}"
    return hashlib.sha256(facts.encode()).hexdigest()[:16]


def _signature() -> bytes:
    """It differs at each call, and keeps its length, so that renewing needs no room on the disk."""
    return f"{socket.gethostname()} (process {os.getpid()})\n{os.urandom(8).hex()}\n".encode()


def _read(paths: list[Path]) -> Claims:
    claims = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            claims[path] = path.read_bytes()
    return claims


def _in_use(database: Path, signature: bytes) -> str:
    user = signature.decode(errors="replace").partition("\n")[0]
    return (
        f"{database} is in use on {user}, and SQLite is safe on only one machine at a time. Work "
        "on that machine, connect to its server with FOAMWRIGHT_URL, or give this one its own "
        "--data-dir or FOAMWRIGHT_DATA_DIR."
    )


def _fence_off_open_copies(database: Path) -> None:
    """Replaces each of SQLite's files by a copy of itself.

    The silent node may be frozen in the middle of a transaction. If it wakes, it then writes only
    to files that nobody reads.
    """
    _log.warning("store taken over from a silent machine", extra={"database": str(database)})
    draft = Path(f"{database}.copy")
    for path in (Path(f"{database}{suffix}") for suffix in ("-journal", "-wal", "")):
        if path.exists():
            draft.touch(mode=0o600)
            shutil.copyfile(path, draft)
            with draft.open("rb") as copy:
                os.fsync(copy.fileno())
            draft.replace(path)
    Path(f"{database}-shm").unlink(missing_ok=True)  # SQLite rebuilds it from the log
