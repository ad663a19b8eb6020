"""Answer revisions, solutions that can be scored again, and searches."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    _add_revisions()
    _add_searches()
    op.add_column("versions", sa.Column("description", sa.Text))


def _add_revisions() -> None:
    """What was stored before counts as one revision for each version of a problem's files."""
    op.drop_index("evaluations_with_objective", "evaluations")
    for table in ("solves", "evaluations"):
        op.add_column(table, sa.Column("revision", sa.Text, nullable=False, server_default=""))
        op.execute(f"UPDATE {table} SET revision = fingerprint")
    op.add_column("solves", sa.Column("solution", sa.Text))
    op.add_column("evaluations", sa.Column("score", sa.Text))
    has_objective = sa.column("objective").is_not(None)
    op.create_index(
        "evaluations_with_objective",
        "evaluations",
        ["problem", "fidelity", "finished_at", "number", "objective", "revision"],
        sqlite_where=has_objective,
        postgresql_where=has_objective,
    )


def _add_searches() -> None:
    op.create_table(
        "searches",
        sa.Column("number", _NUMBER, primary_key=True, autoincrement=False),
        *_columns(sa.Text, "id digest problem revision aim settings label state runner pool"),
        *_columns(sa.Text, "tag error holder activity", nullable=True),
        *_columns(sa.Integer, "budget deaths entries pending"),
        *_columns(sa.Double, "created_at heard_at expires_at elapsed_s"),
        *_columns(sa.Double, "finished_at", nullable=True),
        *_columns(sa.BigInteger, "last_solve", nullable=True),
        *_columns(sa.Text, "summary details description"),
    )
    op.create_index("searches_by_id", "searches", ["id"], unique=True)
    op.create_index("searches_by_state", "searches", ["state", "number"])
    op.create_table(
        "search_entries",
        sa.Column("search", _NUMBER, sa.ForeignKey("searches.number"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        *_columns(sa.Double, "cost"),
        *_columns(sa.Text, "point", nullable=True),
        *_columns(sa.Text, "entry"),
    )
    op.add_column("evaluations", sa.Column("search", sa.Text))
    has_search = sa.column("search").is_not(None)
    op.create_index(
        "evaluations_by_search",
        "evaluations",
        ["search", "number"],
        sqlite_where=has_search,
        postgresql_where=has_search,
    )


def _columns(kind: Any, names: str, nullable: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names.split()]
