"""The front of a set of designs, and the volume that it dominates.

Everywhere, `values` is (n, m): a row for each design, and a column for each objective, which is to
be minimised. A row that is not all finite, as for an infeasible design, is on no front.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foamwright.model.variables import Floats


def front(values: ArrayLike) -> NDArray[np.intp]:
    """The indices of the rows that no other dominates, by rising first objective. Of equal rows,
    only the first is given."""
    rows = np.asarray(values, float)
    if not rows.size:
        return np.empty(0, np.intp)
    order = np.lexsort(rows.T[::-1])
    order = order[np.isfinite(rows[order]).all(axis=1)]
    if rows.shape[1] == 2:
        second = rows[order, 1]
        least_before = np.minimum.accumulate(np.append(np.inf, second))[:-1]
        return np.asarray(order[second < least_before])
    # In this order, only an earlier row can dominate a later one.
    kept = []
    while len(order):
        kept.append(order[0])
        order = order[(rows[order] < rows[order[0]]).any(axis=1)]
    return np.array(kept, np.intp)


def hypervolume(values: ArrayLike, reference: ArrayLike) -> float:
    """The volume that the rows dominate, up to the reference point. Larger is better."""
    corner = np.asarray(reference, float)
    rows = np.asarray(values, float).reshape(-1, len(corner))
    return _volume(rows[(rows < corner).all(axis=1)], corner)


def reference_point(values: ArrayLike) -> Floats:
    """A reference for `hypervolume`: beyond the front's worst value of each objective by a tenth
    of the front's extent, so that its ends count too. To compare searches, pool their values.
    At least one row must be finite."""
    rows = np.asarray(values, float)
    best = rows[front(rows)]
    worst = best.max(axis=0)
    extent = np.ptp(best, axis=0)
    # A front of one design has no extent.
    extent = np.where(extent > 0, extent, np.where(worst != 0, np.abs(worst), 1))
    return np.asarray(worst + 0.1 * extent)


def _volume(rows: Floats, corner: Floats) -> float:
    """Sums what each row adds to those that are better in the first objective: its own box, less
    the part that they cover (While, Bradstreet and Barone's WFG algorithm, 2012)."""
    rows = rows[front(rows)]
    if not len(rows):
        return 0.0
    depths = corner[0] - rows[:, 0]
    if len(corner) == 1:
        return float(depths[0])
    if len(corner) == 2:
        return float(depths @ -np.diff(rows[:, 1], prepend=corner[1]))
    volume = 0.0
    for index, face in enumerate(rows[:, 1:]):
        covered = _volume(np.maximum(rows[:index, 1:], face), corner[1:])
        volume += depths[index] * (np.prod(corner[1:] - face) - covered)
    return float(volume)
