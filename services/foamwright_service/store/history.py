"""Summaries of all evaluations. Each reads one index, and no table."""

import itertools
import math
import time
from typing import NamedTuple

import sqlalchemy as sa

from foamwright_service.store.database import Database
from foamwright_service.store.tables import STATES, evaluations

_STRIDE = 200


class Improvement(NamedTuple):
    id: str
    finished_at: float
    objective: float


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def states(self) -> dict[str, int]:
        return dict.fromkeys(STATES, 0) | self._counts("state")

    def reasons(self) -> dict[str, int]:
        return self._counts("reason")

    def problems(self) -> dict[str, int]:
        return self._counts("problem")

    def throughput(self, span_s: float, steps: int) -> list[int]:
        """How many evaluations finished in each of `steps` equal parts of the last `span_s`."""
        finished, start = evaluations.c.finished_at, time.time() - span_s
        edges = [start + span_s * step / steps for step in range(steps)] + [start + 2 * span_s]
        parts = [
            sa.select(sa.func.count()).where(finished >= low, finished < high).scalar_subquery()
            for low, high in itertools.pairwise(edges)
        ]
        with self._database.reading() as connection:
            return list(connection.execute(sa.select(*parts)).one())

    def best_so_far(
        self, problem: str, fidelity: str, sense: str = "minimise", revision: str | None = None
    ) -> list[Improvement]:
        """Each evaluation that beat all that finished before it, oldest first.

        With a `revision`, only those of that revision of the problem count.
        """
        sign, columns = -1.0 if sense == "maximise" else 1.0, evaluations.c
        query = (
            sa.select(*columns[Improvement._fields])
            .where(columns.problem == problem, columns.fidelity == fidelity)
            .where(columns.objective.is_not(None), columns.finished_at >= sa.bindparam("since"))
            .where(columns.objective * sign < sa.bindparam("best"))
            .where(columns.revision == revision if revision else sa.true())
            .order_by(columns.finished_at, columns.number)
            .limit(_STRIDE)
        )
        found: list[Improvement] = []
        since, best = 0.0, math.inf
        with self._database.reading() as connection:
            while rows := connection.execute(query, {"since": since, "best": best}).all():
                for row in rows:
                    if row.objective * sign < best:
                        found.append(Improvement(*row))
                        best = row.objective * sign
                since = rows[-1].finished_at
        return found

    def _counts(self, name: str) -> dict[str, int]:
        column = evaluations.c[name]
        query = sa.select(column, sa.func.count()).where(column.is_not(None)).group_by(column)
        with self._database.reading() as connection:
            return {value: count for value, count in connection.execute(query)}  # noqa: C416
