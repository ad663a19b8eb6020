"""Finds the most promising admissible points of a region."""

from collections.abc import Callable

import numpy as np

from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.descent import descend
from foamwright_optimisers.default.region import Region
from foamwright_optimisers.space import Floats

Score = Callable[[Floats], Floats]

_ROUNDS, _CHILDREN, _PARENTS = 8, 128, 8
_MOST_ASCENDED = 200  # variables; the cost of the differences grows as their square


def promising(rng: np.random.Generator, score: Score, region: Region, cube: Cube) -> Floats:
    """A few admissible points, best first; maybe none.

    A small evolutionary search copes with options and constraints, and a gradient ascent from its
    early best shows it the way. Testing the constraints may cost a round trip, so only children
    good enough to be kept are tested, and only at the end while none has ever been refused.
    """
    kept, scores, guide = np.empty((0, len(region.centre))), np.empty(0), None
    for turn in range(_ROUNDS):
        parents = np.vstack([kept, region.centre])
        children = region.vary(rng, parents[rng.integers(len(parents), size=_CHILDREN)], guide)
        if turn == 2 and len(kept) and 0 < len(cube.continuous) <= _MOST_ASCENDED:
            children[0] = guide = _ascend(score, kept[0], region, cube)
        children = cube.snap(children)
        merits = score(children)
        worthy = (children != region.centre).any(1)
        if len(kept) == _PARENTS:
            worthy &= merits > scores[-1]
        if cube.is_constrained:
            worthy[worthy] = cube.admissible(children[worthy])
        losses, places = np.unique(-np.append(scores, merits[worthy]), return_index=True)
        kept, scores = np.vstack([kept, children[worthy]])[places[:_PARENTS]], -losses[:_PARENTS]
    return kept if cube.is_constrained else kept[cube.admissible(kept)]


def _ascend(score: Score, start: Floats, region: Region, cube: Cube) -> Floats:
    """L-BFGS-B over the continuous variables, with all the differences from one prediction."""
    free = cube.continuous
    reach, nudges = region.reach[free], 1e-4 * np.eye(len(free) + 1, len(free), -1)

    def points(shifts: Floats) -> Floats:
        moved = np.tile(start, (len(shifts), 1))
        moved[:, free] += shifts * reach
        return moved

    def loss(shift: Floats) -> tuple[float, Floats]:
        losses = -score(points(shift + nudges))
        return losses[0], (losses[1:] - losses[0]) / 1e-4

    lower, upper = ((bound - start)[free] / reach for bound in (region.lower, region.upper))
    return np.asarray(points(descend(loss, 0 * reach, lower, upper, 25, 1e-4)[None])[0])
