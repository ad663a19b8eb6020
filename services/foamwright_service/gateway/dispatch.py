"""Offers waiting solves to remote workers, through Celery.

Only as many are on offer as there are slots, so the order of turns holds and Redis stays small.
Redis may lose or repeat a message at any time: only a claim starts a solve.
"""

import asyncio
import contextlib
import logging
import random
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from foamwright_service.gateway.service import Service
from foamwright_service.gateway.waiting import Bell
from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.store.leases import Waiting
from foamwright_service.store.turns import EXPRESS
from foamwright_service.store.workers import Worker
from foamwright_service.worker import protocol
from foamwright_service.worker.broker import celery_app
from foamwright_service.worker.protocol import CODE_VERSION

# Priorities in Redis. An express design passes those that are on offer already.
_FIRST = 0
_IN_TURN = 3
_log = logging.getLogger(__name__)


class _Offer(NamedTuple):
    queue: str
    at: float


class CeleryDispatch:
    def __init__(self, service: Service, broker: str) -> None:
        self.bell = Bell()
        self._service = service
        self._celery = celery_app(broker)
        self._shared = protocol.shared_queue(CODE_VERSION)
        self._connection: Any = None
        self._offers: dict[Waiting, _Offer] = {}
        self._latest_taken_at = 0.0
        self._trouble: str | None = None

    async def run(self) -> None:
        while await self.bell.rung():
            workers = [each for each in self._service.workers if each.remote and each.accepting]
            try:
                await asyncio.to_thread(self._offer, workers)
                self._trouble = None
            except StoreUnavailable:
                pass
            except Exception as error:  # Celery, Kombu and Redis each raise their own
                if not self._trouble:
                    _log.warning("broker unusable", extra={"error": str(error)})
                self._trouble = "The broker cannot be reached. The designs stay queued."
                self._disconnect()
                await asyncio.sleep(0.5)
                self.bell.set()

    def cancel(self, solves: Sequence[int]) -> None:
        """A remote worker learns of it when it next renews its lease."""

    def notice(self) -> str | None:
        return self._trouble

    def _offer(self, workers: list[Worker]) -> None:
        if not self._connection:
            self._connection = self._celery.connection_for_write()
            self._connection.ensure_connection(max_retries=0)
        if not workers:
            return
        nobody_can = set.intersection(*(set(worker.declined) for worker in workers))
        slots = sum(worker.slots for worker in workers)
        window = self._service.store.leases.waiting(self._service.pool, slots, nobody_can)
        for taken in self._offers.keys() - set(window):
            offer = self._offers.pop(taken)
            if offer.queue == self._shared and taken.turn != EXPRESS:
                self._latest_taken_at = max(self._latest_taken_at, offer.at)
        for solve in self._due(window, workers):
            queue = self._queue(solve, workers)
            priority = _FIRST if solve.turn == EXPRESS else _IN_TURN
            self._celery.send_task(
                protocol.TASK,
                [solve.id],
                queue=queue,
                priority=priority,
                connection=self._connection,
            )
            self._offers[solve] = _Offer(queue, time.monotonic())

    def _due(self, window: list[Waiting], workers: list[Worker]) -> list[Waiting]:
        """Those not yet offered, and those whose message must have gone astray: its queue is
        empty or has no worker, or a later message has been taken."""
        overdue = time.monotonic() - self._service.settings.lease_s / 4
        old = {solve: offer for solve, offer in self._offers.items() if offer.at < overdue}
        heard = {self._shared, *(protocol.own_queue(worker.id) for worker in workers)}
        channel = self._connection.default_channel
        asked = heard & {offer.queue for offer in old.values()}
        holding = {queue for queue in asked if channel.queue_declare(queue).message_count}
        astray = {
            solve
            for solve, (queue, at) in old.items()
            if queue not in holding or (queue == self._shared and at < self._latest_taken_at)
        }
        return [solve for solve in window if solve in astray or solve not in self._offers]

    def _queue(self, solve: Waiting, workers: list[Worker]) -> str:
        """The shared one, unless a worker has declined the problem or just failed this solve."""
        able = [worker for worker in workers if solve.fingerprint not in worker.declined]
        able = [worker for worker in able if worker.id != solve.worker] or able
        if len(able) == len(workers):
            return self._shared
        able = [worker for worker in able if worker.busy < worker.slots] or able
        return protocol.own_queue(random.choices(able, [worker.slots for worker in able])[0].id)

    def _disconnect(self) -> None:
        connection = self._connection
        self._connection = None
        with contextlib.suppress(Exception):
            connection.collect()
