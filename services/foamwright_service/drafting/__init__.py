"""Drafts a problem for an existing case, from what its own steps make of it."""
