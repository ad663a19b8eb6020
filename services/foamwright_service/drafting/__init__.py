"""Drafts a `problem.toml` for an existing case, from what a trial run of its steps shows."""
