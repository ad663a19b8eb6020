"""Runs the server's searches, each in a process of its own.

A search's process is a client of this gateway, and keeps all that matters in the store. So it can
be killed at any moment, and the next one goes on from the journal.
"""

import asyncio
import contextlib
import logging
import os
import sys

import orjson

from foamwright_service.gateway.service import Service
from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.store.searches import Claim
from foamwright_service.worker.protocol import RENEWALS_PER_LEASE

# -P keeps files in the server's working folder from shadowing imports.
_PROGRAM = [sys.executable, "-P", "-m", "foamwright_optimisers.hosted"]
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_log = logging.getLogger(__name__)


class SearchProcesses:
    def __init__(self, service: Service, url: str) -> None:
        """`url` is where this gateway listens on loopback."""
        self._service = service
        self._url = url
        self._running: dict[str, tuple[Claim, asyncio.Task[None]]] = {}

    async def run(self) -> None:
        service = self._service
        while True:
            with contextlib.suppress(StoreUnavailable):
                has_work = await asyncio.to_thread(service.store.searches.has_work)
                if has_work or self._running:
                    await self._tend()
            await service.search_bell.rung(service.settings.lease_s / RENEWALS_PER_LEASE)

    async def leave(self) -> None:
        """After `run` was cancelled. The searches are queued again, for the next server."""
        holders = [claim.holder for claim, _ in self._running.values()]
        for search in list(self._running):
            await self._end(search)
        if holders:
            await self._service.write(self._service.store.searches.release, holders)

    async def _tend(self) -> None:
        service = self._service
        held = {search: claim.holder for search, (claim, _) in self._running.items()}
        lost, claims = await service.write(
            service.store.searches.tend,
            service.pool,
            held,
            service.settings.lease_s,
            service.settings.max_searches,
            await asyncio.to_thread(service.intake.catalogue.names),
        )
        for search in lost:
            await self._end(search)
        for claim in claims:
            self._running[claim.search] = (claim, asyncio.create_task(self._host(claim)))

    async def _end(self, search: str) -> None:
        if search in self._running:
            _, task = self._running.pop(search)
            task.cancel()
            await asyncio.wait([task])

    async def _host(self, claim: Claim) -> None:
        service = self._service
        _log.info("search started", extra={"search": claim.search})
        try:
            last_words = await self._run_process(claim)
        except OSError as error:
            last_words = f"It could not be started: {error}"
        error_text = f"The search's process died. {last_words}"
        with contextlib.suppress(StoreUnavailable):  # Its lease then runs out.
            await service.write(service.store.searches.died, claim.search, claim.holder, error_text)
        del self._running[claim.search]
        service.waiters.finished([claim.search])
        service.search_bell.set()

    async def _run_process(self, claim: Claim) -> str:
        """Until it ends, or this is cancelled. Gives the last line that it wrote."""
        process = await asyncio.create_subprocess_exec(
            *_PROGRAM,
            env=os.environ | _ONE_THREAD,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            limit=2**24,
            start_new_session=True,  # Ctrl-C at the server's terminal must not stop the search.
        )
        assert process.stdin is not None
        assert process.stdout is not None
        last_line = ""
        try:
            order = claim._asdict() | {"url": self._url, "token": self._service.settings.token}
            process.stdin.write(orjson.dumps(order) + b"\n")
            async for line in process.stdout:
                last_line = line.decode(errors="replace").strip() or last_line
                _log.warning("search says", extra={"search": claim.search, "text": last_line})
            if await process.wait() < 0:
                return "It may have been killed, or have run out of memory."
            return last_line
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            process.stdin.close()
            await process.wait()
