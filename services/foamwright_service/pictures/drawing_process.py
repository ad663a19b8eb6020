"""The gateway's handle on the process that draws, which is started for the first picture.

Matplotlib takes a second to import and holds the interpreter while it draws, and a problem's own
drawing code may hang or crash. In another process, none of that can hold up a request.
"""

import asyncio
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections import OrderedDict
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from foamwright_service.errors import ProblemError
from foamwright_service.pictures.request import PictureRequest
from foamwright_service.processes.threads import ONE_THREAD

LIMIT_S = 100  # for one picture; less than a client waits for a reply
_REMEMBERED = 200


class DrawingProcess:
    """Requests are served one at a time, and the latest answers are remembered."""

    def __init__(self, limit_s: int = LIMIT_S) -> None:
        self._limit_s = limit_s
        self._turn = asyncio.Lock()
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    async def ask(self, request: PictureRequest) -> Any:
        """A PNG, or captions by name. Raises Missing, and ProblemError if the drawing fails."""
        key = request.key
        if key not in self._answers:
            async with self._turn:
                if key not in self._answers:
                    self._answers[key] = await self._draw(request)
                    if len(self._answers) > _REMEMBERED:
                        self._answers.popitem(last=False)
        self._answers.move_to_end(key)
        return self._answers[key]

    def close(self) -> int | None:
        """Ends the process, and gives its exit status."""
        if not self._running:
            return None
        process, link = self._running
        self._running = None
        link.close()
        process.kill()
        return process.wait()

    async def _draw(self, request: PictureRequest) -> Any:
        if self._running and self._running[0].poll() is not None:
            self.close()
        self._running = self._running or _start(self._limit_s)
        _, link = self._running
        scratch = Path(tempfile.mkdtemp(prefix="foamwright-picture-"))
        try:
            await asyncio.get_running_loop().sock_sendall(link, pickle.dumps((request, scratch)))
            size = int.from_bytes(await _receive(link, 8))
            answer = pickle.loads(await _receive(link, size))
        except ConnectionError:
            is_late = self.close() == -signal.SIGALRM
            fate = f"took more than {self._limit_s} s" if is_late else "crashed"
            raise ProblemError(f"Drawing {fate}.", str(request.file or "")) from None
        except asyncio.CancelledError:  # its reply would be taken for the next request's
            self.close()
            raise
        finally:
            await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)
        if isinstance(answer, Exception):
            raise answer
        return answer


def _start(limit_s: int) -> tuple["subprocess.Popen[bytes]", socket.socket]:
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    program = [sys.executable, "-P", "-m", f"{__package__}.drawing_loop"]
    with theirs:
        process = subprocess.Popen(
            [*program, str(theirs.fileno()), str(limit_s)],
            env=os.environ | ONE_THREAD | {"MPLBACKEND": "agg"},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    return process, ours


async def _receive(link: socket.socket, size: int) -> bytearray:
    content = bytearray()
    while len(content) < size:
        chunk = await asyncio.get_running_loop().sock_recv(link, size - len(content))
        if not chunk:
            raise ConnectionResetError
        content += chunk
    return content
