"""Holds an attempt to its limits. Neither its folder nor its programs outlive it."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Self

from foamwright_service.errors import Cancelled, Infeasible
from foamwright_service.foam import children, interrupts, scratch
from foamwright_service.problems.spec import Limits
from foamwright_service.processes import guard
from foamwright_service.reuse.spares import Spares

_CHECK_EVERY_S = 0.25
_CHECK_DISK_EVERY_S = 1.0
_CORES = os.cpu_count() or 1


class Workspace:
    def __init__(self, limits: Limits, cancel: threading.Event) -> None:
        self._limits = limits
        self._cancel = cancel
        self._exit = contextlib.ExitStack()
        self._started = time.monotonic()
        self._own_cpu_start = time.thread_time()
        self._next_check = self._started + _CHECK_EVERY_S
        self._next_disk_check = self._started + _CHECK_DISK_EVERY_S
        self._children = children.Children()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    @property
    def cpu_s(self) -> float:
        return time.thread_time() - self._own_cpu_start + self._children.ended_cpu_s

    @property
    def wall_s(self) -> float:
        return time.monotonic() - self._started

    @functools.cached_property
    def folder(self) -> Path:
        """Made on first use, so that a problem without a case pays nothing."""
        return scratch.new_folder(self._exit, self._children.sessions, self._give_back_spares)

    @functools.cached_property
    def spares(self) -> Spares:
        return Spares(self.folder.parent)

    def _give_back_spares(self, folder: Path) -> None:
        if "spares" in vars(self):
            if self._children.sessions:  # a program that was left running could still write to one
                guard.kill(folder, self._children.sessions)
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
        child = children.start(command, log, environment, folder or log.parent, stdin, self.folder)
        return self._children.wait_for(child, self.folder, on_poll, self.check_limits)

    def signal_catchers(self, number: int) -> bool:
        return self._children.signal_catchers(self.folder, number)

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
        sessions = self._children.sessions
        # Reading /proc is dear, and needless until all cores together could reach the limit.
        if sessions and now >= self._next_check and self.wall_s * _CORES > limits.cpu_s:
            self._next_check = now + _CHECK_EVERY_S + self.wall_s / 50
            cpu_s += sum(guard.processes(self.folder, sessions).values())
        if sessions and now >= self._next_disk_check:
            self._next_disk_check = now + _CHECK_DISK_EVERY_S
            self.check_disk()
        if cpu_s > limits.cpu_s:
            raise Infeasible("timed_out", f"It used up its {limits.cpu_s:g} s of CPU.")
        wall_s = limits.wall_s or 10 * limits.cpu_s + 30
        if self.wall_s > wall_s:
            raise Infeasible("timed_out", f"It hung: there was no answer after {wall_s:g} s.")

    def check_disk(self) -> None:
        if "folder" in vars(self):
            scratch.require_room(self.folder, self._limits.disk_mb)

    @contextlib.contextmanager
    def limiting_cpu(self, cpu_s: float) -> Iterator[None]:
        """Allows the block this much more CPU, in place of the attempt's limit."""
        limits = self._limits
        self._limits = limits.model_copy(update={"cpu_s": self.cpu_s + cpu_s})
        try:
            yield
        finally:
            self._limits = limits

    def limiting_python(self) -> contextlib.AbstractContextManager[None]:
        """Holds a problem's own Python to the limits too."""
        return interrupts.checking(self.check_limits, _CHECK_EVERY_S)
