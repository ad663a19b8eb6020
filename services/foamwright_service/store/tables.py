"""The schema. A change here needs a migration, and its name in `REVISION`.

An evaluation is one request for one design. A solve is the work, which equal requests share.
A search has a journal of entries, and evaluations of its own. Times are seconds since 1970.
"""

from typing import Any

import sqlalchemy as sa

from foamwright.model import State

REVISION = "0002"
STATES = tuple(State)
UNFINISHED = tuple(state for state in State if not state.is_final)

metadata = sa.MetaData()
_Number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

batches = sa.Table(
    "batches",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text),  # of the request; null if it was cancelled before it arrived
)

# A problem may be edited or removed, and its stored designs must still be labelled rightly.
versions = sa.Table(
    "versions",
    metadata,
    sa.Column("fingerprint", sa.Text, primary_key=True),
    sa.Column("variables", sa.Text, nullable=False),  # JSON: their names
    sa.Column("description", sa.Text),  # JSON; null for a version from before schema 0002
)

solves = sa.Table(
    "solves",
    metadata,
    sa.Column("id", _Number, primary_key=True, autoincrement=False),
    sa.Column("key", sa.Text),  # null once the answer must not be reused
    sa.Column("code_version", sa.Text, nullable=False),
    sa.Column("problem", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("fidelity", sa.Text, nullable=False),
    sa.Column("timeout_s", sa.Double),
    sa.Column("design", sa.Text, nullable=False),  # JSON, canonical
    sa.Column("fresh", sa.Boolean, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("pool", sa.Text, nullable=False),  # whose slots may take it; see Leases
    sa.Column("turn", sa.BigInteger, nullable=False),  # the lowest goes first
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("attempt", sa.Text),  # the secret of the attempt that holds the lease
    sa.Column("worker", sa.Text),
    sa.Column("expires_at", sa.Double),
    sa.Column("error", sa.Text),
    sa.Column("reason", sa.Text),
    sa.Column("objective", sa.Double),
    sa.Column("details", sa.Text),  # JSON: the result
    sa.Column("archive", sa.Text),
    sa.Column("archive_bytes", sa.BigInteger),  # null if there is none, or no longer
    sa.Column("revision", sa.Text, nullable=False, server_default=""),
    sa.Column("solution", sa.Text),  # JSON: what another revision's objectives can be put to
    sa.Index("solves_in_turn", "state", "pool", "turn", "id"),
)

evaluations = sa.Table(
    "evaluations",
    metadata,
    sa.Column("number", _Number, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("solve", _Number, sa.ForeignKey("solves.id"), nullable=False),
    sa.Column("batch", sa.Text, nullable=False),
    sa.Column("problem", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("fidelity", sa.Text, nullable=False),
    sa.Column("design", sa.Text, nullable=False),  # JSON, as sent
    sa.Column("tag", sa.Text),
    sa.Column("cached", sa.Boolean, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    # These repeat the solve's, so that a list is filtered through one index.
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("feasible", sa.Boolean),
    sa.Column("objective", sa.Double),
    sa.Column("revision", sa.Text, nullable=False, server_default=""),
    sa.Column("score", sa.Text),  # JSON: its own verdict, if its solve is of another revision
    sa.Column("search", sa.Text),  # the id of the search that asked for it
    sa.Index("evaluations_by_id", "id", unique=True),
    sa.Index("evaluations_by_solve", "solve"),
    *(
        sa.Index(f"evaluations_by_{name}", name, "number")
        for name in ("batch", "problem", "fidelity", "state")
    ),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("pool", sa.Text, nullable=False),
    sa.Column("remote", sa.Boolean, nullable=False),
    sa.Column("slots", sa.Integer, nullable=False),
    sa.Column("draining", sa.Boolean, nullable=False),
    sa.Column("declined", sa.Text, nullable=False),  # JSON: why not, by problem fingerprint
    sa.Column("expires_at", sa.Double, nullable=False),
)

searches = sa.Table(
    "searches",
    metadata,
    sa.Column("number", _Number, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),  # of the request
    sa.Column("problem", sa.Text, nullable=False),
    sa.Column("revision", sa.Text, nullable=False),
    sa.Column("aim", sa.Text, nullable=False),  # JSON: the problem's objectives and limits
    sa.Column("settings", sa.Text, nullable=False),  # JSON
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("budget", sa.Integer, nullable=False),
    sa.Column("tag", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("finished_at", sa.Double),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("runner", sa.Text, nullable=False),  # server or client
    sa.Column("pool", sa.Text, nullable=False),
    sa.Column("holder", sa.Text),  # the secret of the process that holds the lease
    sa.Column("heard_at", sa.Double, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    sa.Column("deaths", sa.Integer, nullable=False, default=0),  # since its last answer
    sa.Column("last_solve", sa.BigInteger),  # the last that it queued
    sa.Column("entries", sa.Integer, nullable=False, default=0),  # how many its journal has
    sa.Column("elapsed_s", sa.Double, nullable=False, default=0),
    # These hold the summary that its runner last sent.
    sa.Column("activity", sa.Text),
    sa.Column("pending", sa.Integer, nullable=False, default=0),
    sa.Column("summary", sa.Text, nullable=False, default="{}"),  # JSON
    sa.Column("details", sa.Text, nullable=False, default="{}"),  # JSON: the summary's long parts
    sa.Column("description", sa.Text, nullable=False),  # JSON: the problem, when it began
    sa.Index("searches_by_id", "id", unique=True),
    sa.Index("searches_by_state", "state", "number"),
)

search_entries = sa.Table(
    "search_entries",
    metadata,
    sa.Column("search", _Number, sa.ForeignKey("searches.number"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("cost", sa.Double, nullable=False),
    sa.Column("point", sa.Text),  # JSON: its values in the search's history, if it has any
    sa.Column("entry", sa.Text, nullable=False),  # JSON
)


def _sparse(name: str, present: sa.Column[Any], *columns: str) -> None:
    """An index of the rows in which `present` is not null."""
    where = present.is_not(None)
    sa.Index(name, *present.table.c[columns], sqlite_where=where, postgresql_where=where)


_sparse("solves_by_key", solves.c.key, "key")
_sparse("solves_with_archive", solves.c.archive_bytes, "id", "archive_bytes")
for _name in ("tag", "search", "reason", "feasible", "finished_at"):
    _sparse(f"evaluations_by_{_name}", evaluations.c[_name], _name, "number")
_sparse(
    "evaluations_with_objective",
    evaluations.c.objective,
    *("problem", "fidelity", "finished_at", "number", "objective", "revision"),
)


def unfinished(table: sa.Table) -> sa.ColumnElement[bool]:
    """Written as a negation, so that SQLite never prefers the index of states to a better one."""
    return sa.and_(*(table.c.state != state for state in STATES if state not in UNFINISHED))
