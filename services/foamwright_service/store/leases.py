"""Hands solves to workers, one at a time, and takes back what they answer or abandon."""

import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from foamwright.model import Reason, Result, State
from foamwright_service.store.archives import Archives
from foamwright_service.store.database import Database
from foamwright_service.store.tables import UNFINISHED, evaluations, solves, unfinished, workers
from foamwright_service.store.workers import note_decline


class Claimant(NamedTuple):
    worker: str
    code_version: str
    lease_s: float


class Lease(NamedTuple):
    solve: int
    attempt: str


class Waiting(NamedTuple):
    id: int
    fingerprint: str
    attempts: int
    worker: str | None  # whose attempt has just ended in a fault
    turn: int


Settled = Sequence[str] | None
"""The evaluations that are now finished; None if the lease was lost, so that nothing changed."""

#: A solve in a gateway's own slot dies with it, through no fault of the design. A search must
#: outlast such deaths, so its solves may be lost that way this often.
MAX_LOST_WITH_GATEWAY = 20

_THE_SOLVE = solves.c.id == sa.bindparam("solve")
_HELD = sa.and_(_THE_SOLVE, solves.c.attempt == sa.bindparam("holder"))
_JOB = solves.c[
    "id", "attempt", "attempts", "problem", "fingerprint", "fidelity", "timeout_s", "design"
]
_NEXT = (
    sa.select(*solves.c[Waiting._fields])
    .where(solves.c.state == State.QUEUED, solves.c.pool == sa.bindparam("pool"))
    .order_by(solves.c.turn, solves.c.id)
    .limit(sa.bindparam("count"))
)
# A solve that was queued before an upgrade is still answered, but not under its old key.
_CLAIM = (
    solves.update()
    .where(_THE_SOLVE, solves.c.state == State.QUEUED)
    .values(
        state=State.RUNNING,
        attempts=solves.c.attempts + 1,
        key=sa.case((solves.c.code_version == sa.bindparam("version"), solves.c.key)),
    )
    .returning(*_JOB)
)
_CHANGE = solves.update().where(_HELD).returning(solves.c.key, solves.c.fresh)
_UNCOUNT = (
    solves.update()
    .values(attempts=solves.c.attempts - 1)
    .returning(*solves.c["id", "attempt", "worker", "fingerprint"])
)
_EXPIRED = sa.select(
    *solves.c["id", "attempt", "attempts", "worker"],
    sa.exists().where(workers.c.id == solves.c.worker, ~workers.c.remote).label("was_local"),
    sa.exists()
    .where(evaluations.c.solve == solves.c.id, unfinished(evaluations))
    .where(sa.func.length(evaluations.c.search) > 0)  # So the index of searches is not chosen.
    .label("is_for_search"),
).where(solves.c.state == State.RUNNING, solves.c.expires_at < sa.bindparam("now"))
_MIRROR = (
    evaluations.update()
    .where(evaluations.c.solve == sa.bindparam("of"), unfinished(evaluations))
    .returning(evaluations.c.id)
)


