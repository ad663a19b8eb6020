"""One writer at a time. The system drops a lock when its holder ends, however it ends."""

import sys
import time
from typing import IO


def lock(file: IO[bytes], patience_s: float = 0.0) -> bool:
    """Lock an open file until it is closed. False if another process still holds it."""
    if sys.platform == "win32":
        return True
    import fcntl

    deadline = time.monotonic() + patience_s
    while True:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
        except OSError:  # Some clusters' file systems have no locks.
            return True
        else:
            return True
