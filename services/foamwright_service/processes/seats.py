"""Which of a worker's slots are busy, so that an attempt can put the idle ones to work.

The slots are forked from one process, and share one nameless file. Each byte of it is a seat, held
by a lock that ends with its process. A new job never waits for a seat that has been lent.
"""

import contextlib
import fcntl
import tempfile
import threading
from collections.abc import Iterator


class Seats:
    """Make it before the slots are forked."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  # It lasts as long as the worker.
        # Such locks do not keep the threads of one process apart.
        self._ours: set[int] = set()
        self._turn = threading.Lock()

    @contextlib.contextmanager
    def taken(self) -> Iterator[bool]:
        """Holds a seat if one is free, and says whether it was."""
        seat = self._take()
        try:
            yield seat is not None
        finally:
            if seat is not None:
                with self._turn:
                    fcntl.lockf(self._file, fcntl.LOCK_UN, 1, seat)
                    self._ours.remove(seat)

    def _take(self) -> int | None:
        with self._turn:
            for seat in range(self._count):
                if seat not in self._ours:
                    with contextlib.suppress(OSError):
                        fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, seat)
                        self._ours.add(seat)
                        return seat
        return None
