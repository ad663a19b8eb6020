"""A problem in the terms of another optimisation library. Each module needs its own extra."""
