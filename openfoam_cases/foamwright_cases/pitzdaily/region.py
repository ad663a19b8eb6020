"""The polygon that every control point must lie in."""

import numpy as np

from .grid import Mask, Reals, cross

# Clockwise, and convex.
CORNERS = np.array(
    [0, 0.025 + 0.01j, 0.22 + 0.014j, 0.276 - 0.0180675j, 0.21 - 0.05j, -0.002 - 0.05j]
)
# A point on an edge is inside, whatever the rounding: optimisers press against the edges.
_ROUNDING = 1e-15


def inside(designs: Reals) -> Mask:
    """Whether each control point of designs [..., 10] is in the polygon, as [..., 5]."""
    points = designs[..., 0::2] + 1j * designs[..., 1::2]
    edges = np.roll(CORNERS, -1) - CORNERS
    return np.asarray((cross(edges, points[..., None] - CORNERS) <= _ROUNDING).all(axis=-1))
