"""Finds the most promising admissible points of a region."""

from collections.abc import Callable

import numpy as np

from foamwright_optimisers.default.acquisition import Acquisition
from foamwright_optimisers.default.descent import descend, descend_within_limits
from foamwright_optimisers.default.region import Region
from foamwright_optimisers.space import Floats, Ints

Score = Callable[[Floats], Floats]

_ROUNDS = 8
_CHILDREN = 128
_PARENTS = 8
#: The round in which gradients are followed.
_GUIDED_ROUND = 2
#: The most variables for that, since the cost of the differences grows as their square.
_MOST_ASCENDED = 200
#: The step of a forward difference, as a share of the region's reach.
_NUDGE = 1e-4
#: Along the limits, a point is kept so many standard deviations inside each.
_SAFETY = 1.0


def promising(
    rng: np.random.Generator, acquisition: Acquisition, score: Score, region: Region
) -> Floats:
    """A few admissible points, or none, best first by `score`, which is the acquisition's.

    A small evolutionary search copes with options and constraints, and a gradient ascent from its
    early best shows it the way. Testing the constraints may cost a round trip, so only children
    good enough to be kept are tested, and only at the end while none has ever been refused.
    """
    cube = region.cube
    kept = np.empty((0, len(region.centre)))
    scores = np.empty(0)
    guide = None
    for turn in range(_ROUNDS):
        parents = np.vstack([kept, region.centre])
        children = region.vary(rng, parents[rng.integers(len(parents), size=_CHILDREN)], guide)
        if turn == _GUIDED_ROUND and len(kept) and 0 < len(cube.continuous) <= _MOST_ASCENDED:
            guides = _guides(rng, acquisition, score, kept[0], region)
            children[: len(guides)] = guides
            guide = guides[0]
        children = cube.snap(children)
        merits = score(children)
        worthy = (children != region.centre).any(1)
        if len(kept) == _PARENTS:
            worthy &= merits > scores[-1]
        if acquisition.feasibility.limits:
            # Where limits meet, all the best points may be within rounding of one that is known.
            worthy[worthy] = cube.is_new(children[worthy])
        if cube.is_constrained:
            worthy[worthy] = cube.admissible(children[worthy])
        losses, places = np.unique(-np.append(scores, merits[worthy]), return_index=True)
        kept = np.vstack([kept, children[worthy]])[places[:_PARENTS]]
        scores = -losses[:_PARENTS]
    return kept if cube.is_constrained else kept[cube.admissible(kept)]


def _guides(
    rng: np.random.Generator, acquisition: Acquisition, score: Score, start: Floats, region: Region
) -> Floats:
    """Points to which gradients lead from `start`, the best first."""
    cube = region.cube
    if not acquisition.feasibility.limits:
        return _ascend(score, _Moves(start, cube.continuous, region))[None]
    # The score falls off a cliff at each limit, which stops a plain ascent short of a corner.
    starts = [start]
    numbers = np.flatnonzero(cube.options == 0)
    if len(numbers) > len(cube.continuous):
        # An integer can seldom change alone. So move it as a real number, round it up or down at
        # random, and let the real numbers follow.
        relaxed = _follow_limits(acquisition, _Moves(start, numbers, region))
        dither = rng.uniform(-0.5, 0.5, len(start)) * cube.strides * (cube.options == 0)
        starts.append(np.clip(cube.snap(relaxed + dither), region.lower, region.upper))
    guides = [_follow_limits(acquisition, _Moves(each, cube.continuous, region)) for each in starts]
    rivals = np.vstack([guides, start])
    best = rivals[score(rivals).argmax()]
    guides.append(_ascend(score, _Moves(best, cube.continuous, region)))
    return np.array(guides)[np.argsort(-score(np.array(guides)), kind="stable")]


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


def _ascend(score: Score, moves: _Moves) -> Floats:
    def loss(shift: Floats) -> tuple[float, Floats]:
        value, gradient = moves.differences(score, shift)
        return -float(value), -gradient

    shift = descend(loss, np.zeros(len(moves.lower)), moves.lower, moves.upper, 25, 1e-4)
    return np.asarray(moves.points(shift[None])[0])


def _follow_limits(acquisition: Acquisition, moves: _Moves) -> Floats:
    """The best point that the models believe to be safely within every limit."""

    def outputs(points: Floats) -> Floats:
        means, deviations = acquisition.feasibility.margins(points)
        return np.column_stack([-acquisition.gain.smooth(points), means - _SAFETY * deviations])

    shift = descend_within_limits(
        lambda shift: moves.differences(outputs, shift), moves.lower, moves.upper, 20
    )
    return np.asarray(moves.points(shift[None])[0])
