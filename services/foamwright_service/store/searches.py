"""Searches: which there are, who runs each, and when they end."""

import math
import os
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from foamwright.model import ProblemDescription, Search, State
from foamwright_service.store.database import Database
from foamwright_service.store.errors import SearchConflict, TooManySearches, UnknownSearch
from foamwright_service.store.evaluations import Cancellation, cancel_search, iso_time
from foamwright_service.store.tables import search_entries, searches, workers

MAX_QUEUED = 1000
#: A search fails once its process has died this often with no answer in between.
MAX_DEATHS = 3

_CLIENT_GONE = "The client that ran it has not been heard from. It goes on if that comes back."
_BRIEF = [column for column in searches.c if column.name not in ("details", "description")]
_IS_RUNNING = searches.c.state == State.RUNNING
_ON_SERVER = searches.c.runner == "server"
_RELEASED = {"holder": None, "activity": None, "pending": 0}


@dataclass(frozen=True)
class NewSearch:
    """`settings` are for whoever runs it. With a `holder`, that is a client, and it has begun."""

    id: str
    digest: str
    problem: ProblemDescription
    settings: Mapping[str, Any]
    label: str
    budget: int
    tag: str | None = None
    holder: str | None = None


class Claim(NamedTuple):
    search: str
    holder: str
    settings: dict[str, Any]


