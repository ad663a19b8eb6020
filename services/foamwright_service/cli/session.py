"""A command's client: of the server that was named, or else of an embedded one."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import foamwright


def is_embedded(url: str | None) -> bool:
    return not (url or os.environ.get("FOAMWRIGHT_URL"))


@contextlib.contextmanager
def open_client(
    url: str | None = None,
    token: str | None = None,
    workers: int | None = None,
    data_dir: Path | None = None,
    problems: Sequence[Path] | None = None,
) -> Iterator["foamwright.Client"]:
    """Ctrl-C, SIGTERM, a hang-up or an error inside the block cancels what it has queued."""
    embedded = {"--workers": workers, "--data-dir": data_dir, "--problems": problems}
    if is_embedded(url):
        client = foamwright.local(workers, data_dir=data_dir, problems=problems or ())
    elif given := [name for name, value in embedded.items() if value]:
        source = "--url" if url else "FOAMWRIGHT_URL"
        raise foamwright.RequestError(
            f"{given[0]} is for an embedded run, but {source} names a server. Drop one of the two."
        )
    else:
        client = foamwright.connect(url, token)
    with _ending_gently(), client:
        yield client


@contextlib.contextmanager
def _ending_gently() -> Iterator[None]:
    """Signals that would kill us outright act as Ctrl-C does. One that nohup ignores stays so."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, n) for n in ("SIGTERM", "SIGHUP") if is_main and hasattr(signal, n)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
