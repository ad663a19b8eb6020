"""The client of a command that runs optimisers, for which a cheap problem needs no server."""

import contextlib
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from foamwright_service.cli.session import open_client

if TYPE_CHECKING:
    from foamwright import Client


def client_for(
    names: Sequence[str],
    url: str | None,
    token: str | None,
    workers: int | None,
    data_dir: Path | None,
    problems: list[Path] | None,
) -> "AbstractContextManager[Client | None]":
    """No client, and so no server, if all the problems are cheap ones. A server or a folder that
    the user names is always asked, since it may have its own problem called rosenbrock."""
    from foamwright_optimisers import cheap_problem

    is_named = url or problems or any(map(os.getenv, ("FOAMWRIGHT_URL", "FOAMWRIGHT_PROBLEMS")))
    if not is_named and all(map(cheap_problem, names)):
        return contextlib.nullcontext()
    return open_client(url, token, workers, data_dir, problems)
