"""Pictures of a problem's shapes: a design over its baseline, and the lattice that moves it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from foamwright_service.casekit import picture
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.casekit.section import cut
from foamwright_service.casekit.style import BLUE, GREY, INK, ORANGE, SOLID
from foamwright_service.pictures import views
from foamwright_service.pictures.subject import StoredSubject
from foamwright_service.shapes.enclosure import area_vectors
from foamwright_service.shapes.shape import Shape
from foamwright_service.shapes.spec import AXES

_WIDTH_IN = 7.2
_PALE = "#a9b1bd"
# The oblique view of a 3-D shape. Its rows point across, up, and at the viewer.
_CAMERA = np.array([[0.82, -0.57, 0], [0.25, 0.36, 0.9], [-0.51, -0.74, 0.44]])


@picture()
def shape(figure: Figure, subject: StoredSubject) -> None:
    """The design's shape over the baseline's."""
    drawn = [(each, one.moved(subject.values)) for one in subject.geometries for each in one.shapes]
    heights = [_height_in(each, _near(each, points)) for each, points in drawn]
    figure.set_figheight(0.7 + sum(heights))
    parts = figure.subfigures(len(drawn), squeeze=False, height_ratios=heights)[:, 0]
    for part, (each, points) in zip(parts, drawn, strict=True):
        part.set_facecolor("none")
        _design(part, each, points)
    _legend(figure, {"baseline": (ORANGE, "-", ""), "design": (BLUE, "-", "")})


def lattice(figure: Figure, shape: Shape) -> None:
    """The box, and the control points with their ranges, over the geometry."""
    flat = shape.boundary.flat
    own = views.bounds(views.moving_part(shape), 1.0)
    window = views.bounds(shape.lattice.box.clip(*own), 0.03)
    along = [flat] if flat is not None else [2, 1, 0]
    if flat is None:
        figure.set_figheight(6.4)
        is_tall = np.ptp(window, axis=0).argmax() == 2
        mosaic = figure.subplot_mosaic(
            "abc" if is_tall else "ac;bc", width_ratios=None if is_tall else [2, 1]
        )
        panels = [mosaic[key] for key in "abc"]
    else:
        figure.set_figheight(1.4 + views.height_in(_WIDTH_IN, window, views.other_axes(flat)))
        panels = [figure.subplots()]
    for axes, axis in zip(panels, along, strict=True):
        shown = views.other_axes(axis)
        if flat is None:
            shadow = shape.triangles(shape.boundary.points)[:, :, shown]
            axes.add_collection(PolyCollection(list(shadow), color=SOLID, linewidths=0.3))
        _outlines(axes, shape, shape.boundary.points, axis, INK)
        _control_points(axes, shape, shown)
        views.frame(axes, window, shown, "" if shape.spec.surface else "m")
    marks = {"shape": (INK, "-", ""), "free, with its range": (BLUE, "", "o")}
    _legend(figure, marks | {"held": (GREY, "", "x"), "box": (ORANGE, "--", "")})


def _near(shape: Shape, points: Reals) -> Reals:
    """The box round the shape, as it was and as it is."""
    own = np.unique(shape.boundary.faces_of(shape.patches).vertices)
    own = own[shape.lattice.holds(shape.boundary.points[own])]
    padding = 0.06 if shape.enclosure.kind == "body" else 0.12
    return views.bounds(np.concatenate([shape.boundary.points[own], points[own]]), padding)


def _height_in(shape: Shape, window: Reals) -> float:
    if shape.boundary.flat is None:
        return 4.4
    return 0.7 + views.height_in(_WIDTH_IN, window, views.other_axes(shape.boundary.flat))


def _design(figure: FigureBase, shape: Shape, points: Reals) -> None:
    window = _near(shape, points)
    if shape.boundary.flat is not None:
        panels = {shape.boundary.flat: figure.subplots()}
    else:
        longest = int(np.ptp(window, axis=0).argmax())
        mosaic = figure.subplot_mosaic("ssab" if longest == 2 else "sa;sb")
        _solid(figure, mosaic["s"], shape, points)
        panels = dict(zip(views.other_axes(longest), [mosaic["a"], mosaic["b"]], strict=True))
    for axis, axes in panels.items():
        _outlines(axes, shape, shape.boundary.points, axis, ORANGE, width=1.0)
        position = _outlines(axes, shape, points, axis, BLUE)
        views.frame(axes, window, views.other_axes(axis), "" if shape.spec.surface else "m")
        if shape.boundary.flat is None:
            axes.set_title(f"at {AXES[axis]} = {position:.3g}", color=GREY)


def _outlines(
    axes: Axes, shape: Shape, points: Reals, axis: int, colour: str, width: float = 1.6
) -> float:
    """Cuts the boundary through the shape's middle, and gives where that is."""
    boundary = shape.boundary
    position = float(views.bounds(views.moving_part(shape))[:, axis].mean())
    position = round(position / boundary.size, 9) * boundary.size + 0.0
    others = boundary.other_than(shape.patches)
    for names, ink, thickness in [(others, _PALE, 1.0), (shape.patches, colour, width)]:
        if names:
            crossings, segments, _ = cut(points, boundary.faces_of(names), axis, position)
            views.lines(axes, crossings[segments][:, :, views.other_axes(axis)], ink, thickness)
    return position


