"""Solves a design's operating points: in turn, and side by side as far as slots are idle.

What comes of it does not depend on how many slots there were. The points start in their order, and
a failure is that of the first point that fails.
"""

import contextlib
import threading
from collections.abc import Sequence

from foamwright.model import Reason
from foamwright_service.errors import Infeasible
from foamwright_service.foam.workspace import Workspace
from foamwright_service.problems.spec import Limits
from foamwright_service.processes.seats import Seats
from foamwright_service.worker.point import Point

_LOOK_EVERY_S = 0.05
_TIME_TO_STOP_S = 15


class SideBySide:
    """A point on a borrowed seat has a thread and a workspace of its own, which `exits` closes."""

    def __init__(
        self, points: Sequence[Point], limits: Limits, seats: Seats, exits: contextlib.ExitStack
    ) -> None:
        self._points = points
        self._limits = limits
        self._seats = seats
        self._exits = exits
        self._turn = threading.Lock()
        self._started = 0
        self._failures: dict[int, Exception] = {}
        self._cancels = [threading.Event() for _ in points]
        self._threads: list[threading.Thread] = []
        self.borrowed_cpu_s = 0.0

    def solve(self, workspace: Workspace) -> None:
        """Raises what the first point to fail raised."""
        is_over = threading.Event()
        index = self._next()
        borrower = threading.Thread(target=self._borrow, args=(is_over,), daemon=True)
        borrower.start()
        try:
            while index is not None:
                self._solve_point(index, workspace)
                index = self._next()
            is_over.set()
            borrower.join()
            for thread in self._threads:
                while thread.is_alive():
                    workspace.check_limits()
                    thread.join(_LOOK_EVERY_S)
        finally:
            is_over.set()
            borrower.join()
            self._cancel_from(0)
            for thread in self._threads:
                thread.join(_TIME_TO_STOP_S)
        if self._failures:
            raise self._failures[min(self._failures)]
        if workspace.cpu_s + self.borrowed_cpu_s > self._limits.cpu_s:
            raise Infeasible(Reason.TIMED_OUT, f"It used up its {self._limits.cpu_s:g} s of CPU.")

    def _next(self) -> int | None:
        with self._turn:
            if self._failures or self._started == len(self._points):
                return None
            self._started += 1
            return self._started - 1

    def _borrow(self, is_over: threading.Event) -> None:
        """Waits for the first point's mesh, so that the others can have it too."""
        while not is_over.wait(_LOOK_EVERY_S):
            while self._points[0].is_meshed and self._start_on_a_seat():
                pass

    def _start_on_a_seat(self) -> bool:
        with contextlib.ExitStack() as seat:
            index = self._next() if seat.enter_context(self._seats.taken()) else None
            if index is None:
                return False
            arguments = index, seat.pop_all()
            thread = threading.Thread(target=self._solve_on_seat, args=arguments, daemon=True)
            self._threads.append(thread)
            thread.start()
            return True

    def _solve_on_seat(self, index: int, seat: contextlib.ExitStack) -> None:
        with seat:
            workspace = self._exits.enter_context(Workspace(self._limits, self._cancels[index]))
            self._solve_point(index, workspace)
            with self._turn:
                self.borrowed_cpu_s += workspace.cpu_s

    def _solve_point(self, index: int, workspace: Workspace) -> None:
        try:
            self._points[index].solve(workspace)
        except Exception as failure:
            with self._turn:
                self._failures[index] = failure
            self._cancel_from(index + 1)

    def _cancel_from(self, index: int) -> None:
        for cancel in self._cancels[index:]:
            cancel.set()
