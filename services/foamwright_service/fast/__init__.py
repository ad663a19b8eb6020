"""Solving by a fast recipe. `tuning` finds such a recipe, and a worker only follows it."""
