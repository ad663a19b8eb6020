"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _columns(kind: Any, names: str, nullable: bool = False) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=nullable) for name in names.split()]


def _sparse(name: str, table: str, present: str, columns: list[str]) -> None:
    where = sa.column(present).is_not(None)
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def upgrade() -> None:
    op.create_table(
        "batches", sa.Column("key", sa.Text, primary_key=True), sa.Column("digest", sa.Text)
    )
    op.create_table(
        "versions",
        sa.Column("fingerprint", sa.Text, primary_key=True),
        *_columns(sa.Text, "variables"),
    )
    op.create_table(
        "solves",
        sa.Column("id", _NUMBER, primary_key=True, autoincrement=False),
        *_columns(sa.Text, "code_version problem fingerprint fidelity design state pool"),
        *_columns(sa.Boolean, "fresh"),
        *_columns(sa.BigInteger, "turn"),
        *_columns(sa.Integer, "attempts"),
        *_columns(sa.Text, "key attempt worker error reason details archive", nullable=True),
        *_columns(sa.Double, "timeout_s expires_at objective", nullable=True),
        *_columns(sa.BigInteger, "archive_bytes", nullable=True),
    )
    op.create_table(
        "evaluations",
        sa.Column("number", _NUMBER, primary_key=True, autoincrement=False),
        sa.Column("solve", _NUMBER, sa.ForeignKey("solves.id"), nullable=False),
        *_columns(sa.Text, "id batch problem fingerprint fidelity design state"),
        *_columns(sa.Boolean, "cached"),
        *_columns(sa.Double, "created_at"),
        *_columns(sa.Text, "tag reason", nullable=True),
        *_columns(sa.Boolean, "feasible", nullable=True),
        *_columns(sa.Double, "finished_at objective", nullable=True),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        *_columns(sa.Text, "name pool declined"),
        *_columns(sa.Boolean, "remote draining"),
        *_columns(sa.Integer, "slots"),
        *_columns(sa.Double, "expires_at"),
    )
    op.create_index("solves_in_turn", "solves", ["state", "pool", "turn", "id"])
    _sparse("solves_by_key", "solves", "key", ["key"])
    _sparse("solves_with_archive", "solves", "archive_bytes", ["id", "archive_bytes"])
    op.create_index("evaluations_by_id", "evaluations", ["id"], unique=True)
    op.create_index("evaluations_by_solve", "evaluations", ["solve"])
    for name in ("batch", "problem", "fidelity", "state"):
        op.create_index(f"evaluations_by_{name}", "evaluations", [name, "number"])
    for name in ("tag", "reason", "feasible", "finished_at"):
        _sparse(f"evaluations_by_{name}", "evaluations", name, [name, "number"])
    _sparse(
        "evaluations_with_objective",
        "evaluations",
        "objective",
        ["problem", "fidelity", "finished_at", "number", "objective", "fingerprint"],
    )
