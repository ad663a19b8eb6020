"""Takes a worker's report and archive, from a local slot or over HTTP, into the store."""

import contextlib
import logging
from collections.abc import AsyncIterator
from pathlib import Path

from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.service import Service
from foamwright_service.store.leases import Lease, Settled
from foamwright_service.worker.protocol import Report

_log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def archive_from(
    service: Service, size: int, chunks: AsyncIterator[bytes]
) -> AsyncIterator[Path | None]:
    """A file with the archive, or None where there is no room: the answer is kept without it."""
    archives = service.store.archives
    draft = file = None
    with contextlib.ExitStack() as stack:
        try:
            draft = archives.draft(size) if size else None
            if draft:
                stack.callback(draft.unlink, missing_ok=True)
                file = stack.enter_context(draft.open("wb", buffering=0))
        except OSError as error:
            archives.note_write_failed(error)
        arrived = 0
        async for chunk in chunks:
            arrived += len(chunk)
            if arrived > size:
                break
            try:
                # A write that fills the disk or a quota is short, and only the next one fails.
                while file and chunk:
                    chunk = chunk[file.write(chunk) :]
            except OSError as error:
                archives.note_write_failed(error)
                file = None
        if arrived != size:
            raise Refusal(400, "incomplete_request", f"The archive is not {size:,} bytes long.")
        yield draft if file else None


async def settle(
    service: Service, lease: Lease, report: Report, archive: Path | None = None
) -> bool:
    """False if the attempt no longer holds its lease, in which case nothing changes."""
    finished = await service.write(_record, service, lease, report, archive)
    fields = {"solve": lease.solve, "evaluations": (finished or [])[:20]}
    if finished is None:
        _log.info("late report ignored", extra=fields)
        return False
    service.waiters.finished(finished)
    if report.result:
        _log.info("answered", extra=fields | {"reason": report.result.reason})
    else:
        level = logging.INFO if report.kind == "released" else logging.WARNING
        _log.log(level, report.kind, extra=fields | {"error": report.error})
        await service.look_at_workers()
    return True


def _record(service: Service, lease: Lease, report: Report, archive: Path | None) -> Settled:
    leases = service.store.leases
    if report.kind == "answered" and report.result:
        return leases.answer(lease, report.result, report.solution, archive)
    if report.kind == "declined" and not service.settings.broker:  # there is nobody else to ask
        return leases.fault(lease, report.error, max_attempts=0)
    if report.kind == "declined":
        return leases.release(lease, declining=report.error)
    if report.kind == "released":
        return leases.release(lease)
    return leases.fault(lease, report.error, service.settings.max_attempts)
