"""The points with which a climb begins."""

import numpy as np

from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.space import Floats

_MOST = 20
#: So many variables with the same number of options are taken for slots of one kind.
_LEAST_ALIKE = 4


def spread(rng: np.random.Generator, cube: Cube, budget: float) -> Floats:
    """An admissible Latin hypercube. It is small: modelled steps teach more than random ones."""
    size = max(4, int(min(len(cube.options), _MOST, budget / 5)))
    return cube.snap(cube.points(cube.space.sample(rng, size)))


def first(rng: np.random.Generator, cube: Cube, budget: float) -> Floats:
    """Where many variables have the same number of options, they are likely slots of one kind.
    Then it adds a point for each option with that option in every slot, which no random point
    comes near, and which shows what the option does."""
    points = spread(rng, cube, budget)
    alike = np.bincount(cube.options)
    alike[0] = 0
    count = int(alike.argmax())
    if alike[count] < _LEAST_ALIKE or count > len(points) * 4:
        return points
    uniform = np.where(cube.options == count, np.arange(count)[:, None], points[0])
    return np.vstack([uniform[cube.admissible(uniform)], points])
