"""The process that an embedded server's slots are forked from.

It is started before the gateway's imports, so that both load at once. A fork then takes a few
milliseconds and shares its memory, which a gateway full of threads could not safely offer.
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
import subprocess
import sys
import time

from foamwright_service.processes.seats import Seats
from foamwright_service.processes.threads import ONE_THREAD

_GRACE_S = 5.0


class ForkServer:
    """Slots end when their socket closes, and this when ours does, even if we are killed."""

    def __init__(self, module: str, slots: int) -> None:
        """Each slot runs `serve(connection, seats)` of the module of that name."""
        self._arguments = [module, str(slots)]
        self._start()

    def _start(self) -> None:
        self._orders, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), *self._arguments],
                env=os.environ | ONE_THREAD,
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def new_slot(self) -> socket.socket:
        if self._process.poll() is not None:
            self.close()
            self._start()
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(ConnectionError):  # it then reads as a slot that died
            socket.send_fds(self._orders, [b"+"], [theirs.fileno()])
        return ours

    def close(self) -> None:
        self._orders.close()
        self._process.wait()


def _main(orders: socket.socket, module: str, slots: int) -> None:
    gc.disable()
    slot = importlib.import_module(module)
    seats = Seats(slots)
    gc.freeze()
    gc.enable()
    while descriptors := socket.recv_fds(orders, 1, 1)[1]:
        _reap()
        with socket.socket(fileno=descriptors[0]) as gateway:
            if os.fork() == 0:
                orders.close()
                gateway.set_inheritable(False)
                slot.serve(gateway, seats)
    deadline = time.monotonic() + _GRACE_S
    while _reap() and time.monotonic() < deadline:
        time.sleep(0.002)
    os.killpg(os.getpid(), signal.SIGKILL)  # itself, and any slot that is stuck


def _reap() -> bool:
    """Whether any slot is left."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return True
    return False


if __name__ == "__main__":
    _main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], int(sys.argv[3]))
