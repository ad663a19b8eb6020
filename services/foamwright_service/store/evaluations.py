"""Reads and cancels evaluations."""

import functools
import time
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from foamwright.model import Evaluation, State
from foamwright_service.store.database import Database
from foamwright_service.store.tables import batches, evaluations, solves, unfinished, versions
from foamwright_service.store.versions import as_json

_OWN = (
    *("id", "problem", "design", "fidelity", "state", "reason", "objective", "cached", "tag"),
    *("batch", "search", "fingerprint", "revision", "created_at", "finished_at"),
)
_RECORDS = sa.select(
    *evaluations.c[_OWN],
    *solves.c["attempts", "error", "details", "archive_bytes"],
    *evaluations.c["score", "number"],
).join_from(evaluations, solves)
_NO_COST = {"iterations": 0, "cpu_s": 0.0, "mesh_cpu_s": 0.0, "wall_s": 0.0}
_NAMED = evaluations.c.id.in_(sa.bindparam("ids", expanding=True))
_IN_BATCH = evaluations.c.batch == sa.bindparam("named")
_BY_IDS = _RECORDS.where(_NAMED)
_BY_BATCH = _RECORDS.where(_IN_BATCH).order_by(evaluations.c.number)
_PENDING = (
    sa.select(evaluations.c.id, evaluations.c.solve, *solves.c["state", "pool"])
    .join_from(evaluations, solves)
    .where(_NAMED, unfinished(evaluations))
)
_END = 2**63 - 1
_SHORTEST_PART_OF_AN_ID = 6  # a shorter one is found in many by chance
# The most selective first.
FILTERS = ("batch", "search", "tag", "reason", "state", "feasible", "problem", "fidelity")
_USUAL = {"state": "done", "reason": "converged", "feasible": True, "fidelity": "standard"}


class Pending(NamedTuple):
    id: str
    solve: int
    state: str
    pool: str


class Cancellation(NamedTuple):
    evaluations: Sequence[str]
    solves: Sequence[int]  # those that nobody waits for any more


class Evaluations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._variables: dict[str, list[str]] = {}

    def get(self, ids: Sequence[str]) -> list[Evaluation]:
        """In the order of `ids`. Raises KeyError for one that is not there."""
        with self._database.reading() as connection:
            found = {row[0]: _evaluation(row) for row in connection.execute(_BY_IDS, {"ids": ids})}
        return [found[each] for each in ids]

    def variables(self, records: Sequence[Evaluation]) -> dict[str, list[str]]:
        """The names that the values of these designs had, by the problem's fingerprint."""
        fingerprints = {record.fingerprint for record in records}
        unknown = fingerprints - self._variables.keys()
        if unknown:
            query = sa.select(versions.c.fingerprint, versions.c.variables)
            with self._database.reading() as connection:
                rows = connection.execute(query.where(versions.c.fingerprint.in_(unknown))).all()
            for fingerprint, names in rows:
                self._variables[fingerprint] = orjson.loads(names)
        return {fingerprint: self._variables[fingerprint] for fingerprint in fingerprints}

    def problem_of(self, record: Evaluation) -> dict[str, Any]:
        with self._database.reading() as connection:
            return as_json(connection, record.fingerprint)

    def pending(self, ids: Collection[str]) -> list[Pending]:
        with self._database.reading() as connection:
            return [Pending(*row) for row in connection.execute(_PENDING, {"ids": list(ids)})]

    def page(
        self, filters: Mapping[str, Any], limit: int, cursor: int | None = None
    ) -> tuple[list[Evaluation], int | None]:
        """The newest evaluations before `cursor`, and the cursor of the next page if any."""
        query = _newest_first(filters, _END if cursor is None else cursor).limit(limit + 1)
        with self._database.walking() as connection:
            rows = connection.execute(query).all()
        following = rows[limit - 1].number if len(rows) > limit else None
        return [_evaluation(row) for row in rows[:limit]], following

    def ranked_page(
        self, filters: Mapping[str, Any], limit: int, skipped: int, is_rising: bool
    ) -> tuple[list[Evaluation], int | None]:
        """Sorted by objective, those without one last, and how many the next page must skip."""
        objective = evaluations.c.objective
        number = evaluations.c.number
        order = (objective.asc() if is_rising else objective.desc()).nulls_last(), number.desc()
        chosen = sa.select(number).where(*_conditions(filters)).order_by(*order)
        query = _RECORDS.where(number.in_(chosen.offset(skipped).limit(limit + 1)))
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(*order)).all()
        following = skipped + limit if len(rows) > limit else None
        return [_evaluation(row) for row in rows[:limit]], following

    def count(self, filters: Mapping[str, Any]) -> int:
        query = sa.select(sa.func.count()).select_from(evaluations).where(*_conditions(filters))
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def cancel(self, ids: Sequence[str]) -> Cancellation:
        with self._database.writing() as connection:
            return _cancel(connection, _NAMED, {"ids": ids})

    def cancel_batch(self, key: str) -> Cancellation:
        """An unknown key is remembered, since its request may still be on its way."""
        with self._database.writing() as connection:
            if not connection.scalar(sa.select(batches.c.key).where(batches.c.key == key)):
                connection.execute(batches.insert().values(key=key))
            return _cancel(connection, _IN_BATCH, {"named": key})


