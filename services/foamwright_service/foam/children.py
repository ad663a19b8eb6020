"""Starts an attempt's programs, ends them, and counts their CPU time."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from foamwright_service.errors import Fault
from foamwright_service.processes import guard

_SHORTEST_PAUSE_S = 0.003
_LONGEST_PAUSE_S = 0.1


class Children:
    """Each runs in a session of its own, which holds whatever it starts in turn."""

    def __init__(self) -> None:
        self.sessions: set[int] = set()  # those that may still have a process
        self.ended_cpu_s = 0.0
        self._running: list[subprocess.Popen[bytes]] = []  # each waits for the next

    def wait_for(
        self,
        child: "subprocess.Popen[bytes]",
        scratch: Path,
        on_poll: Callable[[], bool] | None,
        check_limits: Callable[[], None],
    ) -> int:
        """Gives its exit status. It is killed when `on_poll` gives False, or anything raises."""
        waiting = [each.pid for each in self._running]
        self._running.append(child)
        self.sessions.add(child.pid)
        began = time.monotonic()
        ended = threading.Event()
        try:
            threading.Thread(target=_tell_end, args=(child.pid, ended), daemon=True).start()
            while not self._reap(child, os.WNOHANG) and (not on_poll or on_poll()):
                ended.wait(_pause_s(time.monotonic() - began) if on_poll else _LONGEST_PAUSE_S)
                check_limits()
        finally:
            self._running.pop()
            if child.returncode is None:
                alive = guard.processes(scratch, self.sessions, waiting)
                self.ended_cpu_s += sum(s for pid, s in alive.items() if pid != child.pid)
                guard.kill(scratch, self.sessions, waiting)
                self._reap(child, 0)
            if not _has_members(child.pid):
                self.sessions.discard(child.pid)
        return child.returncode

    def signal_catchers(self, scratch: Path, number: int) -> bool:
        """Signals the processes that handle `number`, and says whether there were any."""
        if self._running and guard.catches(self._running[-1].pid, number):
            catchers = [self._running[-1].pid]
        else:
            alive = guard.processes(scratch, self.sessions)
            catchers = [pid for pid in alive if guard.catches(pid, number)]
        for pid in catchers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        return bool(catchers)

    def _reap(self, child: "subprocess.Popen[bytes]", options: int) -> bool:
        pid, status, usage = os.wait4(child.pid, options)
        if pid:
            child.returncode = os.waitstatus_to_exitcode(status)
            self.ended_cpu_s += usage.ru_utime + usage.ru_stime
        return bool(pid)


def start(
    command: list[str],
    log: Path,
    environment: Mapping[str, str],
    folder: Path,
    stdin: Path | None,
    scratch: Path,
) -> "subprocess.Popen[bytes]":
    """Starts it in `folder`, with `scratch` for its home."""
    fixed = {
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "PWD": str(folder),
        "LC_ALL": "C",
        "OMP_NUM_THREADS": "1",
        guard.MARK: str(scratch),
    }
    with log.open("wb") as output, (stdin or Path(os.devnull)).open("rb") as given:
        try:
            return subprocess.Popen(
                command,
                cwd=folder,
                env={**environment, **fixed},
                stdin=given,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise Fault(
                f"Cannot run {command[0]}: {error.strerror}. Check the step's spelling, and "
                "the first line of a script. A script in the case is written as ./name."
            ) from error


def _pause_s(age_s: float) -> float:
    """Short enough to catch an iteration of a small case, and cheap on a long run."""
    return min(max(_SHORTEST_PAUSE_S, age_s / 100), _LONGEST_PAUSE_S)


def _tell_end(pid: int, ended: threading.Event) -> None:
    """Leaves the child to be reaped, with its CPU time, by whoever started it."""
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    ended.set()


def _has_members(group: int) -> bool:
    """An empty session's number may go to a stranger, so it must not be kept."""
    try:
        os.killpg(group, 0)
    except OSError:
        return False
    return True
