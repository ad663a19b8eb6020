"""Finds a fast recipe for a user's own case. `tuner.tune` is the way in."""
