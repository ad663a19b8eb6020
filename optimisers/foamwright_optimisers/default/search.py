"""Finds the most promising admissible points of a region."""

import numpy as np

from foamwright_optimisers.default.acquisition import Acquisition
from foamwright_optimisers.default.ascent import Score, guides
from foamwright_optimisers.default.region import Region
from foamwright_optimisers.space import Floats

_ROUNDS = 8
_CHILDREN = 128
_PARENTS = 8
#: The round in which gradients are followed.
_GUIDED_ROUND = 2
#: The most variables for that, since the cost of the differences grows as their square.
_MOST_ASCENDED = 200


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
            ascended = guides(rng, acquisition, score, kept[0], region)
            children[: len(ascended)] = ascended
            guide = ascended[0]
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
