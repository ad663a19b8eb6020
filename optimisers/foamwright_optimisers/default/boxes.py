"""The room that a front leaves for improvement, cut into boxes.

This is the decomposition of Lacour, Klamroth and Fonseca, "A box decomposition algorithm to compute
the hypervolume indicator" (Computers & Operations Research, 2017). A local upper bound is a corner
of the front's staircase: no design of the front is below it in every objective, and in each
objective one design, its defining point there, keeps it from rising. Each gives one box.
"""

from dataclasses import dataclass

import numpy as np

from foamwright.model import pareto
from foamwright_optimisers.space import Floats, Ints

#: Their number grows steeply with that of the objectives. Beyond this, the smallest are left out.
_MOST_BOXES = 600


@dataclass(frozen=True)
class Boxes:
    """Disjoint boxes that hold the points from the floor to the reference that no design dominates.

    `levels` is (n + 2, m): for each objective, its floor, the front's values in rising order, and
    the reference. In objective j, box b runs from level `lower[b, j]` to level `upper[b, j]`.
    """

    levels: Floats
    lower: Ints
    upper: Ints


def undominated_boxes(values: Floats, floor: Floats, reference: Floats) -> Boxes:
    """`values` is (n, m), to be minimised. The floor is finite."""
    values = np.maximum(values, floor)
    values = values[(values < reference).all(axis=1)]
    values = values[pareto.front(values)]
    n, m = values.shape
    levels = np.vstack([floor, np.sort(values, axis=0), reference])
    # Ranks have no ties, which the algorithm assumes.
    ranks = 1 + values.argsort(axis=0, kind="stable").argsort(axis=0)

    # defining[b, k] is the defining point of bound b in objective k, so its diagonal is the bound.
    defining = np.where(np.eye(m, dtype=bool), n + 1, 0)[None]
    for point in ranks:
        is_cut = (point < defining.diagonal(axis1=1, axis2=2)).all(axis=1)
        cut = defining[is_cut]
        kept = [defining[~is_cut]]
        for j in range(m):
            # Lowered to the point in objective j, a bound must keep its other defining points.
            others = np.arange(m) != j
            lowered = cut[point[j] > cut[:, others, j].max(axis=1)]
            lowered[:, j] = point
            kept.append(lowered)
        defining = np.concatenate(kept)
        if len(defining) > _MOST_BOXES:
            sizes = np.log(defining.diagonal(axis1=1, axis2=2)).sum(axis=1)
            defining = defining[np.argsort(-sizes, kind="stable")[:_MOST_BOXES]]

    # In objective j, a box begins at the highest of the defining points of the objectives before j.
    is_before = np.triu(np.ones((m, m), bool), 1)
    lower = np.where(is_before, defining, 0).max(axis=1)
    return Boxes(levels, lower, defining.diagonal(axis1=1, axis2=2))
