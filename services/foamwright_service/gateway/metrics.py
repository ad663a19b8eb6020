"""Counts requests, and reports them to Prometheus with what the store knows."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, cast

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foamwright.model import Reason
from foamwright_service.store import Store

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@dataclass
class Traffic:
    """By the name of the route and the status."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    seconds: defaultdict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))


class Counting:
    """Middleware. It also stops browsers from guessing that a reply is a page."""

    def __init__(self, app: ASGIApp, traffic: Traffic) -> None:
        self._app = app
        self._traffic = traffic

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()
        status = 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            labels = getattr(scope.get("endpoint"), "__name__", "other"), str(status)
            self._traffic.seconds[labels] += time.perf_counter() - began
            self._traffic.counts[labels] += 1


def exposition(store: Store, traffic: Traffic) -> bytes:
    from prometheus_client import generate_latest

    return generate_latest(cast(Any, SimpleNamespace(collect=lambda: _families(store, traffic))))


def _families(store: Store, traffic: Traffic) -> Iterator[Any]:
    from prometheus_client import PROCESS_COLLECTOR, core

    def gauge(name: str, text: str, label: str, values: dict[str, int]) -> Any:
        family = core.GaugeMetricFamily(f"foamwright_{name}", text, labels=[label])
        for key, value in values.items():
            family.add_metric([key], value)
        return family

    workers = store.workers.alive()
    busy = sum(worker.busy for worker in workers)
    idle = sum(worker.slots - worker.busy for worker in workers if worker.accepting)
    yield gauge("evaluations", "Stored evaluations.", "state", store.history.states())
    # Prometheus sees no rise in a series that first appears with its first count.
    reasons = dict.fromkeys(map(str, Reason), 0) | store.history.reasons()
    yield gauge("verdicts", "Finished evaluations.", "reason", reasons)
    yield gauge("slots", "Slots of live workers.", "state", {"busy": busy, "idle": idle})
    yield core.GaugeMetricFamily("foamwright_workers", "Live workers.", len(workers))
    kept = store.archives.total_bytes()
    yield core.GaugeMetricFamily("foamwright_artefact_bytes", "Artefacts on disk.", kept)
    requests = core.SummaryMetricFamily(
        "foamwright_request_seconds", "Requests, waiting included.", labels=["route", "status"]
    )
    for labels, count in dict(traffic.counts).items():
        requests.add_metric(labels, count, traffic.seconds[labels])
    yield requests
    yield from PROCESS_COLLECTOR.collect()
