"""What the pictures of shapes and flows share: a true-to-scale view along one axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from foamwright_service.casekit.foamfile import Reals
from foamwright_service.shapes.shape import Shape
from foamwright_service.shapes.spec import AXES


def frame(axes: Axes, window: Reals, shown: Sequence[int], unit: str = "m") -> None:
    """Shows the (2, 3) box `window`, with the axes `shown` across and up."""
    across, up = shown
    labels = [f"{AXES[each]}, {unit}" if unit else AXES[each] for each in shown]
    axes.set(aspect="equal", xlim=window[:, across], ylim=window[:, up])
    axes.set(xlabel=labels[0], ylabel=labels[1])


def height_in(width_in: float, window: Reals, shown: Sequence[int]) -> float:
    """Of a view that is this wide, within reason."""
    across, up = np.ptp(window, axis=0)[list(shown)]
    return float(np.clip(width_in * up / across, 0.5, 0.62 * width_in))


def lines(axes: Axes, segments: Reals, colour: str, width: float, **style: Any) -> None:
    axes.add_collection(
        LineCollection(list(segments), colors=colour, linewidths=width, capstyle="round", **style)
    )


def bounds(points: Reals, padding: float = 0.0) -> Reals:
    """(2, 3): the box round some points, grown on every side by a share of its greatest length."""
    box = np.array([points.min(axis=0), points.max(axis=0)])
    return np.asarray(box + padding * np.ptp(box, axis=0).max() * np.array([[-1], [1]]))


def moving_part(shape: Shape) -> Reals:
    """The points of the shape's patches that are in its box."""
    points = shape.boundary.points_of(shape.patches)
    return points[shape.lattice.holds(points)]


def other_axes(axis: int) -> list[int]:
    return [each for each in range(3) if each != axis]
