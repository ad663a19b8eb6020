"""Designs made of interchangeable parts: control points, turbines or sensors, in any order.

With five parts, 120 far-apart vectors are one design, and what a model of vectors learns about
one part's place tells it nothing about another's. Seen as a set, the design teaches five times as
much. No problem has to declare this: `Shuffling` finds it out.
"""

import numpy as np
from scipy.spatial.distance import cdist

from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.space import Floats

_DRAWS, _PLACES, _LANDMARKS = 2000, 40, 24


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
        self._places, self._size = np.array(places), size
        self.view_size = _LANDMARKS + known.shape[1]

    def view(self, points: Floats) -> Floats:
        """What no reordering changes. Chiefly, how far each landmark is from the nearest part
        (after the basis point sets of Prokudin et al., ICCV 2019). That misses a part hidden among
        others, so the sorted coordinates follow, with less weight."""
        n, count = len(points), points.shape[1] // self._size
        distances = cdist(points.reshape(-1, self._size), self._places[:_LANDMARKS])
        ordered = np.sort(points.reshape(n, count, self._size), axis=1).reshape(points.shape)
        return np.hstack([distances.reshape(n, count, _LANDMARKS).min(1), 0.3 * ordered])

    def jump(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Each point with one of its parts moved to one of the places."""
        n, moved = len(points), points.reshape(len(points), -1, self._size).copy()
        moved[np.arange(n), rng.integers(moved.shape[1], size=n)] = rng.choice(self._places, n)
        return moved.reshape(points.shape)
