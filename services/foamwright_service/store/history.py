"""Summaries of all evaluations. None reads more than an index, or the rows that it needs."""

import itertools
import math
import time
from collections import Counter
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from foamwright.model import ProblemDescription, State, pareto
from foamwright_service.store import scores
from foamwright_service.store.database import Database
from foamwright_service.store.tables import STATES, evaluations

_STRIDE = 200
_RECENT = 1000
_NOT_CANCELLED = evaluations.c.state != State.CANCELLED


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
        """How many finished, uncancelled, in each of `steps` equal parts of the last `span_s`."""
        finished = evaluations.c.finished_at
        start = time.time() - span_s
        edges = [start + span_s * step / steps for step in range(steps)] + [start + 2 * span_s]
        parts = [
            sa.select(sa.func.count())
            .where(finished >= low, finished < high, _NOT_CANCELLED)
            .scalar_subquery()
            for low, high in itertools.pairwise(edges)
        ]
        with self._database.reading() as connection:
            return list(connection.execute(sa.select(*parts)).one())

    def per_minute(self, span_s: float) -> float:
        """How fast the latest solves in the span came, over the time that any of them was awaited.

        So idle time does not count, nor do stored answers, which take no time.
        """
        sent = evaluations.c.created_at
        finished = evaluations.c.finished_at
        query = (
            sa.select(sent, finished)
            .where(finished >= time.time() - span_s, finished > sent, _NOT_CANCELLED)
            .order_by(finished.desc())
            .limit(_RECENT + 1)
        )
        with self._database.walking() as connection:
            waits = [tuple(row) for row in connection.execute(query)]
        # A long batch was sent well before the part of it that is counted here.
        counted_until = waits.pop()[1] if len(waits) > _RECENT else time.time() - span_s
        busy_s = 0.0
        for start, end in sorted(waits):
            busy_s += max(0.0, end - max(start, counted_until))
            counted_until = max(counted_until, end)
        return 60 * len(waits) / busy_s if busy_s else 0.0

    def most_used_fidelity(self, problem: ProblemDescription) -> str:
        """Among the latest evaluations of this revision. A confirmation does not tip it."""
        columns = evaluations.c
        latest = (
            sa.select(columns.fidelity, columns.revision)
            .where(columns.problem == problem.name)
            .order_by(columns.number.desc())
            .limit(_RECENT)
        )
        with self._database.walking() as connection:
            rows = connection.execute(latest).all()
        uses = Counter(row.fidelity for row in rows if row.revision == problem.revision)
        return max(problem.fidelities, key=lambda name: (uses[name], name == "standard"))

    def front(self, problem: ProblemDescription, fidelity: str) -> list[scores.Score]:
        """The feasible evaluations of this revision that no other beats in every objective."""
        columns = evaluations.c
        with self._database.reading() as connection:
            found = scores.feasible(
                connection,
                columns.problem == problem.name,
                columns.revision == problem.revision,
                columns.fidelity == fidelity,
            )
        values = np.reshape([each.objectives for each in found], (-1, len(problem.signs)))
        return [found[index] for index in pareto.front(values * problem.signs)]

    def best_so_far(
        self, problem: str, fidelity: str, sense: str = "minimise", revision: str | None = None
    ) -> list[Improvement]:
        """Each evaluation that beat all that finished before it, oldest first.

        With a `revision`, only those of that revision of the problem count.
        """
        sign = -1.0 if sense == "maximise" else 1.0
        columns = evaluations.c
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
        since = 0.0
        best = math.inf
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
