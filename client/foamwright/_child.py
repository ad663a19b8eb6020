"""`foamwright serve` as a child process."""

import os
import selectors
import subprocess
import sys
import tempfile
from collections.abc import Sequence

from foamwright.errors import ServerError, require_extra

_START_S = 300.0
_STOP_S = 30.0
_LAST_WORDS_BYTES = 4000
# Settings meant for a shared server, which would open this one to others.
_NOT_INHERITED = ("HOST", "BROKER", "TOKEN", "ALLOWED_HOSTS")


class ServerProcess:
    """The server exits when its standard input closes, so it cannot outlive us."""

    def __init__(self, options: Sequence[str]) -> None:
        require_extra("server", "A local server", "typer", "fastapi", "sqlalchemy", "rattler")
        if os.name != "posix":
            raise ServerError("A local server needs Linux. Use WSL 2, or connect to a server.")
        self._owner = os.getpid()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.token = os.urandom(16).hex()  # It keeps out the machine's other users.
        dropped = {f"FOAMWRIGHT_{name}{end}" for name in _NOT_INHERITED for end in ("", "_FILE")}
        environment = {name: value for name, value in os.environ.items() if name not in dropped}
        reader, writer = os.pipe()
        self._ready = os.fdopen(reader)
        # -P keeps the user's own files, such as a random.py, from shadowing the server's imports.
        program = [sys.executable, "-P", "-m", "foamwright_service.cli", "serve"]
        try:
            self._process = subprocess.Popen(
                [*program, "--port=0", f"--ready-fd={writer}", "--exit-with-stdin", *options],
                env=environment | {"FOAMWRIGHT_TOKEN": self.token},
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[writer],
                # Ctrl-C must reach only the client, which needs the server in order to cancel.
                start_new_session=True,
            )
        finally:
            os.close(writer)

    def url(self) -> str:
        """Waits until the server is ready."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._ready, selectors.EVENT_READ)
            url = self._ready.readline().strip() if selector.select(_START_S) else ""
        if not url:
            self._wait()
            raise ServerError(f"The local server did not start. {self._last_words()}")
        return url

    def check_alive(self) -> None:
        status = self._process.poll()
        if status is not None:
            raise ServerError(
                f"The local server ended with status {status}. Its finished results are kept. "
                f"{self._last_words()}".strip()
            )

    def stop(self) -> None:
        if os.getpid() != self._owner:  # A forked copy only shares the server.
            return
        if self._process.stdin:
            self._process.stdin.close()
        self._process.terminate()  # A forked copy of this process may hold the pipe open.
        self._wait()
        self._ready.close()
        self._log.close()

    def _wait(self) -> None:
        try:
            self._process.wait(_STOP_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _last_words(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), _LAST_WORDS_BYTES, max(0, size - _LAST_WORDS_BYTES))
        return tail.decode(errors="replace").strip().removeprefix("Error: ")
