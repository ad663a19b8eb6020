"""`foamwright serve`"""

import contextlib
import gc
import os
from pathlib import Path
from typing import Annotated

from typer import Option

from foamwright.errors import RequestError


def command(
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Default: 127.0.0.1. Any other address needs a token."),
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="Default: 8000. With 0, any free port.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="Solves at once, here. Default: the cores, or 0 with --broker."),
    ] = None,
    data_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where results are kept. Default: ~/.local/share/foamwright."),
    ] = None,
    problems: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="A problem of your own, or a folder of them. May be repeated."),
    ] = None,
    broker: Annotated[
        str | None,
        Option(metavar="URL", help="Redis, through which `foamwright worker` is called."),
    ] = None,
    database: Annotated[
        str | None, Option(metavar="URL", help="PostgreSQL. Default: SQLite in the data folder.")
    ] = None,
    token: Annotated[
        str | None, Option("--token", metavar="TOKEN", help="What clients must send.")
    ] = None,
    worker_token: Annotated[
        str | None, Option(metavar="TOKEN", help="What workers must send.")
    ] = None,
    ready_fd: Annotated[
        int | None, Option(metavar="FD", help="Write the URL to this descriptor once ready.")
    ] = None,
    exit_with_stdin: Annotated[
        bool,
        Option("--exit-with-stdin", help="Serve the parent process until standard input closes."),
    ] = False,
) -> None:
    """Run the gateway: the HTTP API, the page, and workers unless there is a broker.

    An option such as --data-dir defaults to FOAMWRIGHT_DATA_DIR, or to the content of the file
    that FOAMWRIGHT_DATA_DIR_FILE names. Give tokens that way: other users can see a command line.
    """
    from foamwright_service.processes.fork_server import ForkServer
    from foamwright_service.processes.threads import ONE_THREAD

    os.environ.update(ONE_THREAD)  # before NumPy loads
    gc.disable()  # imports make no garbage, and looking for it takes a tenth of the start
    from foamwright_service.gateway.settings import Settings

    with contextlib.ExitStack() as stack:
        try:
            settings = Settings.load(
                host=host,
                port=port,
                workers=workers,
                data_dir=data_dir,
                problems=problems or None,
                broker=broker,
                database=database,
                token=token,
                worker_token=worker_token,
            )
            fork_server = None
            if settings.slots:
                fork_server = ForkServer("foamwright_service.worker.slot", settings.slots)
                stack.callback(fork_server.close)
            from foamwright_service.gateway.server import Server

            server = Server(settings, fork_server, ready_fd, exit_with_stdin)
        except ValueError as error:
            raise RequestError(str(error)) from error
        finally:
            gc.freeze()
            gc.set_threshold(50_000)  # a large batch makes that many objects, and no cycles
            gc.enable()
        server.run_until_stopped()
