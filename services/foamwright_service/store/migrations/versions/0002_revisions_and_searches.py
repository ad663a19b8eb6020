"""Answer revisions, solutions that can be scored again, and searches."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_revisions()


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
