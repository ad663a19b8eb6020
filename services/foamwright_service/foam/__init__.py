"""Finds OpenFOAM, runs it, watches it, and gives verdicts. No other package starts a solver."""
