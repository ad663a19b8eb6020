"""What a client can have done, apart from HTTP. Routes get it as `routes.service_of(request)`."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar, TypeVarTuple

from foamwright.errors import DesignError
from foamwright.model import Evaluation, State
from foamwright_service.errors import Fault, ProblemError
from foamwright_service.gateway.intake import Intake
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.schemas import EvaluationRequest
from foamwright_service.gateway.settings import Settings
from foamwright_service.gateway.waiting import Bell, Waiters
from foamwright_service.pictures.drawing_process import DrawingProcess
from foamwright_service.store import Store
from foamwright_service.store.evaluations import Cancellation, Pending
from foamwright_service.store.workers import Worker

_POLL_S = 0.5
_log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")


class Dispatcher(Protocol):
    """Gets waiting solves to workers: the local slots, or Celery."""

    bell: Bell

    async def run(self) -> None: ...

    def cancel(self, solves: Sequence[int]) -> None: ...

    def notice(self) -> str | None: ...


class Service:
    """Its coroutines run on the event loop. The store is read on any thread, and written on one."""

    def __init__(self, settings: Settings, private: bool = False) -> None:
        self.settings = settings
        self.intake = Intake(settings.problems)
        self.store = Store(settings.data_dir, settings.database)
        if settings.artefact_budget_mb is not None:
            self.store.archives.set_budget(settings.artefact_budget_mb * 1e6)
        self.pool = os.urandom(8).hex() if private else ""
        self.waiters = Waiters()
        self.search_bell = Bell()  # rung when a search may have to be started or stopped
        self.drawing = DrawingProcess()
        self.dispatchers: list[Dispatcher] = []
        self.workers: list[Worker] = []  # of our pool, when last looked at
        self.is_stopping = False
        self._writer = ThreadPoolExecutor(1, "store")
        self._problem_threads = ThreadPoolExecutor(thread_name_prefix="problems")

    async def write(self, change: Callable[[*_Arguments], _Result], *given: *_Arguments) -> _Result:
        """A thread of its own, so that slow hooks and pictures cannot hold up a lease."""
        return await asyncio.get_running_loop().run_in_executor(self._writer, change, *given)

    async def in_problem_thread(
        self, ask: Callable[[*_Arguments], _Result], *given: *_Arguments
    ) -> _Result:
        """For what loads a problem or runs its hooks, which must not hold up reading the store."""
        return await asyncio.get_running_loop().run_in_executor(self._problem_threads, ask, *given)

    async def submit(
        self, request: EvaluationRequest, batch: str | None = None
    ) -> list[Evaluation]:
        try:
            submission = await self.in_problem_thread(self.intake.submission, request, batch)
        except (Refusal, DesignError, ProblemError, Fault):
            # The problem may have been edited or removed since this request was first accepted.
            find = self.store.submissions.repeated
            records = await asyncio.to_thread(find, batch, request.digest()) if batch else []
            if records:
                return records
            raise
        add = self.store.submissions.add
        limit = self.settings.max_queue
        records = await self.write(add, submission, self.pool, limit)
        queued = sum(record.state == State.QUEUED for record in records)
        if queued:
            self.dispatch()
        fields = {"batch": submission.batch, "problem": submission.problem, "queued": queued}
        _log.info("batch accepted", extra=fields | {"designs": len(records)})
        return records

    async def get(self, ids: Sequence[str]) -> list[Evaluation]:
        try:
            return await asyncio.to_thread(self.store.evaluations.get, ids)
        except KeyError as error:
            raise Refusal(404, "unknown_evaluation", f"There is no evaluation {error}.") from None

    async def wait(
        self,
        records: list[Evaluation],
        wait_s: float,
        for_all: bool = True,
        is_gone: Callable[[], Awaitable[bool]] | None = None,
    ) -> list[Evaluation]:
        """The records as they are once all, or any, are finished, or the time is up."""
        ids = [record.id for record in records if not record.finished]
        if not (wait_s and ids) or (not for_all and len(ids) < len(records)):
            return records
        deadline = time.monotonic() + wait_s
        with self.waiters.waiting(ids, for_all) as waiter:
            while not waiter.is_satisfied:
                asked = set(waiter.pending)
                pending = await asyncio.to_thread(self.store.evaluations.pending, asked)
                self.waiters.finished(asked.difference(each.id for each in pending))
                await self._adopt(pending)
                left_s = deadline - time.monotonic()
                if self.is_stopping or left_s <= 0:
                    break
                if not waiter.is_satisfied:
                    rung = await waiter.bell.rung(min(left_s, _POLL_S + len(pending) / 2000))
                    if not rung and is_gone and await is_gone():
                        break
        latest = dict(zip(ids, await self.get(ids), strict=True))
        return [latest.get(record.id, record) for record in records]

    async def cancel(self, ids: Sequence[str]) -> int:
        return self.stop_solving(await self.write(self.store.evaluations.cancel, ids))

    async def cancel_batch(self, key: str) -> int:
        return self.stop_solving(await self.write(self.store.evaluations.cancel_batch, key))

    def stop_solving(self, cancellation: Cancellation) -> int:
        """After the store has cancelled them. Gives how many evaluations that was."""
        self.waiters.finished(cancellation.evaluations)
        for dispatcher in self.dispatchers:
            dispatcher.cancel(cancellation.solves)
        count = len(cancellation.evaluations)
        if count:
            _log.info("cancelled", extra={"evaluations": count, "solves": len(cancellation.solves)})
        return count

    def notice(self, records: Sequence[Evaluation]) -> str | None:
        """A sentence for whoever waits on these, if something holds them up."""
        waiting = [record for record in records if not record.finished]
        if not waiting:
            return None
        for dispatcher in self.dispatchers:
            notice = dispatcher.notice()
            if notice:
                return notice
        accepting = [worker for worker in self.workers if worker.accepting]
        for fingerprint in {each.fingerprint for each in waiting if each.state == State.QUEUED}:
            if not accepting:
                start = "`foamwright worker`" if self.settings.broker else "serve with --workers 1"
                return f"No worker is alive. The designs stay queued until you start {start}."
            if all(fingerprint in worker.declined for worker in accepting):
                return f"No live worker can run this. {accepting[0].declined[fingerprint]}"
        return None

    def dispatch(self) -> None:
        for dispatcher in self.dispatchers:
            dispatcher.bell.set()

    async def look_at_workers(self) -> None:
        alive = await self.write(self.store.workers.alive)  # after any change that is under way
        self.workers = [worker for worker in alive if worker.pool == self.pool]
        self.dispatch()

    def close(self) -> None:
        self.drawing.close()
        self._problem_threads.shutdown(wait=False, cancel_futures=True)
        self._writer.shutdown()
        self.store.database.close()

    async def _adopt(self, pending: Sequence[Pending]) -> None:
        """The server that queued a design may be busy or gone, and here somebody wants it."""
        others = [x.solve for x in pending if x.state == State.QUEUED and x.pool != self.pool]
        if others:
            await self.write(self.store.leases.adopt, self.pool, others)
            self.dispatch()
