"""Alembic's environment and revisions; `store/schema.py` runs them."""
