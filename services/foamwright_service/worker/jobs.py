"""From a job to its report, whatever happens."""

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from foamwright_service.errors import Cancelled, Fault, ProblemError, Unavailable
from foamwright_service.problems import snapshot
from foamwright_service.problems.problem import Problem
from foamwright_service.processes.seats import Seats
from foamwright_service.worker.attempt import run_attempt
from foamwright_service.worker.protocol import CHUNK_BYTES, Job, Report, line

_log = logging.getLogger(__name__)
_load = functools.lru_cache(32)(Problem)


@contextlib.contextmanager
def perform(
    job: Job, cancel: threading.Event, seats: Seats, fetch: Callable[[str], bytes] | None = None
) -> Iterator[Callable[[], Iterator[bytes]]]:
    """Runs the job, and gives a function that streams the report, as often as need be.

    `fetch` brings a problem that this machine lacks, by its fingerprint.
    """
    archive = None
    try:
        problem = _load(_snapshot(job, fetch), job.problem)
        with seats.taken():
            outcome = run_attempt(
                problem,
                job.design,
                job.fidelity,
                job.timeout_s,
                cancel,
                seats,
                is_remote=bool(fetch),
            )
        archive = outcome.archive
        report = Report(
            kind="answered",
            result=outcome,
            solution=outcome.solution,
            archive_bytes=archive.seek(0, os.SEEK_END) if archive else 0,
        )
    except Cancelled:
        report = Report(kind="released")
    except Unavailable as error:
        report = Report(kind="declined", error=str(error))
    except (Fault, ProblemError, OSError) as error:
        report = Report(kind="fault", error=str(error))
    except Exception as error:
        _log.exception("attempt crashed", extra={"solve": job.solve, "attempt": job.attempts})
        report = Report(kind="fault", error=f"{type(error).__name__}: {error}")
    with archive or contextlib.nullcontext():
        yield functools.partial(_stream, report, archive)


def _snapshot(job: Job, fetch: Callable[[str], bytes] | None) -> Path:
    if found := snapshot.find(job.fingerprint):
        return found
    if fetch:
        return snapshot.unpack(fetch(job.fingerprint), job.fingerprint)
    raise Fault(
        f"This version of {job.problem} is no longer in the cache. Submit the design again."
    )


def _stream(report: Report, archive: IO[bytes] | None) -> Iterator[bytes]:
    yield line(report)
    if archive:
        archive.seek(0)
        yield from iter(lambda: archive.read(CHUNK_BYTES), b"")
