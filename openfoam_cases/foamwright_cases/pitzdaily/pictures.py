"""Pictures of a design and its flow. Lengths are in millimetres."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from foamwright_service.casekit import Subject, picture
from foamwright_service.casekit.plane import Plane
from foamwright_service.casekit.style import BLUE, GREY, INK, ORANGE, RED, SOLID

from . import region
from .grid import LEVELS_MM, STATIONS_MM, Points, Reals
from .wall import curve

_MM = 1000
_FLOW_RATE = 10 * 0.0254  # m²/s
_USUAL_TOP_SPEED = 12.0  # a floor for the scale, so that most designs share one
_FLUID = "#dcebfb"


@picture(size=(8, 2.55), needs="fields")
def flow(figure: Figure, subject: Subject) -> None:
    """The speed, and streamlines at each twelfth of the flow; dashed in eddies."""
    axes, plane = figure.subplots(), Plane(subject.case, _MM)
    speed = plane.at_points(np.linalg.norm(subject.case.field("U"), axis=1))
    top = max(_USUAL_TOP_SPEED, float(np.ceil(speed.max())))
    axes.add_patch(Polygon(_xy(_channel()), color=SOLID, linewidth=0))
    shading = axes.tripcolor(plane.triangles, speed, shading="gouraud", clim=(0, top))
    share = plane.stream_function() / _FLOW_RATE
    lines = {"colors": "white", "linewidths": 0.6, "alpha": 0.85}
    axes.tricontour(plane.triangles, share, np.arange(1, 12) / 12, **lines)
    if eddies := sorted([*_eddy(share.min()), *(1 + level for level in _eddy(share.max() - 1))]):
        axes.tricontour(plane.triangles, share, eddies, linestyles=[(0, (4, 2))], **lines)
    axes.add_collection(LineCollection(list(plane.walls), colors=INK, capstyle="round"))
    _frame(axes, -27, 27)
    bar = figure.colorbar(shading, cax=axes.inset_axes((0.7, 1.05, 0.3, 0.06)), location="top")
    bar.ax.text(
        -0.04, 0.5, "speed, m/s", ha="right", va="center", color=GREY, transform=bar.ax.transAxes
    )
    bar.ax.spines[:].set_visible(False)


@picture(size=(8, 3.1))
def wall(figure: Figure, subject: Subject) -> None:
    """The wall, its control points, and the region that they must lie in."""
    axes, line = figure.subplots(), _MM * curve(subject.design)
    channel = axes.add_patch(Polygon(_xy(_channel()), color=_FLUID, linewidth=0))
    under = np.concatenate([line, [line[-1].real - 60j, line[0].real - 60j]])
    axes.add_patch(Polygon(_xy(under), color=SOLID, linewidth=0)).set_clip_path(channel)
    axes.add_patch(Polygon(_xy(_channel()), fill=False, color=GREY, label="channel"))
    allowed = Polygon(_xy(_MM * region.CORNERS), fill=False, color=ORANGE, linestyle="--")
    axes.add_patch(allowed).set_label("region")
    axes.plot(line.real, line.imag, color=INK, linewidth=1.8, label="wall")
    x, y = _MM * subject.design.reshape(-1, 2).T
    inside = region.inside(subject.design)
    for chosen, colour, label in ((inside, BLUE, "control point"), (~inside, RED, "outside")):
        if chosen.any():
            axes.scatter(x[chosen], y[chosen], 130, colour, ec="white", zorder=3, label=label)
    for number, place in enumerate(zip(x, y, strict=True), 1):
        axes.annotate(str(number), place, ha="center", va="center_baseline", c="white", size=8)
    _frame(axes, -55, 28)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=5, markerscale=0.7)


def _channel() -> Points:
    """Its outline before the wall is cut into it."""
    x, levels = np.array(STATIONS_MM), np.array(LEVELS_MM)
    floor, roof = x + 1j * levels[:, 0], x + 1j * levels[:, -1]
    return np.concatenate([x[:2], floor[1:], roof[::-1]])


def _eddy(strength: float) -> list[float]:
    """Levels of the stream function within an eddy, unless it is too weak to tell from noise."""
    return [strength * part for part in (0.08, 0.4, 0.8)] if abs(strength) > 5e-4 else []


def _xy(points: Points) -> Reals:
    return np.column_stack([points.real, points.imag])


def _frame(axes: Axes, bottom: float, top: float) -> None:
    axes.set(aspect="equal", xlim=(-23, 293), ylim=(bottom, top), xlabel="x, mm", ylabel="y, mm")
