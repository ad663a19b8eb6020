"""Queues evaluations, follows them to their end, and cancels them."""

import contextlib
import math
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

from foamwright._http import Http, route
from foamwright.designs import Row
from foamwright.errors import DesignError, FoamwrightError, RequestError
from foamwright.evaluation import Evaluation
from foamwright.progress import OnProgress, Progress, log

T = TypeVar("T")
WaitFor = Literal["all", "any"]

_IDS_PER_REQUEST = 200
_DESIGNS_PER_REQUEST = 10_000
_VALUES_PER_REQUEST = 250_000  # about 6 MB of JSON
_HOLD_S = 1.0  # how long the server holds a reply; it answers at once when the work ends
_SWEEP_S = 5.0
_GATHER_S = 0.1
_CANCEL_PATIENCE_S = 3.0


def pieces(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def requests_of(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    width = len(rows[0]) if rows else 1
    return pieces(rows, max(1, min(_DESIGNS_PER_REQUEST, _VALUES_PER_REQUEST // width)))


class Tracker:
    def __init__(self, http: Http) -> None:
        self._http = http
        # For each batch that we sent, the ids that we have not yet seen finished.
        self._open: dict[str, set[str]] = {}
        self._warnings_given: set[str] = set()

    def submit(
        self, request: Mapping[str, Any], rows: Sequence[Row], names: Sequence[str], hold: bool
    ) -> list[Evaluation]:
        """Queues all of `rows`, or none. With `hold`, quick work comes back finished."""
        evaluations: list[Evaluation] = []
        keys = []
        try:
            for piece in requests_of(rows):
                key = uuid.uuid4().hex
                keys.append(key)
                wait_s = _HOLD_S if hold and len(piece) == len(rows) else 0
                reply = self._post({**request, "designs": piece}, key, wait_s, bool(evaluations))
                self._pass_on_warning(reply)
                new = [
                    Evaluation.received(each, names, self._http) for each in reply["evaluations"]
                ]
                unfinished = {each.id for each in new if not each.finished}
                if unfinished:
                    self._open[key] = unfinished
                evaluations += new
        except BaseException as error:
            # Unless it was refused, the last request may have arrived though its reply did not.
            self.abandon(keys[:-1] if isinstance(error, RequestError) else keys)
            if isinstance(error, DesignError):
                raise DesignError(
                    error.detail, len(evaluations) + error.index, error.variable
                ) from None
            raise
        return evaluations

    def follow(
        self,
        evaluations: Iterable[Evaluation],
        wait_for: WaitFor,
        report: OnProgress,
        timeout_s: float | None = None,
    ) -> Iterator[list[Evaluation]]:
        """Yields news of the evaluations until all have finished, or the time is up.

        The server works roughly in order, so we wait on the first ids, and look at the others now
        and then: seldom enough that a large batch costs time in proportion to its size.
        """
        given = {each.id: each for each in evaluations}
        pending = {name: each for name, each in given.items() if not each.finished}
        now = time.monotonic()
        deadline = math.inf if timeout_s is None else now + timeout_s
        sweep_at = now + _SWEEP_S
        yield [each for each in given.values() if each.finished]
        try:
            report(Progress(len(given) - len(pending), len(given)))
            while pending:
                left_s = deadline - time.monotonic()
                first, *others = pieces(list(pending), _IDS_PER_REQUEST)
                news, notice = self._ask(first, given, wait_for, min(_HOLD_S, max(left_s, 0)))
                now = time.monotonic()
                if left_s <= 0 or now > sweep_at:
                    for ids in others:
                        news += self._ask(ids, given, wait_for, 0)[0]
                    sweep_at = now + _SWEEP_S + 50 * (time.monotonic() - now)
                for each in news:
                    if each.finished:
                        del pending[each.id]
                report(Progress(len(given) - len(pending), len(given), notice))
                yield news
                if left_s <= 0:
                    return
                if others and wait_for == "any":  # Each reply lists 200, so let news gather.
                    time.sleep(_GATHER_S)
        except KeyboardInterrupt:
            ours = [each for each in pending.values() if each.batch in self._open]
            with contextlib.suppress(FoamwrightError):
                self.cancel(ours, _CANCEL_PATIENCE_S)
            raise

    def cancel(self, evaluations: Iterable[Evaluation], patience_s: float | None = None) -> None:
        groups: dict[str, set[str]] = {}
        for each in evaluations:
            if not each.finished:
                groups.setdefault(each.batch or "", set()).add(each.id)
        for key, ids in groups.items():
            unfinished = self._open.get(key)
            if unfinished and unfinished <= ids:
                paths = [route("batches", key)]
            else:
                paths = [route("evaluations", name) for name in ids]
            for path in paths:
                self._http.request("DELETE", path, patience_s=patience_s)
            self._forget(key, ids)

    def abandon(self, keys: Iterable[str] | None = None) -> None:
        """Cancels these batches, or all of ours, as far as the server can be reached."""
        with contextlib.suppress(FoamwrightError):
            for key in list(self._open) if keys is None else keys:
                self._http.request("DELETE", route("batches", key), patience_s=_CANCEL_PATIENCE_S)
                self._open.pop(key, None)

    def _post(self, body: Mapping[str, Any], key: str, wait_s: float, has_begun: bool) -> Any:
        """Once a call has begun, a full queue is waited out: its own work is making room."""
        while True:
            try:
                return self._http.json(
                    "POST",
                    route("evaluations"),
                    params={"wait_s": wait_s},
                    headers={"Idempotency-Key": key},
                    json=body,
                )
            except RequestError as error:
                if not (has_begun and error.kind == "queue_full"):
                    raise
                time.sleep(_HOLD_S)

    def _ask(
        self, ids: Sequence[str], given: Mapping[str, Evaluation], wait_for: WaitFor, wait_s: float
    ) -> tuple[list[Evaluation], str | None]:
        query = {"id": ids, "wait_s": round(wait_s, 3), "wait_for": wait_for}
        reply = self._http.json("GET", route("evaluations"), params=query)
        self._pass_on_warning(reply)
        news = [
            Evaluation.received(r, given[r["id"]].variables, self._http)
            for r in reply["evaluations"]
        ]
        for each in news:
            if each.finished:
                self._forget(each.batch or "", {each.id})
        return news, reply.get("notice")

    def _pass_on_warning(self, reply: Mapping[str, Any]) -> None:
        warning = reply.get("warning")
        if warning and warning not in self._warnings_given:
            self._warnings_given.add(warning)
            log.warning("%s", warning)

    def _forget(self, key: str, ids: set[str]) -> None:
        unfinished = self._open.get(key, set())
        unfinished -= ids
        if not unfinished:
            self._open.pop(key, None)
