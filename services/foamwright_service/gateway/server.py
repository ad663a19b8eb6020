"""Runs the gateway on uvicorn, and starts and stops it promptly."""

import asyncio
import contextlib
import errno
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator

import uvicorn

from foamwright_service.errors import Fault
from foamwright_service.gateway.app import create_app
from foamwright_service.gateway.service import Service
from foamwright_service.gateway.settings import Settings, is_loopback
from foamwright_service.gateway.upkeep import Upkeep
from foamwright_service.processes.fork_server import ForkServer
from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.worker import logs

_log = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def __init__(
        self,
        settings: Settings,
        fork_server: ForkServer | None,
        ready_fd: int | None,
        for_parent: bool,
    ) -> None:
        """A server `for_parent` is quiet, and lives until its standard input closes."""
        logs.configure(settings.log_level or ("error" if for_parent else None), settings.log_format)
        settings.warn_of_misspellings()
        self._ready_fd = ready_fd
        self._for_parent = for_parent
        self._sockets = [_listen(settings.host, settings.port)]
        if not is_loopback(_address(self._sockets[0])[0]):
            # For the searches' processes: no firewall, proxy or list of hosts can be in their way.
            self._sockets.append(_listen("127.0.0.1", 0))
        try:
            self._service = Service(settings, private=for_parent and not settings.broker)
        except StoreUnavailable as error:
            raise Fault(str(error)) from error
        own_url = _url(self._sockets[-1])
        self._upkeep = Upkeep(self._service, fork_server, own_url)
        self._stop = asyncio.Event()
        config = uvicorn.Config(
            create_app(self._service, own_url),
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than clients', so that it is they who close
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)

    def run_until_stopped(self) -> None:
        asyncio.run(self._run())

    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._stop.set)
        if self._for_parent:
            threading.Thread(target=self._watch_stdin, args=[loop], daemon=True).start()
        async with self._upkeep.running():
            await self.serve(self._sockets)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise a signal again before we had put running solves back."""
        yield

    async def main_loop(self) -> None:
        url = _url(self._sockets[0])
        settings = self._service.settings
        database = self._service.store.database.url.get_backend_name()
        kept = {"data_dir": str(settings.data_dir), "database": database}
        _log.info("ready", extra={"url": url, "slots": settings.slots, **kept})
        if self._ready_fd is not None:
            with contextlib.suppress(BrokenPipeError), os.fdopen(self._ready_fd, "w") as ready:
                print(url, file=ready)
        ticking = asyncio.create_task(super().main_loop())  # it keeps the Date header right
        await self._stop.wait()
        ticking.cancel()
        self._service.is_stopping = True
        self._service.waiters.wake_all()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn always waits a tenth of a second for requests, even if there are none."""
        if self.server_state.tasks:
            await super().shutdown(sockets)
            return
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.shutdown()

    def _watch_stdin(self, loop: asyncio.AbstractEventLoop) -> None:
        with contextlib.suppress(OSError):
            while os.read(sys.stdin.fileno(), 4096):
                pass
        with contextlib.suppress(RuntimeError):  # a signal was first, and the loop has closed
            loop.call_soon_threadsafe(self._stop.set)


def _address(listener: socket.socket) -> tuple[str, int]:
    """Where this machine reaches it."""
    host, port = listener.getsockname()[:2]
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port


def _url(listener: socket.socket) -> str:
    host, port = _address(listener)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise Fault(f"Cannot listen on {host}:{port}: {cause}. Choose another {option}.") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