class Searches:
    """Whoever runs a search holds its lease, and only the holder can add to its journal.

    A search has a pool, as a solve has, so that a private server runs only its own.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, new: NewSearch, pool: str, lease_s: float, resumes: str | None = None) -> Search:
        """A repeated request stores nothing new. A client that `resumes` its own earlier search
        takes that over, and sends its journal again."""
        with self._database.writing() as connection:
            same = connection.execute(_row(new.id)).first()
            if same and same.digest != new.digest:
                raise SearchConflict("The key named another search. Send a new Idempotency-Key.")
            if same:
                return _search(same)
            earlier = connection.execute(_row(resumes)).first() if resumes else None
            values = _values(new, pool, lease_s)
            if earlier and (earlier.runner, earlier.revision) == ("client", new.problem.revision):
                if earlier.holder != new.holder:
                    change(connection, earlier.id, **values, entries=0)
                    theirs = search_entries.c.search == earlier.number
                    connection.execute(search_entries.delete().where(theirs))
                return _get(connection, earlier.id)
            if not new.holder:
                _require_room(connection)
            number = connection.scalar(sa.select(sa.func.max(searches.c.number))) or 0
            identity = {"number": number + 1, "id": new.id, "digest": new.digest}
            connection.execute(searches.insert(), values | identity | {"created_at": time.time()})
            return _get(connection, new.id)

    def get(self, id: str) -> Search:
        with self._database.reading() as connection:
            return _get(connection, id)

    def page(
        self, filters: Mapping[str, str], limit: int, cursor: int | None = None
    ) -> tuple[list[Search], int | None]:
        """The newest before `cursor`, without their details, and the next page's cursor if any."""
        query = sa.select(*_BRIEF).order_by(searches.c.number.desc()).limit(limit + 1)
        query = query.where(*(searches.c[name] == value for name, value in filters.items()))
        if cursor is not None:
            query = query.where(searches.c.number < cursor)
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        following = rows[limit - 1].number if len(rows) > limit else None
        return [_search(row) for row in rows[:limit]], following

    def stop(self, id: str) -> Cancellation:
        """Unless it has ended. Its unfinished evaluations are cancelled in either case."""
        with self._database.writing() as connection:
            if not State(find(connection, id).state).is_final:
                end(connection, id, State.CANCELLED)
            return cancel_search(connection, id)

    def extend(self, id: str, budget: int | None, pool: str) -> None:
        """Queues it for the server again, with this budget or with the one that it has."""
        with self._database.writing() as connection:
            row = find(connection, id)
            budget = budget or row.budget
            if budget < row.budget:
                raise SearchConflict(
                    f"Its budget is {row.budget}, and can only grow. Give the new total."
                )
            if budget == row.budget and row.state not in (State.FAILED, State.CANCELLED):
                return
            if row.runner == "client" and row.state == State.RUNNING:
                raise SearchConflict("A client is running this search. Stop it first.")
            if orjson.loads(row.settings)["method"] == "own":
                raise SearchConflict(
                    f"{row.label} is a client's own method, and a server runs only its built-in "
                    "ones. Go on with the program that began the search."
                )
            again = {"state": State.QUEUED, "error": None, "finished_at": None, "deaths": 0}
            change(connection, id, **again, **_RELEASED, runner="server", budget=budget, pool=pool)

    def adopt(self, id: str, pool: str) -> None:
        """Moves a queued search to the pool of a server at which somebody waits for it."""
        with self._database.writing() as connection:
            waiting = searches.update().where(searches.c.id == id, searches.c.state == State.QUEUED)
            connection.execute(waiting.values(pool=pool))

    def tend(
        self,
        pool: str,
        held: Mapping[str, str],
        lease_s: float,
        most: int,
        problems: Collection[str] = (),
    ) -> tuple[list[str], list[Claim]]:
        """Renews a server's leases, by search, and takes back the expired ones of others.

        Gives the searches that the server no longer holds, and those that it is to start. A shared
        server also starts those that private ones have left behind, if they are of its `problems`.
        """
        now = time.time()
        with self._database.writing() as connection:
            ours = searches.update().where(_IS_RUNNING, searches.c.holder.in_(held.values()))
            renewal = ours.values(expires_at=now + lease_s).returning(searches.c.id)
            renewed = set(connection.scalars(renewal)) if held else set()
            _take_back_expired(connection, now)
            claims = _claim(connection, pool, now + lease_s, most, problems)
        return [each for each in held if each not in renewed], claims

    def has_work(self) -> bool:
        unfinished = searches.c.state.in_([State.QUEUED, State.RUNNING])
        with self._database.reading() as connection:
            return bool(connection.scalar(sa.select(sa.exists().where(unfinished))))

    def died(self, id: str, holder: str, error: str) -> None:
        """Its process has ended. Nothing changes if it had given up its lease by then."""
        with self._database.writing() as connection:
            row = find(connection, id)
            if row.holder != holder or row.state != State.RUNNING:
                return
            if row.deaths + 1 >= MAX_DEATHS:
                end(connection, id, State.FAILED, error)
            else:
                change(connection, id, **_RELEASED, state=State.QUEUED, deaths=row.deaths + 1)

    def release(self, holders: list[str]) -> None:
        """For a server that is stopping. The next one on this store goes on with them."""
        theirs = searches.update().where(_IS_RUNNING, searches.c.holder.in_(holders))
        with self._database.writing() as connection:
            connection.execute(theirs.values(**_RELEASED, state=State.QUEUED))


def find(connection: sa.Connection, id: str) -> sa.Row[Any]:
    row = connection.execute(sa.select(*_BRIEF).where(searches.c.id == id)).first()
    if row is None:
        raise UnknownSearch(id)
    return row


def end(connection: sa.Connection, id: str, state: State, error: str | None = None) -> None:
    """The holder stays, so that a repeat of its last message is known for what it is."""
    now = time.time()
    change(connection, id, state=state, error=error, finished_at=now, activity=None, pending=0)


def share_of_slots(connection: sa.Connection, row: sa.Row[Any], slots: int) -> int:
    """An equal share among the pool's running searches, and whatever the others leave unused."""
    others = sa.select(searches.c.pending).where(_IS_RUNNING, searches.c.pool == row.pool)
    in_use = connection.scalars(others.where(searches.c.id != row.id)).all()
    equal = math.ceil(slots / (len(in_use) + 1))
    return max(1, equal, slots - sum(min(pending, equal) for pending in in_use))


