"""Processes for a study's runs, which end when the study does, however it ends."""

import contextlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import Connection
from typing import Any

_GRACE_S = 5.0


class Stopped(SystemExit):
    """Raised in a process of the pool when the study ends before its run does."""


@contextlib.contextmanager
def pool(size: int, initialise: Callable[..., None], *shared: Any) -> Iterator[ProcessPoolExecutor]:
    """Each process calls `initialise(*shared)` first. It watches a pipe that only we hold open,
    so it also notices when we are killed outright."""
    context = multiprocessing.get_context("spawn")
    watched, held = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(size, context, _begin, (watched, initialise, shared))
    try:
        yield executor
        executor.shutdown()
    finally:
        held.close()
        executor.shutdown(cancel_futures=True)
        watched.close()


def _begin(watched: Connection, initialise: Callable[..., None], shared: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to act on.
    signal.signal(signal.SIGTERM, _unwind)
    threading.Thread(target=_watch, args=[watched], daemon=True).start()
    initialise(*shared)


def _unwind(*_: object) -> None:
    """An exception, so that the run's client cancels what it has queued; and only one."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped(1)


def _watch(watched: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        watched.recv()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_S)
    os._exit(1)
