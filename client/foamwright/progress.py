"""Telling a waiting user how far the work is."""

import contextlib
import logging
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

log = logging.getLogger("foamwright")

_QUIET_S = 0.5
_BAR = 20


@dataclass(frozen=True)
class Progress:
    """`notice` is the server's sentence on why the wait is long, such as that it has no worker."""

    finished: int
    total: int
    notice: str | None = None


OnProgress = Callable[[Progress], None]


@contextlib.contextmanager
def reporter(choice: bool | OnProgress | None) -> Iterator[OnProgress]:
    """The caller's function, a line on standard error, or only the notices, in the log.

    None chooses the line in a terminal or a notebook.
    """
    if choice is None:
        choice = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if callable(choice):
        yield choice
    elif choice:
        with contextlib.closing(_Line()) as line:
            yield line
    else:
        yield Notices()


class _Line:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._width = 0

    def __call__(self, progress: Progress) -> None:
        elapsed_s = time.monotonic() - self._start
        if elapsed_s < _QUIET_S:
            return
        bar = "#" * (_BAR * progress.finished // max(progress.total, 1))
        text = f"{progress.finished}/{progress.total}, {elapsed_s:.0f} s "
        text += progress.notice or f"[{bar:<{_BAR}}]"
        text = text[: shutil.get_terminal_size().columns - 1].ljust(self._width)
        self._width = len(text)
        print(f"\r{text}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)


class Notices:
    """Logs a notice once, however its figures change."""

    def __init__(self) -> None:
        self._seen = {""}

    def __call__(self, progress: Progress) -> None:
        words = re.sub(r"\d", "", progress.notice or "")
        if words not in self._seen:
            self._seen.add(words)
            log.warning("%s", progress.notice)
