"""Waiting for conditions, and finding what an attempt has left behind."""

import contextlib
import time

import psutil


def until(condition, timeout_s=60):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout_s} s"
        time.sleep(0.02)
    return value


def running_under(folder):
    """The names of the live processes that work inside `folder`."""
    names = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cwd().startswith(f"{folder}/") and process.status() != psutil.STATUS_ZOMBIE:
                names.append(process.name())
    return names