def _row(id: str) -> sa.Select[Any]:
    return searches.select().where(searches.c.id == id)


def _get(connection: sa.Connection, id: str) -> Search:
    row = connection.execute(_row(id)).first()
    if row is None:
        raise UnknownSearch(id)
    return _search(row)


def change(connection: sa.Connection, id: str, **values: Any) -> None:
    connection.execute(searches.update().where(searches.c.id == id), values)


def _values(new: NewSearch, pool: str, lease_s: float) -> dict[str, Any]:
    problem = new.problem.to_json()
    aim = {name: problem[name] for name in ("objectives", "subject_to")}
    return {
        "problem": new.problem.name,
        "revision": new.problem.revision,
        "description": orjson.dumps(problem).decode(),
        "aim": orjson.dumps(aim).decode(),
        "settings": orjson.dumps(new.settings).decode(),
        "label": new.label,
        "budget": new.budget,
        "tag": new.tag,
        "pool": pool,
        "runner": "client" if new.holder else "server",
        "state": State.RUNNING if new.holder else State.QUEUED,
        "activity": "starting" if new.holder else None,
        "holder": new.holder,
        "heard_at": time.time(),
        "expires_at": time.time() + lease_s,
        "error": None,
        "finished_at": None,
    }


def _require_room(connection: sa.Connection) -> None:
    queued = sa.select(sa.func.count()).where(searches.c.state == State.QUEUED)
    if connection.execute(queued).scalar_one() >= MAX_QUEUED:
        raise TooManySearches(
            f"{MAX_QUEUED:,} searches are waiting already. Try again when some have finished."
        )


def _take_back_expired(connection: sa.Connection, now: float) -> None:
    expired = searches.update().where(_IS_RUNNING, searches.c.expires_at < now)
    connection.execute(expired.where(_ON_SERVER).values(**_RELEASED, state=State.QUEUED))
    gone = {"error": _CLIENT_GONE, "finished_at": now, "activity": None, "pending": 0}
    connection.execute(expired.values(**gone, state=State.FAILED))


def _claim(
    connection: sa.Connection, pool: str, expires_at: float, most: int, problems: Collection[str]
) -> list[Claim]:
    is_ours = searches.c.pool == pool
    running = sa.select(sa.func.count()).where(_IS_RUNNING, _ON_SERVER, is_ours)
    room = max(0, most - connection.execute(running).scalar_one())
    if not pool:
        served = sa.select(workers.c.pool).where(workers.c.expires_at > time.time())
        is_ours |= searches.c.pool.not_in(served) & searches.c.problem.in_(problems)
    queued = sa.select(searches.c.id, searches.c.settings).where(searches.c.state == State.QUEUED)
    oldest = queued.where(is_ours).order_by(searches.c.number).limit(room)
    claims = []
    for id, settings in connection.execute(oldest).all():
        claim = Claim(id, os.urandom(16).hex(), orjson.loads(settings))
        lease = {"holder": claim.holder, "expires_at": expires_at, "heard_at": time.time()}
        change(connection, id, **lease, state=State.RUNNING, activity="starting", pool=pool)
        claims.append(claim)
    return claims


def _search(row: sa.Row[Any]) -> Search:
    stored = row._asdict()
    settings = orjson.loads(row.settings)
    record = orjson.loads(row.summary) | orjson.loads(stored.get("details", "{}"))
    record |= stored | orjson.loads(row.aim)
    record |= {name: settings[name] for name in ("method", "seed", "fidelity")}
    record["description"] = orjson.loads(stored.get("description", "null"))
    record["created_at"] = iso_time(row.created_at)
    record["finished_at"] = iso_time(row.finished_at)
    if row.state != State.RUNNING:
        record["time_left_s"] = None
    if row.state not in (State.RUNNING, State.DONE):
        record["notice"] = None
    return Search.from_json(record)
