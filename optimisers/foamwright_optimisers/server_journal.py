"""A run's journal on the server, which is how the server knows it as a search."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from foamwright.errors import FoamwrightError, RequestError
from foamwright.model import Origin, Record, State, Summary
from foamwright.search import SearchLease
from foamwright_optimisers import journal
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.insight import sensitivities_of
from foamwright_optimisers.journal import Status
from foamwright_optimisers.pace import Pace
from foamwright_optimisers.runs import Entry, Run
from foamwright_optimisers.service_target import ServiceTarget
from foamwright_optimisers.settings import Settings

_NEWS_EVERY_S = 0.5
_HEARTBEAT_S = 2.0
_ROWS_AT_ONCE = 500
_PARTING_PATIENCE_S = 3.0
_FIRST_ANALYSIS_S = 20.0
#: The pause between two analyses of the sensitivities, as a multiple of the time that one takes.
_ANALYSIS_PAUSE = 30


class ServerJournal:
    """A thread sends what is new, and says that we are alive while the run waits or thinks.

    The server's own searches have no other journal. For those it is `durable`: a design is queued
    only after the server has the entries that a replay needs in order to propose it again.
    """

    def __init__(self, lease: SearchLease, stored_rows: int = 0, durable: bool = False) -> None:
        self._lease = lease
        self._durable = durable
        self._rows_made = stored_rows
        self._rows_sent = stored_rows
        self._unsent: list[journal.Row] = []
        self._summary: Summary | None = None
        self._has_news = False
        self._sent_at = 0.0
        self._slots = 1
        self._refusal: RequestError | None = None
        self._sending = threading.Lock()
        self._closed = threading.Event()
        self._pace = Pace()
        self._analyst = _Analyst()

    @contextlib.contextmanager
    def kept(self) -> Iterator[None]:
        """At the end of the block, the search ends: done, or stopped, or failed with the error."""
        self._send()
        threading.Thread(target=self._keep_sending, daemon=True).start()
        try:
            yield
        except BaseException as error:
            self._end_early(error)
            raise
        else:
            self._send(State.DONE)
        finally:
            self._closed.set()
            self._analyst.close()

    def slots(self) -> int:
        """This search's share of the server's slots."""
        return self._slots

    def write(self, run: Run, status: Status) -> None:
        if self._refusal:
            raise self._refusal
        entries = run.entries[max(0, self._rows_made - 1) :]
        rows = [journal.row_of(entry) for entry in entries]
        is_first = not self._rows_made
        if is_first:
            rows.insert(0, journal.head_of(run))
        summary = run.summary()
        summary.activity = status.activity
        summary.pending = status.pending
        summary.notice = summary.notice or status.notice
        summary.time_left_s = self._pace.time_left_s(run)
        summary.sensitivities = self._analyst.latest(run)
        self._rows_made += len(rows)
        self._unsent.extend(rows)
        self._summary = summary
        self._has_news = True
        if self._durable and (is_first or not all(map(_can_be_recovered, entries))):
            self._send()

    def _keep_sending(self) -> None:
        while not self._closed.wait(_NEWS_EVERY_S):
            if self._has_news or time.monotonic() - self._sent_at > _HEARTBEAT_S:
                try:
                    self._send(patience_s=0)
                except RequestError as refusal:
                    self._refusal = refusal
                    return
                except FoamwrightError:  # The run's own requests wait for the server, or give up.
                    continue

    def _send(
        self,
        state: State = State.RUNNING,
        error: str | None = None,
        patience_s: float | None = None,
    ) -> None:
        with self._sending:
            if self._closed.is_set():
                return
            self._has_news = False
            is_last = False
            while not is_last:
                summary = self._summary  # Taken first, so that it is never ahead of the rows.
                rows = self._unsent[:_ROWS_AT_ONCE]
                is_last = len(rows) < _ROWS_AT_ONCE
                news: dict[str, Any] = {"first": self._rows_sent, "entries": rows}
                if is_last:
                    news |= {"summary": summary and summary.to_json()}
                    news |= {"state": state, "error": error}
                self._slots = self._lease.send(journal.encoded(news, strict=False), patience_s)
                del self._unsent[: len(rows)]
                self._rows_sent += len(rows)
            self._sent_at = time.monotonic()
            if state.is_final:
                self._closed.set()

    def _end_early(self, error: BaseException) -> None:
        try:
            if isinstance(error, Exception):
                self._send(State.FAILED, str(error) or repr(error), _PARTING_PATIENCE_S)
            else:
                self._send(State.CANCELLED, None, _PARTING_PATIENCE_S)
        except FoamwrightError as refusal:
            # That is why its evaluations were cancelled or refused.
            if refusal.kind == "search_stopped" and isinstance(error, FoamwrightError):
                raise OptimiserError(str(refusal)) from None


def _can_be_recovered(entry: Entry) -> bool:
    """The answer to a design of the run's own is also among its search's evaluations."""
    return isinstance(entry, Record) and entry.origin is not Origin.STORED


class _Analyst:
    """Works out the sensitivities now and then, on a thread, so that no worker waits for it."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "sensitivities")
        self._under_way: Future[None] | None = None
        self._due_at = time.monotonic() + _FIRST_ANALYSIS_S
        self._records_seen = 0
        self._latest: dict[str, Any] | None = None

    def latest(self, run: Run) -> dict[str, Any] | None:
        if run.finished:
            return sensitivities_of(run)
        is_free = self._under_way is None or self._under_way.done()
        if is_free and time.monotonic() > self._due_at and len(run.records) > self._records_seen:
            self._records_seen = len(run.records)
            self._under_way = self._thread.submit(self._analyse, run)
        return self._latest

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def _analyse(self, run: Run) -> None:
        started = time.monotonic()
        self._latest = sensitivities_of(run)
        now = time.monotonic()
        self._due_at = now + max(_FIRST_ANALYSIS_S, _ANALYSIS_PAUSE * (now - started))


@contextlib.contextmanager
def listing(
    target: ServiceTarget, run: Run, settings: Settings, is_own: bool
) -> Iterator[ServerJournal]:
    """Lists a client's run as a search, and sets `run.search`. A resumed run keeps its id."""
    request = {
        "problem": run.problem.name,
        "budget": int(settings.budget),
        "method": "own" if is_own else settings.method,
        "label": run.label,
        "seed": settings.seed,
        "fidelity": settings.fidelity,
        "tag": target.problem.tag,
        "resumes": run.search,
    }
    lease = SearchLease.begin(target.client, request)
    run.search = lease.search
    on_server = ServerJournal(lease)
    on_server.write(run, Status("starting"))
    with on_server.kept():
        yield on_server
