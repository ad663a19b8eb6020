"""The lower wall that a design describes: a Catmull-Clark curve, and its STL ribbon."""

from pathlib import Path

import numpy as np
from stl import Mesh, Mode

from .grid import TINY, Index, Points, Reals, dot, in_space, unit

HEAD = np.array([-0.01, 0.0])
TAIL = np.array([0.276 - 0.0180675j, 0.287397 - 0.0168678j])
AXIS = unit(TAIL[:1])
PASSES = 6  # The papers say five; the benchmark's published values come from six.
HALF_WIDTH = 0.05
LOW_STEP = 0.001


def curve(design: Reals) -> Points:
    """The wall's 513 points, from upstream to downstream.

    Each pass of subdivision puts a point in the middle of each edge, and moves each old point to
    (previous + 6 itself + next) / 8. The limit is a cubic B-spline.
    """
    control = np.sort(design[0::2] + 1j * design[1::2])  # so that a tie does not depend on order
    points = np.concatenate([HEAD, control[np.argsort(dot(AXIS, control), kind="stable")], TAIL])
    for _ in range(PASSES):
        finer = np.empty(2 * len(points) - 1, dtype=complex)
        finer[[0, -1]] = points[[0, -1]]
        finer[1::2] = (points[:-1] + points[1:]) / 2
        finer[2:-1:2] = (points[:-2] + 6 * points[1:-1] + points[2:]) / 8
        points = finer
    return points


def clearance(wall: Points, points: Points) -> Reals:
    """How far each point is above the wall, measured across the sorting axis.

    Subdivision keeps the control points' order along that axis, so even a wall that overhangs is
    the graph of a function there.
    """
    wall = wall / AXIS
    points = points / AXIS
    # Upstream of the ribbon, the inlet's floor carries it on.
    wall = np.concatenate([-1 / AXIS, wall])
    return points.imag - np.interp(points.real, wall.real, wall.imag)


def has_low_step(wall: Points) -> bool:
    """Whether the wall passes within a cell or two of the step's lip, or above it."""
    return bool(clearance(wall, np.zeros(1, complex))[0] < LOW_STEP)


def nearest_node(chain: Points, points: Points, step: int = 8) -> Index:
    """For each point, the nearest of an ordered chain: among every `step`-th, then round that."""
    rough = step * np.abs(points[:, None] - chain[::step]).argmin(axis=1)
    window = (rough[:, None] + np.arange(-step, step + 1)).clip(0, len(chain) - 1)
    best = np.abs(points[:, None] - chain[window]).argmin(axis=1)
    found: Index = window[np.arange(len(points)), best]
    return found


def project(wall: Points, points: Points) -> tuple[Points, Points]:
    """The nearest place on the wall to each point, and the STL's unit normal there.

    On the mid-plane, the first half of a segment belongs to one of its triangles and the second
    half to the other, whose normal is opposite.
    """
    segment = (nearest_node(wall, points) + np.array([[-1], [0]])).clip(0, len(wall) - 2)
    start = wall[segment]
    span = wall[segment + 1] - start
    fraction = (dot(span, points - start) / (dot(span, span) + TINY)).clip(0, 1)
    foot = start + fraction * span
    best = np.abs(foot - points).argmin(axis=0), np.arange(len(points))
    return foot[best], unit(span[best]) * np.where(fraction[best] < 0.5, -1j, 1j)


def write_stl(wall: Points, path: Path) -> None:
    """Extrude the wall as the benchmark does.

    The two triangles of each segment have opposed normals. That makes the ribbon's inner edges
    features for snappyHexMesh, and the published values depend on it.
    """
    low = in_space(wall, -HALF_WIDTH)
    high = in_space(wall, HALF_WIDTH)
    triangles = np.stack([low[:-1], low[1:], high[:-1], high[:-1], high[1:], low[1:]], axis=1)
    ribbon = Mesh(np.zeros(2 * len(triangles), dtype=Mesh.dtype))
    ribbon.vectors[:] = triangles.reshape(-1, 3, 3)
    path.parent.mkdir(parents=True, exist_ok=True)
    ribbon.save(str(path), mode=Mode.BINARY)
