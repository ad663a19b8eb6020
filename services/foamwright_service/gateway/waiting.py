"""Wakes requests when their evaluations finish, and dispatchers when there may be work."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator


class Bell(asyncio.Event):
    async def rung(self, timeout_s: float | None = None) -> bool:
        """Waits for a ring since the last call. Several rings count as one."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                await self.wait()
        was_rung = self.is_set()
        self.clear()
        return was_rung


class Waiter:
    def __init__(self, ids: Iterable[str], for_all: bool) -> None:
        self.pending = set(ids)
        self.bell = Bell()
        self._enough = 0 if for_all else len(self.pending) - 1

    @property
    def is_satisfied(self) -> bool:
        return len(self.pending) <= self._enough


class Waiters:
    """This hears only of what finishes in this process, so whoever waits also polls, slowly."""

    def __init__(self) -> None:
        self._by_id: dict[str, set[Waiter]] = {}

    @contextlib.contextmanager
    def waiting(self, ids: Iterable[str], for_all: bool) -> Iterator[Waiter]:
        waiter = Waiter(ids, for_all)
        watched = list(waiter.pending)
        for each in watched:
            self._by_id.setdefault(each, set()).add(waiter)
        try:
            yield waiter
        finally:
            for each in watched:
                self._by_id[each].remove(waiter)
                if not self._by_id[each]:
                    del self._by_id[each]

    def finished(self, ids: Iterable[str]) -> None:
        for each in ids:
            for waiter in self._by_id.get(each, ()):
                waiter.pending.discard(each)
                if waiter.is_satisfied:
                    waiter.bell.set()

    def wake_all(self) -> None:
        for waiter in set().union(*self._by_id.values()):
            waiter.bell.set()
