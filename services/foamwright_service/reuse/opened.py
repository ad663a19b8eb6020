"""Which files a program opens, as Linux's inotify reports them."""

import contextlib
import ctypes
import os
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Self

# From inotify(7).
_IN_OPEN = 0x20
_IN_Q_OVERFLOW = 0x4000
_EVENT = struct.Struct("iIII")  # the watch, a mask, a cookie, and the length of the name


class OpenedFiles:
    """Notes every file that any process opens in `folders`, from now until it is closed.

    Raises OSError if the system has no watch to spare.
    """

    def __init__(self, folders: Iterable[Path]) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._events = _checked(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._folders = {}
        try:
            for folder in folders:
                watch = libc.inotify_add_watch(self._events, os.fsencode(folder), _IN_OPEN)
                self._folders[_checked(watch)] = folder
        except OSError:
            os.close(self._events)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._events)

    def paths(self) -> set[Path] | None:
        """The files opened so far, or None if there were too many to note."""
        events = b""
        with contextlib.suppress(BlockingIOError):
            while True:
                events += os.read(self._events, 1 << 20)
        opened = set()
        offset = 0
        while offset < len(events):
            watch, mask, _, length = _EVENT.unpack_from(events, offset)
            if mask & _IN_Q_OVERFLOW:
                return None
            offset += _EVENT.size
            name = os.fsdecode(events[offset : offset + length].rstrip(b"\0"))
            opened.add(self._folders[watch] / name)
            offset += length
        return opened


def _checked(result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result