class Leases:
    """A solve waits in a pool. The shared pool is "". A server that one program started for its
    own use has a pool of its own, so that it neither takes on nor waits behind the work of others.
    """

    def __init__(self, database: Database, archives: Archives) -> None:
        self._database = database
        self._archives = archives

    def waiting(self, pool: str, count: int, but: Collection[str] = ()) -> list[Waiting]:
        """The next in turn, leaving out the problems whose fingerprints are in `but`."""
        with self._database.reading() as connection:
            return _next(connection, pool, count, but)

    def claim(self, lease: Lease, claimant: Claimant) -> dict[str, Any] | None:
        """None if the solve is not waiting. Repeating a claim that won gives the same job."""
        with self._database.writing() as connection:
            job = _claim(connection, lease, claimant)
            if job:
                return job
            row = connection.execute(sa.select(*_JOB).where(_HELD), _named(lease)).first()
            return _job(row) if row else None

    def claim_next(
        self, pool: str, attempts: Sequence[str], claimant: Claimant, but: Collection[str] = ()
    ) -> list[dict[str, Any]]:
        """A job for each name in `attempts`, as far as there are any."""
        with self._database.writing() as connection:
            pairs = zip(_next(connection, pool, len(attempts), but), attempts, strict=False)
            jobs = [_claim(connection, Lease(solve.id, name), claimant) for solve, name in pairs]
        return [job for job in jobs if job]

    def renew(self, leases: Sequence[Lease], lease_s: float) -> list[Lease]:
        """Gives those that are lost: expired, or cancelled."""
        with self._database.writing() as connection:
            later = {"expires_at": time.time() + lease_s}
            lost = []
            for lease in leases:
                if not connection.execute(_CHANGE, _named(lease) | later).all():
                    lost.append(lease)
            return lost

    def answer(
        self,
        lease: Lease,
        result: Result,
        solution: object = None,
        archive: Path | None = None,
    ) -> Settled:
        """`solution` is kept as JSON, for a later `Submission.rescore`."""
        verdict = {"state": State.DONE, "reason": result.reason, "objective": result.objective}
        values = {**verdict, "attempt": None, "details": orjson.dumps(result).decode()}
        if solution is not None:
            values["solution"] = orjson.dumps(solution).decode()
        if result.reason == Reason.TIMED_OUT:  # it depends on the machine
            values["key"] = None
        with self._database.writing() as connection:
            solve = connection.execute(_CHANGE, _named(lease) | values).first()
            if solve is None:
                return None
            if solve.fresh and solve.key:
                older = solves.c.key == solve.key, solves.c.id != lease.solve
                connection.execute(solves.update().where(*older).values(key=None))
            if archive:
                self._archives.keep(connection, lease.solve, archive)
            verdict |= {"feasible": result.feasible, "finished_at": time.time()}
            return connection.scalars(_MIRROR, {"of": lease.solve, **verdict}).all()

    def fault(self, lease: Lease, error: str, max_attempts: int) -> Settled:
        with self._database.writing() as connection:
            attempts = connection.scalar(sa.select(solves.c.attempts).where(_HELD), _named(lease))
            if attempts is None:
                return None
            return _give_back(connection, lease, attempts < max_attempts, error=error)

    def release(self, lease: Lease, declining: str | None = None) -> Settled:
        """Puts a solve back without counting the attempt. `declining` says why its worker should
        be offered no more of that problem."""
        with self._database.writing() as connection:
            held = connection.execute(_UNCOUNT.where(_HELD), _named(lease)).first()
            if held and declining:
                note_decline(connection, held.worker, held.fingerprint, declining)
            return _give_back(connection, lease, True, worker=None) if held else None

    def release_all(self, worker: str) -> None:
        theirs = _UNCOUNT.where(solves.c.state == State.RUNNING, solves.c.worker == worker)
        with self._database.writing() as connection:
            for held in connection.execute(theirs).all():
                _give_back(connection, Lease(held.id, held.attempt), True, worker=None)

    def expire(self, max_attempts: int) -> dict[int, Sequence[str]]:
        """Takes back the solves of silent workers, and gives the evaluations that failed of it."""
        failed = {}
        with self._database.writing() as connection:
            for row in connection.execute(_EXPIRED, {"now": time.time()}).all():
                allowed = max_attempts
                if row.was_local and row.is_for_search:
                    allowed = max(allowed, MAX_LOST_WITH_GATEWAY)
                error = f"Worker {row.worker} died or lost contact during attempt {row.attempts}."
                lease = Lease(row.id, row.attempt)
                again = row.attempts < allowed
                failed[row.id] = _give_back(connection, lease, again, error=error, worker=None)
        return failed

    def adopt(self, pool: str, ids: Collection[int]) -> None:
        with self._database.writing() as connection:
            connection.execute(solves.update().where(solves.c.id.in_(ids)).values(pool=pool))

    def adopt_abandoned(self) -> None:
        """Moves to the shared pool what private servers have left behind."""
        served = sa.select(workers.c.pool).where(workers.c.expires_at > time.time())
        left = solves.c.state.in_(UNFINISHED), solves.c.pool > "", solves.c.pool.not_in(served)
        with self._database.writing() as connection:
            connection.execute(solves.update().where(*left).values(pool=""))


def _named(lease: Lease) -> dict[str, Any]:
    return {"solve": lease.solve, "holder": lease.attempt}


def _next(connection: sa.Connection, pool: str, count: int, but: Collection[str]) -> list[Waiting]:
    query = _NEXT.where(solves.c.fingerprint.not_in(but)) if but else _NEXT
    return [Waiting(*row) for row in connection.execute(query, {"pool": pool, "count": count})]


def _claim(connection: sa.Connection, lease: Lease, by: Claimant) -> dict[str, Any] | None:
    values = {"solve": lease.solve, "attempt": lease.attempt, "worker": by.worker}
    values |= {"version": by.code_version, "expires_at": time.time() + by.lease_s}
    row = connection.execute(_CLAIM, values).first()
    if row is None:
        return None
    connection.execute(_MIRROR, {"of": lease.solve, "state": State.RUNNING}).all()
    return _job(row)


def _job(row: sa.Row[Any]) -> dict[str, Any]:
    job = {str(name): value for name, value in row._mapping.items()}
    return {"solve": job.pop("id"), **job, "design": orjson.loads(job["design"])}


def _give_back(
    connection: sa.Connection, lease: Lease, again: bool, **values: Any
) -> Sequence[str]:
    values |= {"state": State.QUEUED} if again else {"state": State.FAILED, "key": None}
    connection.execute(_CHANGE, _named(lease) | values | {"attempt": None}).all()
    mirrored = {"state": values["state"], "finished_at": None if again else time.time()}
    ids = connection.scalars(_MIRROR, {"of": lease.solve, **mirrored}).all()
    return [] if again else ids