def _conditions(filters: Mapping[str, Any]) -> list[sa.ColumnElement[bool]]:
    """Besides the `FILTERS`, which match exactly, `text` is a part of the tag or of the id."""
    conditions = [evaluations.c[name] == filters[name] for name in FILTERS if name in filters]
    return conditions + _text_conditions(filters)


def _text_conditions(filters: Mapping[str, Any]) -> list[sa.ColumnElement[bool]]:
    text = filters.get("text", "").strip()
    names = ["tag", "id"] if len(text) >= _SHORTEST_PART_OF_AN_ID else ["tag"]
    matches = [evaluations.c[name].icontains(text, autoescape=True) for name in names]
    return [sa.or_(*matches)] if text else []


def _newest_first(filters: Mapping[str, Any], before: int) -> sa.Select[Any]:
    """Written so that only the index of the most selective filter gives its order.

    SQLite has no statistics to choose by. PostgreSQL's lag behind the queue, and with a plain
    equality it may read the whole table in search of a rare value.
    """
    number = evaluations.c.number
    end = sa.literal(before, sa.BigInteger)
    records = _RECORDS.where(*_text_conditions(filters))
    exact = filters.keys() & FILTERS
    if not exact:
        return records.where(number < end).order_by(number.desc())

    def selectivity(name: str) -> tuple[bool, int]:
        return filters[name] == _USUAL.get(name), FILTERS.index(name)

    rarest, *others = sorted(exact, key=selectivity)
    first = evaluations.c[rarest]
    value = sa.literal(filters[rarest])
    query = records.where(first >= value, sa.tuple_(first, number) < sa.tuple_(value, end))
    for name in others:
        column = evaluations.c[name]
        without_its_index = sa.func.coalesce(column, column)
        query = query.where(without_its_index == sa.literal(filters[name]))
    return query.order_by(first.desc(), number.desc())


def in_batch(connection: sa.Connection, key: str) -> list[Evaluation]:
    return [_evaluation(row) for row in connection.execute(_BY_BATCH, {"named": key})]


def cancel_search(connection: sa.Connection, search: str) -> Cancellation:
    return _cancel(connection, evaluations.c.search == search, {})


def _cancel(
    connection: sa.Connection, chosen: sa.ColumnElement[bool], values: Mapping[str, Any]
) -> Cancellation:
    ids = connection.scalars(
        evaluations.update()
        .where(chosen, unfinished(evaluations))
        .values(state="cancelled", finished_at=time.time())
        .returning(evaluations.c.id),
        values,
    ).all()
    wanted = sa.exists().where(evaluations.c.solve == solves.c.id, unfinished(evaluations))
    theirs = sa.select(evaluations.c.solve).where(chosen)
    stopped = connection.scalars(
        solves.update()
        .where(solves.c.id.in_(theirs), unfinished(solves), ~wanted)
        .values(state="cancelled", key=None, attempt=None)
        .returning(solves.c.id),
        values,
    ).all()
    return Cancellation(ids, stopped)


def _evaluation(row: Sequence[Any]) -> Evaluation:
    record = dict(zip(_OWN, row, strict=False))
    attempts, error, details, archive_bytes, score, _ = row[len(_OWN) :]
    record["design"] = orjson.loads(record["design"])
    record["created_at"] = iso_time(record["created_at"])
    record["finished_at"] = iso_time(record["finished_at"])
    record["attempts"] = attempts
    if record["state"] == State.DONE:
        record |= _NO_COST
        record |= orjson.loads(details)
        if score:
            record |= orjson.loads(score)
        if archive_bytes is None:
            record["artefacts"] = []
    elif record["state"] != State.CANCELLED:
        record["error"] = error
    return Evaluation.from_json(record)


@functools.lru_cache(16)  # The evaluations of a batch share their times.
def iso_time(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat()
