"""`foamwright worker`"""

import os
from typing import Annotated

from typer import Exit, Option

from foamwright.errors import RequestError


def command(
    gateway: Annotated[
        str | None, Option(metavar="URL", help="The gateway. Default: FOAMWRIGHT_GATEWAY.")
    ] = None,
    broker: Annotated[
        str | None, Option(metavar="URL", help="The gateway's Redis. Default: FOAMWRIGHT_BROKER.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Solves at once. Default: the cores.")
    ] = None,
    worker_token: Annotated[
        str | None,
        Option(
            "--worker-token",
            "--token",
            metavar="TOKEN",
            help="The gateway's token for workers. Default: FOAMWRIGHT_WORKER_TOKEN.",
        ),
    ] = None,
) -> None:
    """Solve designs for a gateway, which may be on another machine.

    On SIGTERM or Ctrl-C it finishes the designs that it has begun, and takes no more.
    """
    from foamwright_service.processes.threads import ONE_THREAD

    os.environ.update(ONE_THREAD)  # before NumPy loads
    from foamwright_service.worker import logs, remote
    from foamwright_service.worker.settings import WorkerSettings

    try:
        settings = WorkerSettings.load(
            gateway=gateway, broker=broker, workers=workers, worker_token=worker_token
        )
    except ValueError as error:
        raise RequestError(str(error)) from error
    logs.configure(settings.log_level, settings.log_format)
    settings.warn_of_misspellings()
    raise Exit(remote.run(settings))
