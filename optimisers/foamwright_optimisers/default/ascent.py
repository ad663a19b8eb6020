"""Follows the gradients of a score from one point, by forward differences."""

from collections.abc import Callable

import numpy as np

from foamwright_optimisers.default.acquisition import Acquisition
from foamwright_optimisers.default.descent import descend, descend_within_limits
from foamwright_optimisers.default.region import Region
from foamwright_optimisers.space import Floats, Ints
from foamwright_optimisers.visited import ROUNDING

Score = Callable[[Floats], Floats]

#: The step of a forward difference, as a share of the region's reach.
_NUDGE = 1e-4
#: How often the way along the limits is sought, each time in a box a quarter as wide.
#: A front's scores are dearer, and it has no one corner that must be met exactly.
_TRIES = 3
_TRIES_ON_A_FRONT = 1


def guides(
    rng: np.random.Generator, acquisition: Acquisition, score: Score, start: Floats, region: Region
) -> Floats:
    """Points to which gradients lead from `start`, the best first."""
    if not acquisition.feasibility.limits:
        return _ascend(score, start, region)[None]
    # The score falls off a cliff at each limit, which stops a plain ascent short of a corner.
    cube = region.cube
    found = []
    numbers = np.flatnonzero(cube.options == 0)
    if len(numbers) > len(cube.continuous):
        # An integer can seldom change alone. So move it as a real number, round it up or down at
        # random, and let the real numbers follow.
        relaxed = _follow_limits(acquisition, start, numbers, region)
        dither = rng.uniform(-0.5, 0.5, len(start)) * cube.strides * (cube.options == 0)
        rounded = np.clip(cube.snap(relaxed + dither), region.lower, region.upper)
        found.append(_follow_limits(acquisition, rounded, cube.continuous, region))

    # A long step may end where the models know too little, and then a shorter one is tried.
    origin = start if rng.random() < 0.5 else region.centre
    clearly_better = score(start[None])[0] + 1
    within = region
    for _ in range(_TRIES if cube.space.objectives == 1 else _TRIES_ON_A_FRONT):
        found.append(_follow_limits(acquisition, origin, cube.continuous, within))
        radius = np.abs(found[-1] - origin).max() / 4
        if score(found[-1][None])[0] > clearly_better or radius < ROUNDING:
            break
        within = Region(cube, origin, radius)

    rivals = np.vstack([found, start])
    points = np.vstack([found, _ascend(score, rivals[score(rivals).argmax()], region)])
    return np.asarray(points[np.argsort(-score(points), kind="stable")])


class _Moves:
    """Shifts of the `free` variables from a start, in units of the region's reach."""

    def __init__(self, start: Floats, free: Ints, region: Region) -> None:
        self._start = start
        self._free = free
        self._reach = region.reach[free]
        self._nudges = _NUDGE * np.eye(len(free) + 1, len(free), -1)
        self.lower = (region.lower - start)[free] / self._reach
        self.upper = (region.upper - start)[free] / self._reach

    def points(self, shifts: Floats) -> Floats:
        moved = np.tile(self._start, (len(shifts), 1))
        moved[:, self._free] += shifts * self._reach
        return moved

    def differences(self, function: Score, shift: Floats) -> tuple[Floats, Floats]:
        """The function's value and its forward differences, all from one call of it."""
        values = function(self.points(shift + self._nudges))
        return values[0], ((values[1:] - values[0]) / _NUDGE).T


def _ascend(score: Score, start: Floats, region: Region) -> Floats:
    moves = _Moves(start, region.cube.continuous, region)

    def loss(shift: Floats) -> tuple[float, Floats]:
        value, gradient = moves.differences(score, shift)
        return -float(value), -gradient

    origin = np.zeros(len(moves.lower))
    shift = descend(loss, origin, moves.lower, moves.upper, calls=25, tolerance=1e-4)
    return np.asarray(moves.points(shift[None])[0])


def _follow_limits(acquisition: Acquisition, start: Floats, free: Ints, region: Region) -> Floats:
    """The best point that the models put one standard deviation inside every limit.

    The deviations have a kink at every known point, so the way is found by the means alone. It is
    then corrected by the deviations where it ends.
    """
    feasibility = acquisition.feasibility

    def best_with(safety: Floats, moves: _Moves, calls: int) -> Floats:
        def outputs(points: Floats) -> Floats:
            margins = feasibility.mean_margins(points) - safety
            return np.column_stack([-acquisition.gain.smooth(points), margins])

        shift = descend_within_limits(
            lambda shift: moves.differences(outputs, shift), moves.lower, moves.upper, calls
        )
        return np.asarray(moves.points(shift[None])[0])

    on_limits = best_with(np.zeros(len(feasibility.limits)), _Moves(start, free, region), 20)
    _, deviations = feasibility.margins(on_limits[None])
    return best_with(deviations[0], _Moves(on_limits, free, region), 8)
