"""The gateway's side of the painter: a process that is started for the first picture.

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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foamwright_service.errors import ProblemError
from foamwright_service.processes.fork_server import ONE_THREAD

LIMIT_S = 100  # for one picture; less than a client waits for a reply
_REMEMBERED = 200


@dataclass(frozen=True)
class Order:
    evaluation: dict[str, Any]
    snapshot: Path
    archive: Path | None
    file: Path | None  # the problem's drawing functions
    edited_ns: int  # when that file last changed
    name: str | None = None  # None asks for the captions

    @property
    def key(self) -> Hashable:
        """Equal for orders that have the same answer. A finished evaluation never changes."""
        state = self.evaluation["id"], self.evaluation["state"]
        return state, self.snapshot, self.archive, self.file, self.edited_ns, self.name


class Studio:
    """Orders are served one at a time, and the latest answers are remembered."""

    def __init__(self, limit_s: int = LIMIT_S) -> None:
        self._limit_s, self._turn = limit_s, asyncio.Lock()
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()
        self._painter: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    async def ask(self, order: Order) -> Any:
        """A PNG, or captions by name. Raises Missing, and ProblemError if the drawing fails."""
        if (key := order.key) not in self._answers:
            async with self._turn:
                if key not in self._answers:
                    self._answers[key] = await self._paint(order)
                    if len(self._answers) > _REMEMBERED:
                        self._answers.popitem(last=False)
        self._answers.move_to_end(key)
        return self._answers[key]

    def close(self) -> int | None:
        """Ends the painter, and gives its exit status."""
        if not self._painter:
            return None
        (process, link), self._painter = self._painter, None
        link.close()
        process.kill()
        return process.wait()

    async def _paint(self, order: Order) -> Any:
        if self._painter and self._painter[0].poll() is not None:
            self.close()
        _, link = self._painter = self._painter or _start(self._limit_s)
        scratch = Path(tempfile.mkdtemp(prefix="foamwright-picture-"))
        try:
            await asyncio.get_running_loop().sock_sendall(link, pickle.dumps((order, scratch)))
            answer = pickle.loads(await _receive(link, int.from_bytes(await _receive(link, 8))))
        except ConnectionError:
            is_late = self.close() == -signal.SIGALRM
            fate = f"took more than {self._limit_s} s" if is_late else "crashed"
            raise ProblemError(f"Drawing {fate}.", str(order.file or "")) from None
        except asyncio.CancelledError:  # its reply would be taken for the next order's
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
    program = [sys.executable, "-P", "-m", f"{__package__}.painter"]
    with theirs:
        return subprocess.Popen(
            [*program, str(theirs.fileno()), str(limit_s)],
            env=os.environ | ONE_THREAD | {"MPLBACKEND": "agg"},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        ), ours


async def _receive(link: socket.socket, size: int) -> bytearray:
    content = bytearray()
    while len(content) < size:
        if not (chunk := await asyncio.get_running_loop().sock_recv(link, size - len(content))):
            raise ConnectionResetError
        content += chunk
    return content
