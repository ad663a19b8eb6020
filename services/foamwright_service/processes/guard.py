"""Finds and ends an attempt's processes, and removes its scratch folder.

This also runs as a script, after the worker has died, so it imports only the standard library.
"""

import contextlib
import os
import shutil
import signal
import sys
import time
from collections.abc import Collection
from pathlib import Path

MARK = "FOAMWRIGHT_SCRATCH"


def processes(
    scratch: Path, sessions: Collection[int] = (), spared: Collection[int] = ()
) -> dict[int, float]:
    """The CPU seconds of each live process of the attempt, with those of its finished children.

    MPI's ranks leave their parent's session, and a script may clear its environment. So a process
    belongs if it has inherited the attempt's mark, or shares a session with one that has. The
    `spared` sessions are left out.
    """
    mark = os.fsencode(f"\0{MARK}={scratch}\0")
    ours = set(sessions)
    others = {0, os.getsid(0), *spared}
    session_of = {}
    # Every attempt looks at every process, so a stranger costs one file at the most.
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
        with contextlib.suppress(OSError):
            session = os.getsid(pid)
            if session not in others:
                session_of[pid] = session
                if session not in ours and mark in b"\0" + _read(f"/proc/{pid}/environ"):
                    ours.add(session)
    cpu_s = {}
    for pid in (pid for pid, session in session_of.items() if session in ours):
        with contextlib.suppress(OSError, IndexError):
            fields = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
            if fields[0] != b"Z":
                cpu_s[pid] = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return cpu_s


def catches(pid: int, number: int) -> bool:
    with contextlib.suppress(OSError, IndexError):
        handled = _read(f"/proc/{pid}/status").split(b"SigCgt:")[1].split()[0]
        return bool(int(handled, 16) >> (number - 1) & 1)
    return False


def kill(scratch: Path, sessions: Collection[int] = (), spared: Collection[int] = ()) -> None:
    """Repeats until none is left, since a process may start another in between."""
    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        alive = processes(scratch, sessions, spared)
        if not alive:
            return
        for pid in alive:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.002)


def clear(scratch: Path, sessions: Collection[int] = ()) -> None:
    kill(scratch, sessions)
    shutil.rmtree(scratch, ignore_errors=True)


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 1 << 16)
    finally:
        os.close(descriptor)


if __name__ == "__main__":
    clear(Path(sys.argv[1]))
