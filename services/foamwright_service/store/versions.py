"""Problems as they were when their designs were sent. They may since have changed, or gone."""

from collections.abc import Sequence
from typing import Any

import orjson
import sqlalchemy as sa

from foamwright.model import ProblemDescription
from foamwright_service.store.tables import versions


def remember(
    connection: sa.Connection,
    fingerprint: str,
    variables: Sequence[str],
    problem: ProblemDescription | None,
) -> None:
    """Stores a version, or completes one of which only the variables' names were stored."""
    connection.execute(versions.delete().where(versions.c.fingerprint == fingerprint))
    connection.execute(
        versions.insert().values(
            fingerprint=fingerprint,
            variables=orjson.dumps(variables).decode(),
            description=orjson.dumps(problem.to_json()).decode() if problem else None,
        )
    )


def as_json(connection: sa.Connection, fingerprint: str) -> dict[str, Any]:
    """The description. Of a version that an older release stored, just its variables' names."""
    query = versions.select().where(versions.c.fingerprint == fingerprint)
    version = connection.execute(query).one()
    if version.description:
        return dict(orjson.loads(version.description))
    return {"variables": [{"name": name} for name in orjson.loads(version.variables)]}


def described(connection: sa.Connection) -> dict[str, ProblemDescription]:
    """By fingerprint, those whose description was stored."""
    query = sa.select(*versions.c["fingerprint", "description"])
    rows = connection.execute(query.where(versions.c.description.is_not(None)))
    return {name: ProblemDescription.from_json(orjson.loads(text)) for name, text in rows}
