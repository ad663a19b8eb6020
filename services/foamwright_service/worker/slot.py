"""One slot of an embedded server. It reads a job a line; an empty line cancels the last."""

import contextlib
import os
import queue
import socket
import threading
import traceback
from typing import NoReturn

from foamwright_service.processes.seats import Seats
from foamwright_service.worker.jobs import perform
from foamwright_service.worker.protocol import Job

_Inbox = queue.SimpleQueue[tuple[bytes, threading.Event] | None]


def serve(gateway: socket.socket, seats: Seats) -> NoReturn:
    inbox: _Inbox = queue.SimpleQueue()
    try:
        threading.Thread(target=_listen, args=(gateway, inbox), daemon=True).start()
        for line, cancel in iter(inbox.get, None):
            with perform(Job.model_validate_json(line), cancel, seats) as report:
                for chunk in report():
                    gateway.sendall(chunk)
    except ConnectionError:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _listen(gateway: socket.socket, inbox: _Inbox) -> None:
    cancel = threading.Event()
    with contextlib.suppress(ConnectionError):
        for line in gateway.makefile("rb"):
            if line.strip():
                cancel = threading.Event()
                inbox.put((line, cancel))
            else:
                cancel.set()
    cancel.set()
    inbox.put(None)
