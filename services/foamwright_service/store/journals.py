"""What happens in each search, as whoever runs it tells us. Entries are only ever added."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from foamwright.model import Origin, Reason, Record, State, Summary
from foamwright_service.store import searches
from foamwright_service.store.database import Database
from foamwright_service.store.errors import SearchConflict, SearchStopped
from foamwright_service.store.evaluations import Cancellation, cancel_search
from foamwright_service.store.tables import search_entries

_DETAILS = ("front", "confirmations", "sensitivities")
_COLUMNS = ("id", "reason", "fidelity", "origin", "objectives", "margins", "design")


class Entry(NamedTuple):
    """A row of the journal, and the record that it holds, if it holds one."""

    row: dict[str, Any]
    record: Record | None


@dataclass(frozen=True)
class News:
    """`first` is the number of the first entry, from 0. Those that are stored already are skipped,
    so the same news can be sent twice. A final `state` ends the search."""

    first: int
    entries: Sequence[Entry]
    summary: Summary | None = None
    state: State = State.RUNNING
    error: str | None = None


class Receipt(NamedTuple):
    slots: int  # the search's share
    cancellation: Cancellation


class Journals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, id: str, holder: str, news: News, lease_s: float, slots: int) -> Receipt:
        """It also renews a client's lease, and revives its search if that had expired.

        A search that has been stopped still takes its holder's last answers, and then refuses.
        """
        with self._database.writing() as connection:
            row = searches.find(connection, id)
            if row.holder == holder and row.state == news.state and news.state.is_final:
                return Receipt(1, Cancellation([], []))
            if row.holder == holder and row.state in (State.RUNNING, State.FAILED):
                cancellation = _hear(connection, row, news, lease_s)
                return Receipt(searches.share_of_slots(connection, row, slots), cancellation)
            if row.holder == holder and row.state == State.CANCELLED:
                values = _insert(connection, row, news) | _summarised(news.summary)
                searches.change(connection, id, **values | {"activity": None, "pending": 0})
        raise SearchStopped(id)

    def rows(self, id: str) -> list[str]:
        """Every entry, as JSON."""
        with self._database.reading() as connection:
            theirs = search_entries.c.search == searches.find(connection, id).number
            query = sa.select(search_entries.c.entry).where(theirs)
            return list(connection.scalars(query.order_by(search_entries.c.number)))

    def history(self, id: str, after: int = 0, designs: bool = False) -> dict[str, Any]:
        """Columns with a value for each design, from entry number `after` on."""
        entries = search_entries.c
        with self._database.reading() as connection:
            row = searches.find(connection, id)
            theirs = entries.search == row.number
            earlier = sa.select(sa.func.sum(entries.cost)).where(theirs, entries.number < after)
            spent_before = connection.scalar(earlier) or 0.0
            query = sa.select(entries.cost, entries.point).where(theirs, entries.point.is_not(None))
            query = query.where(entries.number >= after, entries.number < row.entries)
            found = connection.execute(query.order_by(entries.number)).all()
        points = [orjson.loads(point) for _, point in found]
        names = _COLUMNS if designs else _COLUMNS[:-1]
        columns = {name: [point[index] for point in points] for index, name in enumerate(names)}
        totals = itertools.accumulate(cost for cost, _ in found)
        spent = [round(spent_before + total, 9) for total in totals]
        return {"next": row.entries, "spent": spent, **columns}


def _hear(connection: sa.Connection, row: sa.Row[Any], news: News, lease_s: float) -> Cancellation:
    now = time.time()
    values = _insert(connection, row, news) | _summarised(news.summary)
    values |= {"state": State.RUNNING, "error": None, "finished_at": None, "heard_at": now}
    values["elapsed_s"] = row.elapsed_s + min(max(0, now - row.heard_at), lease_s)
    if row.runner == "client":  # A server renews the leases of its own.
        values["expires_at"] = now + lease_s
    searches.change(connection, row.id, **values)
    if news.state.is_final:
        searches.end(connection, row.id, news.state, news.error)
    if news.state is State.CANCELLED:
        return cancel_search(connection, row.id)
    return Cancellation([], [])


def _insert(connection: sa.Connection, search: sa.Row[Any], news: News) -> dict[str, Any]:
    """Gives what changes in the search's row."""
    if news.first > search.entries:
        raise SearchConflict(
            f"The journal has {search.entries} entries, so the next cannot be number {news.first}."
        )
    limits = orjson.loads(search.aim)["subject_to"]
    new = news.entries[search.entries - news.first :]
    if not new:
        return {}
    rows = [
        {
            "search": search.number,
            "number": number,
            "entry": orjson.dumps(row).decode(),
            "cost": record.cost if record else 0.0,
            "point": _point(record, limits) if record and _is_in_history(record) else None,
        }
        for number, (row, record) in enumerate(new, search.entries)
    ]
    connection.execute(search_entries.insert(), rows)
    changes = {"entries": search.entries + len(rows)}
    return changes | {"deaths": 0} if any(record for _, record in new) else changes


def _is_in_history(record: Record) -> bool:
    if record.origin in (Origin.CONFIRMATION, Origin.REPEAT):
        return False
    return record.cost > 0 or record.reason is not Reason.OUT_OF_REGION


def _point(record: Record, limits: Sequence[str]) -> str:
    fields = record.to_json() | {"objectives": None, "margins": None}
    if record.reason.is_solved:
        fields["objectives"] = record.objectives
        fields["margins"] = [record.margins.get(limit) for limit in limits]
    return orjson.dumps([fields[name] for name in _COLUMNS]).decode()


def _summarised(summary: Summary | None) -> dict[str, Any]:
    """What is long stands apart, so that a list of searches need not read it."""
    if summary is None:
        return {}
    brief = summary.to_json()
    details = {name: brief.pop(name) for name in _DETAILS}
    return {
        "activity": brief.pop("activity"),
        "pending": brief.pop("pending"),
        "summary": orjson.dumps(brief).decode(),
        "details": orjson.dumps(details).decode(),
    }
