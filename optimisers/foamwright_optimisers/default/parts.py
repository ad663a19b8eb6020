"""Designs made of interchangeable parts: control points, turbines or sensors, in any order.

With five parts, 120 far-apart vectors are one design, and what a model of vectors learns about
one part's place tells it nothing about another's. Seen as a set, the design teaches five times as
much. No problem has to declare this: `Shuffling` finds it out.
"""

import numpy as np
from scipy.spatial.distance import cdist

from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.space import Floats

#: Random designs, whose admissible parts show where a part may be.
_DRAWS = 2000
#: Places to which a part may jump. The first of them are landmarks, and the very first, corners.
_PLACES = 40
_LANDMARKS = 24
_CORNERS = 12
#: Corners are sought in so many directions, with so many trials in each at a time.
_DIRECTIONS = 96
_TRIALS = 16
#: The least distance between two places.
_APART = 0.02
#: The weight of the sorted coordinates in the view, against the distances.
_SORTED_WEIGHT = 0.3


class Parts:
    """Places spread over where a part may be, its corners first. `known` are admissible."""

    def __init__(self, rng: np.random.Generator, cube: Cube, size: int, known: Floats) -> None:
        drawn = rng.random((_DRAWS, known.shape[1]))
        pool = np.vstack([known, drawn[cube.admissible(drawn)]]).reshape(-1, size)
        self._corners = _spread_out(_corners(rng, cube, known[0], pool), pool[:0], _CORNERS)
        self._places = _spread_out(pool, self._corners, _PLACES)
        self._size = size
        self._landmarks = self._places[:_LANDMARKS]
        self.view_size = len(self._landmarks) + known.shape[1]

    def view(self, points: Floats) -> Floats:
        """What no reordering changes. Chiefly, how far each landmark is from the nearest part
        (after the basis point sets of Prokudin et al., ICCV 2019). That misses a part hidden among
        others, so the sorted coordinates follow, with less weight."""
        n = len(points)
        count = points.shape[1] // self._size
        distances = cdist(points.reshape(-1, self._size), self._landmarks)
        ordered = np.sort(points.reshape(n, count, self._size), axis=1).reshape(points.shape)
        nearest = distances.reshape(n, count, len(self._landmarks)).min(1)
        return np.hstack([nearest, _SORTED_WEIGHT * ordered])

    def cornered(self, point: Floats, turn: int) -> Floats:
        """The point with the part nearest to a corner moved into it; each turn, the next corner."""
        corner = self._corners[turn % len(self._corners)]
        moved = point.reshape(-1, self._size).copy()
        moved[np.linalg.norm(moved - corner, axis=1).argmin()] = corner
        return moved.ravel()

    def jump(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Each point with one of its parts moved to one of the places."""
        n = len(points)
        moved = points.reshape(n, -1, self._size).copy()
        moved[np.arange(n), rng.integers(moved.shape[1], size=n)] = rng.choice(self._places, n)
        return moved.reshape(points.shape)


def _corners(rng: np.random.Generator, cube: Cube, point: Floats, pool: Floats) -> Floats:
    """The farthest place in each of many directions. Random places are never quite in a corner,
    so these creep there, each tried as the first part of an admissible point."""
    size = pool.shape[1]
    directions = rng.normal(size=(size, _DIRECTIONS))
    farthest = pool[(pool @ directions).argmax(0)]
    for step in np.geomspace(0.05, 0.001, 10):
        trials = np.tile(point, (_TRIALS * _DIRECTIONS, 1))
        trials[:, :size] = rng.normal(np.tile(farthest, (_TRIALS, 1)), step).clip(0, 1)
        pool = np.vstack([farthest, trials[cube.admissible(trials), :size]])
        farthest = pool[(pool @ directions).argmax(0)]
    return np.asarray(farthest)


def _spread_out(pool: Floats, chosen: Floats, most: int) -> Floats:
    """Adds the place that is farthest from those chosen, while one stands apart."""
    chosen = chosen if len(chosen) else pool[:1]
    while len(chosen) < most:
        gaps = cdist(pool, chosen).min(1)
        if gaps.max() <= _APART:
            break
        chosen = np.vstack([chosen, pool[gaps.argmax()]])
    return chosen
