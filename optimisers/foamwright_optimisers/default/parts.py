"""Designs made of interchangeable parts: control points, turbines or sensors, in any order.

With five parts, 120 far-apart vectors are one design, and what a model of vectors learns about
one part's place tells it nothing about another's. Seen as a set, the design teaches five times as
much. No problem has to declare this: one solver run finds it out.
"""

import numpy as np
from scipy.spatial.distance import cdist

from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.space import Floats, Space

_LEAST_PARTS = 3
_DRAWS, _PLACES, _LANDMARKS = 2000, 40, 24


def possible_sizes(space: Space) -> list[int]:
    """Of a part, a point in a plane or in space, whose bounds repeat through the whole design."""
    bounds = np.array([space.lower, space.upper])
    return [
        size
        for size in (2, 3)
        if space.dimension % size == 0
        and space.dimension >= _LEAST_PARTS * size
        and not space.discrete.any()
        and np.array_equal(bounds, np.roll(bounds, size, axis=1))
    ]


class Parts:
    """Places spread over where a part may be, the outermost first, so they take in the corners."""

    def __init__(self, rng: np.random.Generator, cube: Cube, size: int, known: Floats) -> None:
        drawn = rng.random((_DRAWS, known.shape[1]))
        pool = np.vstack([known, drawn[cube.admissible(drawn)]]).reshape(-1, size)
        gaps, places = np.linalg.norm(pool - pool.mean(0), axis=1), list[Floats]()
        for _ in range(_PLACES):
            places.append(pool[gaps.argmax()])
            distances = np.linalg.norm(pool - places[-1], axis=1)
            gaps = np.minimum(gaps, distances) if len(places) > 1 else distances
        self._places, self._size, self.landmarks = np.array(places), size, _LANDMARKS

    def view(self, points: Floats) -> Floats:
        """How far each landmark is from the nearest part, which no reordering changes (Prokudin
        et al., "Efficient Learning on Point Clouds with Basis Point Sets", ICCV 2019)."""
        distances = cdist(points.reshape(-1, self._size), self._places[: self.landmarks])
        parts = points.shape[1] // self._size
        return np.asarray(distances.reshape(len(points), parts, self.landmarks).min(1))

    def jump(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Each point with one of its parts moved to one of the places."""
        n, moved = len(points), points.reshape(len(points), -1, self._size).copy()
        moved[np.arange(n), rng.integers(moved.shape[1], size=n)] = rng.choice(self._places, n)
        return moved.reshape(points.shape)
