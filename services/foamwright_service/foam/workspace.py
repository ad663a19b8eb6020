"""A scratch folder, and the programs run in it. Neither outlives the attempt."""

import contextlib
import fcntl
import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Self

from foamwright_service.errors import Cancelled, Fault, Infeasible
from foamwright_service.problems.spec import Limits
from foamwright_service.processes import guard
from foamwright_service.reuse.spares import Spares

_PREFIX = "foamwright-attempt-"
_CHECK_EVERY_S = 0.25
_PAUSE_S = 0.1
_CORES = os.cpu_count() or 1
_DISK_RESERVE = 32_000_000
_INTERRUPT = signal.SIGURG
_PLAIN_PATH = re.compile(r"[\w./+@-]+")


class Workspace:
    """Accounts for an attempt's CPU, and holds it to its limits.

    A guard process waits on a pipe from this one. If the pipe closes without a word, as it does
    when we are killed, the guard clears the folder. If the guard was killed too, the folder's lock
    is free, and the next worker to start clears it.
    """

    def __init__(self, limits: Limits, cancel: threading.Event) -> None:
        self._limits = limits
        self._cancel = cancel
        self._exit = contextlib.ExitStack()
        self._started = time.monotonic()
        self._own_cpu_start = time.thread_time()
        self._next_check = self._started + _CHECK_EVERY_S
        self._next_disk_check = self._started + 4 * _CHECK_EVERY_S
        self._children_cpu_s = 0.0
        self._children: list[subprocess.Popen[bytes]] = []  # each waits for the next
        self._sessions: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    @property
    def cpu_s(self) -> float:
        return time.thread_time() - self._own_cpu_start + self._children_cpu_s

    @property
    def wall_s(self) -> float:
        return time.monotonic() - self._started

    @functools.cached_property
    def folder(self) -> Path:
        """Made on first use, so that a problem without a case pays nothing."""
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
        self._exit.callback(sentinel.communicate, b"done\n")
        self._exit.callback(guard.clear, folder, self._sessions)
        self._exit.callback(self._give_back_spares, folder)
        folder.mkdir(mode=0o700)
        lock = os.open(folder, os.O_RDONLY)
        self._exit.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        return folder

    @functools.cached_property
    def spares(self) -> Spares:
        return Spares(self.folder.parent)

    def _give_back_spares(self, folder: Path) -> None:
        if "spares" in vars(self):
            if self._sessions:  # a program that was left running could still write to one
                guard.kill(folder, self._sessions)
            self.spares.give_back()

    def run(
        self,
        command: list[str],
        log: Path,
        environment: Mapping[str, str],
        on_poll: Callable[[], bool] | None = None,
        folder: Path | None = None,
        stdin: Path | None = None,
    ) -> int:
        """Runs a program, by default in the log's folder, and gives its exit status.

        It is killed when `on_poll` gives False, when anything raises, and at the limits.
        `on_poll` may itself run a program, as it does for a script that waits for one.
        """
        child = self._start(command, log, environment, folder or log.parent, stdin)
        waiting = [each.pid for each in self._children]
        self._children.append(child)
        self._sessions.add(child.pid)
        began = time.monotonic()
        ended = threading.Event()
        try:
            threading.Thread(target=_tell_end, args=(child.pid, ended), daemon=True).start()
            while not self._reap(child, os.WNOHANG) and (not on_poll or on_poll()):
                # Short enough to catch an iteration of a small case, and cheap on a long run.
                pause_s = max(0.003, (time.monotonic() - began) / 100) if on_poll else _PAUSE_S
                ended.wait(min(pause_s, _PAUSE_S))
                self.check_limits()
        finally:
            self._children.pop()
            if child.returncode is None:
                alive = guard.processes(self.folder, self._sessions, waiting)
                self._children_cpu_s += sum(s for pid, s in alive.items() if pid != child.pid)
                guard.kill(self.folder, self._sessions, waiting)
                self._reap(child, 0)
            if not _has_members(child.pid):
                self._sessions.discard(child.pid)
        return child.returncode

    def _start(
        self,
        command: list[str],
        log: Path,
        environment: Mapping[str, str],
        folder: Path,
        stdin: Path | None,
    ) -> "subprocess.Popen[bytes]":
        fixed = {
            "HOME": str(self.folder),
            "TMPDIR": str(self.folder),
            "PWD": str(folder),
            "LC_ALL": "C",
            "OMP_NUM_THREADS": "1",
            guard.MARK: str(self.folder),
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

    def signal_catchers(self, number: int) -> bool:
        """Signals the processes that handle `number`, and says whether there were any."""
        if self._children and guard.catches(self._children[-1].pid, number):
            catchers = [self._children[-1].pid]
        else:
            alive = guard.processes(self.folder, self._sessions)
            catchers = [pid for pid in alive if guard.catches(pid, number)]
        for pid in catchers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        return bool(catchers)

    def extend_limits(self, cpu_s: float, wall_s: float) -> None:
        """Gives back what a try has used that was our own idea."""
        allowed_wall_s = self._limits.wall_s and self._limits.wall_s + wall_s
        changes = {"cpu_s": self._limits.cpu_s + cpu_s, "wall_s": allowed_wall_s}
        self._limits = self._limits.model_copy(update=changes)

    def check_limits(self) -> None:
        if self._cancel.is_set():
            raise Cancelled
        now = time.monotonic()
        cpu_s = self.cpu_s
        limits = self._limits
        # Reading /proc is dear, and needless until all cores together could reach the limit.
        if self._sessions and now >= self._next_check and self.wall_s * _CORES > limits.cpu_s:
            self._next_check = now + _CHECK_EVERY_S + self.wall_s / 50
            cpu_s += sum(guard.processes(self.folder, self._sessions).values())
        if self._sessions and now >= self._next_disk_check:
            self._next_disk_check = now + 4 * _CHECK_EVERY_S
            self.check_disk()
        if cpu_s > limits.cpu_s:
            raise Infeasible("timed_out", f"It used up its {limits.cpu_s:g} s of CPU.")
        wall_s = limits.wall_s or 10 * limits.cpu_s + 30
        if self.wall_s > wall_s:
            raise Infeasible("timed_out", f"It hung: there was no answer after {wall_s:g} s.")

    def check_disk(self) -> None:
        """OpenFOAM fails in many ways on a full disk, and none of them is the design's doing."""
        if "folder" not in vars(self):
            return
        if shutil.disk_usage(self.folder).free < _DISK_RESERVE:
            raise Fault(
                f"The disk that holds {self.folder.parent} is full. Set TMPDIR to a folder on "
                "another, with no spaces in its path."
            )
        used = 0
        for folder, _, files in os.walk(self.folder):
            for file in files:
                with contextlib.suppress(FileNotFoundError):
                    used += os.lstat(f"{folder}/{file}").st_size
        if used > self._limits.disk_mb * 1e6:
            raise Fault(
                f"The case wrote more than {self._limits.disk_mb:g} MB. Have it write less often, "
                "or raise limits.disk_mb in problem.toml."
            )

    @contextlib.contextmanager
    def limiting_cpu(self, cpu_s: float) -> Iterator[None]:
        """Allows the block this much more CPU, in place of the attempt's limit."""
        limits = self._limits
        self._limits = limits.model_copy(update={"cpu_s": self.cpu_s + cpu_s})
        try:
            yield
        finally:
            self._limits = limits

    @contextlib.contextmanager
    def limiting_python(self) -> Iterator[None]:
        """Holds a problem's own Python to the limits too. Only a main thread can be interrupted."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        finished = threading.Event()
        thread = threading.get_ident()

        def nudge() -> None:
            while not finished.wait(_CHECK_EVERY_S):
                signal.pthread_kill(thread, _INTERRUPT)

        def check(*_: object) -> None:
            if not finished.is_set():
                self.check_limits()

        previous = signal.signal(_INTERRUPT, check)
        threading.Thread(target=nudge, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
            signal.signal(_INTERRUPT, previous)

    def _reap(self, child: "subprocess.Popen[bytes]", options: int) -> bool:
        pid, status, usage = os.wait4(child.pid, options)
        if pid:
            child.returncode = os.waitstatus_to_exitcode(status)
            self._children_cpu_s += usage.ru_utime + usage.ru_stime
        return bool(pid)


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
