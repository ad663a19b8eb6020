"""An attempt's scratch folder, which goes when the attempt ends, however it ends.

A guard process waits on a pipe from this one. If the pipe closes without a word, as it does when we
are killed, the guard clears the folder. If the guard was killed too, the folder's lock is free, and
the next worker to start clears it.
"""

import contextlib
import fcntl
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from foamwright_service.errors import Fault
from foamwright_service.processes import guard

_PREFIX = "foamwright-attempt-"
_DISK_RESERVE = 32_000_000
_PLAIN_PATH = re.compile(r"[\w./+@-]+")


def new_folder(
    exits: contextlib.ExitStack, sessions: set[int], before_clearing: Callable[[Path], None]
) -> Path:
    """When `exits` closes, the folder is cleared, and the processes in `sessions` are killed."""
    parent = _temporary_folder()
    _clear_abandoned(parent)
    folder = parent / f"{_PREFIX}{os.urandom(8).hex()}"
    script = 'read -r _ || exec "$@"'
    sentinel = subprocess.Popen(
        ["/bin/sh", "-c", script, "guard", sys.executable, "-IS", guard.__file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    exits.callback(sentinel.communicate, b"done\n")
    exits.callback(guard.clear, folder, sessions)
    exits.callback(before_clearing, folder)
    folder.mkdir(mode=0o700)
    lock = os.open(folder, os.O_RDONLY)
    exits.callback(os.close, lock)
    fcntl.flock(lock, fcntl.LOCK_EX)
    return folder


def require_room(folder: Path, limit_mb: float) -> None:
    """OpenFOAM fails in many ways on a full disk, and none of them is the design's doing."""
    if shutil.disk_usage(folder).free < _DISK_RESERVE:
        raise Fault(
            f"The disk that holds {folder.parent} is full. Set TMPDIR to a folder on "
            "another, with no spaces in its path."
        )
    used = 0
    for parent, _, files in os.walk(folder):
        for file in files:
            with contextlib.suppress(FileNotFoundError):
                used += os.lstat(f"{parent}/{file}").st_size
    if used > limit_mb * 1e6:
        raise Fault(
            f"The case wrote more than {limit_mb:g} MB. Have it write less often, "
            "or raise limits.disk_mb in problem.toml."
        )


def _temporary_folder() -> Path:
    """OpenFOAM and its scripts cannot work under a path with a space, a quote or the like in it."""
    for name in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        folder = Path(name).resolve()
        if _PLAIN_PATH.fullmatch(str(folder)) and os.access(folder, os.W_OK):
            return folder
    raise Fault(
        f"OpenFOAM cannot work in {tempfile.gettempdir()}. Set TMPDIR to a folder whose path has "
        "no spaces or punctuation."
    )


@functools.cache
def _clear_abandoned(temporary: Path) -> None:
    for folder in temporary.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            lock = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
            stack.callback(os.close, lock)
            status = os.fstat(lock)
            # A folder is locked just after it is made, so a new and empty one is left alone.
            settled = any(folder.iterdir()) or time.time() - status.st_mtime > 60
            if status.st_uid == os.getuid() and settled:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                guard.clear(folder)