def _solid(figure: FigureBase, axes: Axes, shape: Shape, points: Reals) -> None:
    """The moved surface, lit from the viewer and coloured by how far it has moved outwards."""
    corners = shape.triangles(points)
    areas = area_vectors(corners)
    normals = areas / (np.linalg.norm(areas, axis=1, keepdims=True) + 1e-300)
    moves = (corners - shape.triangles(shape.boundary.points)).mean(axis=1)
    outwards = (moves * normals).sum(axis=1)
    seen = corners @ _CAMERA.T
    order = np.argsort(seen[:, :, 2].mean(axis=1))  # the furthest first
    scale = CenteredNorm(0, abs(outwards).max() or 1)
    surface = PolyCollection(list(seen[order, :, :2]), cmap="coolwarm", norm=scale, linewidths=0.3)
    colours = surface.to_rgba(outwards[order])
    colours[:, :3] *= 0.55 + 0.45 * abs(normals[order] @ _CAMERA[2])[:, None]
    surface.set_color(list(colours))
    axes.add_collection(surface)
    axes.set_aspect("equal")
    axes.autoscale_view()
    axes.set_axis_off()
    unit = "" if shape.spec.surface else ", m"
    bar = figure.colorbar(surface, ax=axes, location="bottom", shrink=0.8, aspect=35)
    bar.set_label(f"how far {shape.name} has moved outwards{unit}")
    bar.ax.locator_params(nbins=5)
    bar.ax.spines[:].set_visible(False)


def _control_points(axes: Axes, shape: Shape, shown: Sequence[int]) -> None:
    low, high = shape.lattice.box[:, shown]
    axes.add_patch(Rectangle(tuple(low), *(high - low), fill=False, color=ORANGE, linestyle="--"))
    places = shape.lattice.control_points[..., shown]
    for axis in range(3):
        rows = np.moveaxis(places, axis, -2).reshape(-1, places.shape[axis], 2)
        views.lines(axes, rows, BLUE, 0.5, alpha=0.35)
    is_free = np.zeros(places.shape[:3], bool)
    for control in shape.controls.values():
        lower, upper = shape.spec.range_along(control.axis)
        ends = [shape.lattice.movements({control: each}) for each in (lower, upper)]
        moves = (ends[0] != ends[1]).any(axis=-1)
        is_free |= moves
        spans = np.stack([places[moves] + each[moves][:, shown] for each in ends], axis=1)
        views.lines(axes, spans, BLUE, 2.2, alpha=0.3)
    axes.plot(*places[~is_free].T, "x", color=GREY, markersize=4)
    axes.plot(*places[is_free].T, "o", color=BLUE, markersize=4)


def _legend(figure: Figure, marks: dict[str, tuple[str, Any, str]]) -> None:
    """Each mark is a colour, a style of line and a marker."""
    handles = [
        Line2D([], [], color=colour, linestyle=line, marker=marker, markersize=4, label=label)
        for label, (colour, line, marker) in marks.items()
    ]
    figure.legend(handles=handles, loc="outside lower right", ncols=len(handles))
