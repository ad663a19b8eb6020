"""What goes on behind the requests: dispatch, searches, and a sweep that repairs losses."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from foamwright_service.gateway.local_slots import LocalSlots
from foamwright_service.gateway.search_processes import SearchProcesses
from foamwright_service.gateway.service import Service
from foamwright_service.processes.fork_server import ForkServer
from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.worker.protocol import RENEWALS_PER_LEASE

_log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, service: Service, fork_server: ForkServer | None, own_url: str) -> None:
        self._service = service
        self._settings = service.settings
        self._searches = SearchProcesses(service, own_url)
        self._local = LocalSlots(service, fork_server) if fork_server else None
        if self._local:
            service.dispatchers.append(self._local)
        if self._settings.broker:
            from foamwright_service.gateway.dispatch import CeleryDispatch

            service.dispatchers.append(CeleryDispatch(service, self._settings.broker))
        self._swept_at = self._listening_since = time.monotonic()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        service = self._service
        await self._sweep()
        keepers = [self._searches.run, *(each.run for each in service.dispatchers)]
        jobs = [self._keep_sweeping(), *map(_keep_running, keepers)]
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            with contextlib.suppress(StoreUnavailable):
                await self._searches.leave()
                if self._local:
                    await self._local.leave()
                await service.write(service.store.archives.trim)
            service.close()

    async def _keep_sweeping(self) -> None:
        service = self._service
        trouble = ""
        while True:
            await asyncio.sleep(self._settings.lease_s / RENEWALS_PER_LEASE)
            try:
                await self._sweep()
                await asyncio.to_thread(service.store.archives.trim)
                await asyncio.to_thread(service.store.database.flush)
                trouble = ""
            except Exception as error:
                if trouble != str(error):
                    unexpected = not isinstance(error, StoreUnavailable)
                    _log.warning("sweep failed", extra={"error": str(error)}, exc_info=unexpected)
                trouble = str(error)
                self._listening_since = time.monotonic()

    async def _sweep(self) -> None:
        service = self._service
        lease_s = self._settings.lease_s
        if self._local:
            await self._local.beat()
        if not service.pool:
            await service.write(service.store.leases.adopt_abandoned)
        # Remote workers could not renew while we or the database were away, so they get time to.
        if time.monotonic() - self._swept_at > lease_s / 2:
            self._listening_since = time.monotonic()
        self._swept_at = time.monotonic()
        if not self._settings.broker or self._swept_at - self._listening_since > lease_s / 2:
            expired = await service.write(service.store.leases.expire, self._settings.max_attempts)
            for solve, failed in expired.items():
                _log.warning("lease expired", extra={"solve": solve, "evaluations": failed[:20]})
                service.waiters.finished(failed)
        await service.look_at_workers()


async def _keep_running(run: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await run()
        except Exception:
            _log.exception("dispatch failed")
            await asyncio.sleep(1)
