"""The order in which waiting solves are served: by turn, and within a turn as they came.

Requests are served in rounds: the n-th new design of each takes the n-th turn from now. A search
counts as one request, however it sends its designs. So a short request waits for one design of
each other, however long those are.

While searches run, a single design takes the express turn, ahead of them all. Only one design
holds it at a time, so that a stream of single designs cannot starve anybody.
"""

from typing import Any

import sqlalchemy as sa

from foamwright.model import State
from foamwright_service.store.errors import SearchStopped, UnknownSearch
from foamwright_service.store.tables import UNFINISHED, searches, solves

EXPRESS = 0

_IN_POOL = solves.c.pool == sa.bindparam("pool")


def _turn(pick: Any, state: State) -> sa.ScalarSelect[Any]:
    query = sa.select(pick(solves.c.turn)).where(solves.c.state == state, _IN_POOL)
    return query.where(solves.c.turn > EXPRESS).scalar_subquery()


_NOW = sa.select(
    sa.func.coalesce(_turn(sa.func.max, State.RUNNING), _turn(sa.func.min, State.QUEUED), EXPRESS),
    sa.exists().where(searches.c.state == State.RUNNING, searches.c.pool == sa.bindparam("pool")),
)
_IS_EXPRESS_TAKEN = sa.select(
    sa.exists().where(solves.c.state.in_(UNFINISHED), _IN_POOL, solves.c.turn == EXPRESS)
)
_SEARCH = sa.select(searches.c.state, searches.c.last_solve).where(
    searches.c.id == sa.bindparam("search")
)
_TURN_IF_QUEUED = sa.select(solves.c.turn).where(
    solves.c.id == sa.bindparam("solve"), solves.c.state == State.QUEUED
)
_NOTE_LAST = searches.update().where(searches.c.id == sa.bindparam("search"))


def first_turn(connection: sa.Connection, pool: str, count: int, search: str | None) -> int:
    """For a request that queues `count` designs. Each of its others takes the turn after."""
    now, are_searches_running = connection.execute(_NOW, {"pool": pool}).one()
    if search:
        last_solve = connection.execute(_SEARCH, {"search": search}).one().last_solve
        its_last = connection.scalar(_TURN_IF_QUEUED, {"solve": last_solve}) or now
        return int(max(now, its_last) + 1)
    is_urgent = count == 1 and are_searches_running
    if is_urgent and not connection.scalar(_IS_EXPRESS_TAKEN, {"pool": pool}):
        return EXPRESS
    return int(now + 1)


def note_last(connection: sa.Connection, search: str, solve: int) -> None:
    """The search's next designs go behind this one."""
    connection.execute(_NOTE_LAST, {"search": search, "last_solve": solve})


def require_open(connection: sa.Connection, search: str) -> None:
    """A search that was stopped queues nothing more. One that failed may yet come back."""
    row = connection.execute(_SEARCH, {"search": search}).first()
    if row is None:
        raise UnknownSearch(search)
    if row.state in (State.CANCELLED, State.DONE):
        raise SearchStopped(search)
