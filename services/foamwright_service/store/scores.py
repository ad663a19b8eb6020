"""The objectives of stored feasible evaluations, for ranking them."""

from typing import NamedTuple

import orjson
import sqlalchemy as sa

from foamwright_service.store.tables import evaluations, solves


class Score(NamedTuple):
    id: str
    solve: int
    fingerprint: str
    comparable: tuple[str, str, str]  # problem, revision and fidelity
    objectives: list[float]


def feasible(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Score]:
    """Oldest first. `conditions` may be on the evaluation or on its solve."""
    columns = evaluations.c
    # A single objective has a column. Several are in the result, which is slower to read.
    result = sa.case(
        (columns.objective.is_(None), sa.func.coalesce(columns.score, solves.c.details))
    )
    query = (
        sa.select(*columns["id", "solve", "fingerprint", "problem", "revision", "fidelity"])
        .add_columns(columns.objective, result.label("result"))
        .join_from(evaluations, solves)
        .where(columns.feasible, *conditions)
        .order_by(columns.number)
    )
    return [
        Score(
            row.id,
            row.solve,
            row.fingerprint,
            (row.problem, row.revision, row.fidelity),
            orjson.loads(row.result)["objectives"] if row.result else [row.objective],
        )
        for row in connection.execute(query)
    ]
