"""Which workers are alive."""

import time
from dataclasses import dataclass

import orjson
import sqlalchemy as sa

from foamwright_service.store.database import Database
from foamwright_service.store.tables import solves, workers

_FORGOTTEN_AFTER_S = 86_400


@dataclass(frozen=True)
class Worker:
    id: str
    name: str
    pool: str
    remote: bool
    slots: int
    busy: int
    accepting: bool  # false while it drains, or is cut off from the broker
    declined: dict[str, str]


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, worker: str, lease_s: float, **facts: object) -> None:
        """`facts` are its name, pool, remote, slots and draining."""
        facts["expires_at"] = time.time() + lease_s
        with self._database.writing() as connection:
            known = connection.execute(workers.update().where(workers.c.id == worker), facts)
            if not known.rowcount:
                old = workers.c.expires_at < time.time() - _FORGOTTEN_AFTER_S
                connection.execute(workers.delete().where(old))
                connection.execute(workers.insert(), {"id": worker, "declined": "{}", **facts})

    def leave(self, worker: str) -> None:
        with self._database.writing() as connection:
            connection.execute(workers.delete().where(workers.c.id == worker))

    def alive(self) -> list[Worker]:
        """Those that were heard from lately, or still hold a lease."""
        now = time.time()
        running = (
            sa.select(solves.c.worker, sa.func.count().label("busy"))
            .where(solves.c.state == "running", solves.c.expires_at > now)
            .group_by(solves.c.worker)
            .subquery()
        )
        query = (
            sa.select(workers, running.c.busy)
            .outerjoin(running, running.c.worker == workers.c.id)
            .where((workers.c.expires_at > now) | (running.c.busy > 0))
            .order_by(workers.c.id)
        )
        with self._database.reading() as connection:
            return [
                Worker(
                    *(row.id, row.name, row.pool, row.remote, row.slots),
                    busy=row.busy or 0,
                    accepting=row.expires_at > now and not row.draining,
                    declined=orjson.loads(row.declined),
                )
                for row in connection.execute(query)
            ]


def note_decline(connection: sa.Connection, worker: str, fingerprint: str, why: str) -> None:
    this = workers.c.id == worker
    earlier = connection.scalar(sa.select(workers.c.declined).where(this)) or "{}"
    declined = orjson.dumps(orjson.loads(earlier) | {fingerprint: why}).decode()
    connection.execute(workers.update().where(this).values(declined=declined))
