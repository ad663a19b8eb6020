"""The picture of the flow that every OpenFOAM problem has."""

import contextlib
import re
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foamwright_service.casekit import Case, Missing, dictionary, picture
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.casekit.section import Section
from foamwright_service.casekit.style import GREY, INK, SOLID
from foamwright_service.pictures import views
from foamwright_service.pictures.subject import StoredSubject
from foamwright_service.shapes.boundary import Boundary
from foamwright_service.shapes.shape import Shape
from foamwright_service.shapes.spec import AXES

# The first two of these that a case has are drawn.
_FIELDS = {
    "U": ("speed, m/s", "viridis"),
    "p": ("pressure, Pa", "RdYlBu_r"),
    "p_rgh": ("p_rgh, Pa", "RdYlBu_r"),
    "T": ("T", "inferno"),
    "D": ("displacement, m", "viridis"),
}
_WIDTH_IN = 6.6  # of a view, beside its labels and its colour bar
_NARROW_WIDTH_IN = 2.8


@dataclass(frozen=True)
class _Panel:
    label: str
    colours: str
    values: Reals


@picture(needs="fields")
def flow(figure: Figure, subject: StoredSubject) -> None:
    """The speed and the pressure, in the plane of a 2-D case or on a section of a 3-D one."""
    case = _fluid(subject.case)
    boundary = Boundary.of_mesh(case.mesh)
    shape = _shape_in(subject, boundary)
    axis, position = _cut(case, boundary, shape)
    section = Section(case.mesh, axis, position)
    window = _window(section, boundary, shape)
    places = np.column_stack([section.triangles.x, section.triangles.y])
    low, high = window[:, section.axes]
    is_seen = ((places >= low) & (places <= high)).all(axis=1)

    panels = _panels(case)
    row = _axes_for(figure, len(panels), *(high - low))
    for axes, panel in zip(row, panels, strict=True):
        values = section.at_points(panel.values)
        # A few cells at a sharp corner would take up the whole scale.
        limits = np.quantile(values[is_seen] if is_seen.any() else values, [0.002, 0.998])
        shading = axes.tripcolor(
            section.triangles, values, shading="gouraud", cmap=panel.colours, clim=tuple(limits)
        )
        axes.set_facecolor(SOLID)
        views.lines(axes, section.outline(*boundary.of_type("wall")), INK, 0.9)
        views.frame(axes, window, section.axes)
        axes.label_outer()
        axes.set_title(panel.label)
        bar = figure.colorbar(shading, cax=axes.inset_axes((1.02, 0, 0.025, 1)))
        bar.ax.spines[:].set_visible(False)
    if boundary.flat is None:
        row[0].set_title(f"at {AXES[axis]} = {position:.3g} m", loc="right", color=GREY)


def _axes_for(figure: Figure, count: int, width: float, height: float) -> list[Axes]:
    """Tall views stand side by side, and wide ones above each other."""
    across = count if height > 0.55 * width else 1
    down = count // across
    width_in = _WIDTH_IN if across == 1 else _NARROW_WIDTH_IN
    figure.set_figheight(1.1 + down * (0.2 + np.clip(width_in * height / width, 0.5, 5)))
    return list(figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).flat)


def _fluid(case: Case) -> Case:
    """Of a case with several regions, the first that has a velocity."""
    if not case.has_own_mesh and not case.is_decomposed:
        for region in case.regions:
            with contextlib.suppress(Missing):
                region.field("U")
                return region
    return case


def _panels(case: Case) -> list[_Panel]:
    panels = []
    for name, (label, colours) in _FIELDS.items():
        with contextlib.suppress(Missing):
            values = case.field(name)
            part = case.parts[0] if case.is_decomposed else case
            if re.match(r"\[ ?0 2 ", dictionary.lookup(part.solved(name).text, "dimensions") or ""):
                label = label.replace("Pa", "m²/s²")
            size = np.linalg.norm(values, axis=1) if values.ndim > 1 else values
            panels.append(_Panel(label, colours, size))
        if len(panels) == 2:
            break
    if not panels:
        raise Missing(f"The solver wrote none of {', '.join(_FIELDS)}.")
    return panels


def _shape_in(subject: StoredSubject, boundary: Boundary) -> Shape | None:
    """The first shape, if it lies in this mesh. A surface file may be in another unit."""
    if not subject.has_geometries:
        return None
    shape = subject.geometries[0].shapes[0]
    middle = views.bounds(views.moving_part(shape)).mean(axis=0)
    low, high = views.bounds(boundary.points, 1e-6)
    return shape if (low <= middle).all() and (middle <= high).all() else None


def _cut(case: Case, boundary: Boundary, shape: Shape | None) -> tuple[int, float]:
    """The plane that the least flow crosses: through the shape, or where the cells are densest."""
    low, high = views.bounds(boundary.points)
    if boundary.flat is not None:
        return boundary.flat, float(low[boundary.flat] + high[boundary.flat]) / 2
    crossing = high - low
    with contextlib.suppress(Missing):
        crossing = abs(case.field("U")).mean(axis=0)
    axis = min(views.other_axes(shape.gauge.axis) if shape else range(3), key=lambda n: crossing[n])
    if shape:
        position = views.bounds(views.moving_part(shape))[:, axis].mean()
    else:
        position = np.median(case.points[:, axis])
    inset = 1e-4 * (high[axis] - low[axis])
    return axis, float(np.clip(position, low[axis] + inset, high[axis] - inset))


def _window(section: Section, boundary: Boundary, shape: Shape | None) -> Reals:
    """A body is shown with its surroundings, and anything else whole."""
    whole = views.bounds(boundary.points)
    whole[:, section.axes] = views.bounds(
        np.column_stack([section.triangles.x, section.triangles.y])
    )
    walls = boundary.of_type("wall")
    if shape:
        padding = 0.6 if shape.enclosure.kind == "body" else 1.0
        near = views.bounds(views.moving_part(shape), padding)
    elif walls:
        near = views.bounds(boundary.points_of(walls), 0.6)
    else:
        return whole
    return np.asarray(near.clip(*whole))
