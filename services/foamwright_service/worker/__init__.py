"""Workers: one attempt at a design, and the loops that ask for more."""
