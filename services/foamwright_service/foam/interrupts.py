"""Interrupts a problem's own Python, so that it too is held to the limits."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

_SIGNAL = signal.SIGURG


@contextlib.contextmanager
def checking(check: Callable[[], None], every_s: float) -> Iterator[None]:
    """What `check` raises is raised inside the block. Only a main thread can be interrupted."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    finished = threading.Event()
    thread = threading.get_ident()

    def nudge() -> None:
        while not finished.wait(every_s):
            signal.pthread_kill(thread, _SIGNAL)

    def on_signal(*_: object) -> None:
        if not finished.is_set():
            check()

    previous = signal.signal(_SIGNAL, on_signal)
    threading.Thread(target=nudge, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        signal.signal(_SIGNAL, previous)
