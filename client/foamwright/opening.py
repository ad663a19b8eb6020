"""The two ways to get a client."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from foamwright._child import ServerProcess

if TYPE_CHECKING:
    import httpx

    from foamwright.client import Client

AnyPath = str | os.PathLike[str]
DEFAULT_URL = "http://localhost:8000"


def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    patience_s: float = 300.0,
    transport: "httpx.BaseTransport | None" = None,
) -> "Client":
    """A client of a running server. The defaults are FOAMWRIGHT_URL and FOAMWRIGHT_TOKEN.

    Once the server has answered, calls ride out up to `patience_s` of its absence. Pass an
    `httpx.HTTPTransport` as `transport` for a private certificate authority.
    """
    from foamwright._http import Http
    from foamwright.client import Client

    url = url or os.environ.get("FOAMWRIGHT_URL") or DEFAULT_URL
    return Client(Http(url, token, patience_s, transport))


def local(
    workers: int | None = None,
    *,
    data_dir: AnyPath | None = None,
    problems: AnyPath | Iterable[AnyPath] = (),
) -> "Client":
    """A client with a server of its own, which ends when the client is closed or Python exits.

    `problems` names folders of your own problems. Results are kept in `data_dir`.
    """
    folders = [problems] if isinstance(problems, str | os.PathLike) else problems
    options = [f"--problems={os.fspath(folder)}" for folder in folders]
    if workers is not None:
        options.append(f"--workers={workers}")
    if data_dir is not None:
        options.append(f"--data-dir={os.fspath(data_dir)}")
    server = ServerProcess(options)
    try:
        from foamwright._http import Http
        from foamwright.client import Client

        http = Http(server.url(), server.token, check_alive=server.check_alive)
        return Client(http, server.stop)
    except BaseException:
        server.stop()
        raise
