"""The space as the models see it."""

import numpy as np

from foamwright_optimisers.space import Bools, Floats, Space
from foamwright_optimisers.visited import Visited


class Cube:
    """Turns designs into points, whose numbers lie in [0, 1] and whose options count from 0, and
    knows which of them are worth proposing."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._unit = np.where(space.categorical, 1, space.span)
        #: Each variable's number of options, or 0 for a number.
        self.options = np.where(space.categorical, space.span + 1, 0).astype(np.intp)
        #: The distance between an integer's neighbours, or 0 for a real number.
        self.strides = np.where(space.discrete, 1 / space.span, 0)
        self.continuous = np.flatnonzero(~space.discrete)
        #: Whether a known constraint has ever refused a point.
        self.is_constrained = False
        #: The designs proposed or known at the present fidelity.
        self.visited: Visited[None] = Visited(space)

    def points(self, designs: Floats) -> Floats:
        return np.asarray((designs - self.space.lower) / self._unit)

    def designs(self, points: Floats) -> Floats:
        return self.space.snap(self.space.lower + points * self._unit)

    def snap(self, points: Floats) -> Floats:
        return self.points(self.designs(points))

    def is_new(self, points: Floats) -> Bools:
        return np.array([design not in self.visited for design in self.designs(points)], bool)

    def admissible(self, points: Floats) -> Bools:
        admitted = self.space.admissible(self.designs(points))
        self.is_constrained |= not admitted.all()
        return admitted
