"""The embedded server's own worker: slot processes, fed over socket pairs."""

import asyncio
import contextlib
import functools
import os
import socket
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from foamwright_service.foam import conda, installation
from foamwright_service.gateway import reports
from foamwright_service.gateway.service import Service
from foamwright_service.gateway.waiting import Bell
from foamwright_service.processes.fork_server import ForkServer
from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.store.leases import Claimant, Lease
from foamwright_service.worker.protocol import (
    CHUNK_BYTES,
    CODE_VERSION,
    MAX_REPORT_BYTES,
    Job,
    Report,
    line,
)

_Slot = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_DIED = "The worker process died. It may have been killed, or have run out of memory."


class LocalSlots:
    """Slots are forked when first needed, and again after one has died."""

    def __init__(self, service: Service, fork_server: ForkServer) -> None:
        self.bell = Bell()
        self._service = service
        self._fork_server = fork_server
        self._id = f"local-{os.urandom(4).hex()}"
        self._claimant = Claimant(self._id, CODE_VERSION, service.settings.lease_s)
        self._free = service.settings.slots
        self._idle: list[_Slot] = []
        self._held: dict[Lease, asyncio.StreamWriter] = {}

    async def run(self) -> None:
        service = self._service
        async with asyncio.TaskGroup() as attempts:
            while await self.bell.rung():
                declined = self._declined()
                names = [os.urandom(16).hex() for _ in range(self._free)]
                if not names:
                    continue
                with contextlib.suppress(StoreUnavailable):  # the next sweep rings again
                    claim = service.store.leases.claim_next
                    jobs = await service.write(claim, service.pool, names, self._claimant, declined)
                    self._free -= len(jobs)
                    for job in jobs:
                        job["lease_s"] = self._claimant.lease_s
                        attempts.create_task(self._attempt(Job(**job)))

    async def beat(self) -> None:
        """Says that we are alive, renews our leases, and stops what was cancelled elsewhere."""
        service = self._service
        lease_s = self._claimant.lease_s
        facts = {"name": socket.gethostname(), "pool": service.pool, "remote": False}
        facts |= {"slots": service.settings.slots, "draining": False}
        await service.write(
            functools.partial(service.store.workers.beat, self._id, lease_s, **facts)
        )
        if self._held:
            for lease in await service.write(service.store.leases.renew, list(self._held), lease_s):
                self._interrupt(lease)

    async def leave(self) -> None:
        """After `run` was cancelled. What was under way is queued again, at no cost to it."""
        for _, writer in self._idle:
            writer.close()
        await self._service.write(self._service.store.leases.release_all, self._id)
        await self._service.write(self._service.store.workers.leave, self._id)

    def cancel(self, solves: Sequence[int]) -> None:
        cancelled = set(solves)
        for lease in self._held:
            if lease.solve in cancelled:
                self._interrupt(lease)

    def notice(self) -> str | None:
        if self._held and _is_fetching_openfoam():
            return "OpenFOAM is being fetched. It is about 250 MB, and this happens only once."
        return None

    def _declined(self) -> list[str]:
        """The fingerprints of the problems that this machine cannot run."""
        ours = [worker for worker in self._service.workers if worker.id == self._id]
        return [fingerprint for worker in ours for fingerprint in worker.declined]

    def _interrupt(self, lease: Lease) -> None:
        writer = self._held.get(lease)
        if writer and not writer.is_closing():
            writer.write(b"\n")

    async def _attempt(self, job: Job) -> None:
        lease = Lease(job.solve, job.attempt)
        slot = await self._slot()
        reader, writer = slot
        self._held[lease] = writer
        async with contextlib.AsyncExitStack() as stack:
            try:
                writer.write(line(job))
                report = Report.model_validate_json(await reader.readuntil())
                chunks = _chunks(reader, report.archive_bytes)
                receiving = reports.archive_from(self._service, report.archive_bytes, chunks)
                archive = await stack.enter_async_context(receiving)
                self._idle.append(slot)
            except BaseException as error:
                writer.close()
                if not isinstance(error, Exception):
                    raise
                died = isinstance(error, EOFError | ConnectionError)
                message = _DIED if died else f"The worker's report cannot be read: {error}"
                report = Report(kind="fault", error=message)
                archive = None
            del self._held[lease]
            self._free += 1
            self.bell.set()
            await self._settle(lease, report, archive)

    async def _settle(self, lease: Lease, report: Report, archive: Path | None) -> None:
        while True:
            with contextlib.suppress(StoreUnavailable):
                await reports.settle(self._service, lease, report, archive)
                return
            await asyncio.sleep(0.5)

    async def _slot(self) -> _Slot:
        while self._idle:
            reader, writer = self._idle.pop()
            if not reader.at_eof():
                return reader, writer
            writer.close()
        return await asyncio.open_connection(
            sock=self._fork_server.new_slot(), limit=MAX_REPORT_BYTES
        )


def _is_fetching_openfoam() -> bool:
    return not installation.is_ready() and conda.prefix_of(installation.LOCK).exists()


async def _chunks(reader: asyncio.StreamReader, size: int) -> AsyncIterator[bytes]:
    for start in range(0, size, CHUNK_BYTES):
        yield await reader.readexactly(min(CHUNK_BYTES, size - start))
