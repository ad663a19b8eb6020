"""The space as the models see it."""

import numpy as np

from foamwright_optimisers.space import Bools, Floats, Space


class Cube:
    """Turns designs into points, whose numbers lie in [0, 1] and whose options count from 0."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self._unit = np.where(space.categorical, 1, space.span)
        self.options = np.where(space.categorical, space.span + 1, 0).astype(np.intp)
        self.strides = np.where(space.discrete, 1 / space.span, 0)
        self.continuous = np.flatnonzero(~space.discrete)
        #: Whether a known constraint has ever refused a point.
        self.is_constrained = False

    def points(self, designs: Floats) -> Floats:
        return np.asarray((designs - self.space.lower) / self._unit)

    def designs(self, points: Floats) -> Floats:
        return self.space.snap(self.space.lower + points * self._unit)

    def snap(self, points: Floats) -> Floats:
        return self.points(self.designs(points))

    def admissible(self, points: Floats) -> Bools:
        admitted = self.space.admissible(self.designs(points))
        self.is_constrained |= not admitted.all()
        return admitted
