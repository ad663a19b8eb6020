"""Pictures of the slots and of the flow that they make. Heights are from the casing's middle."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Polygon
from scipy.interpolate import RegularGridInterpolator

from foamwright_service.casekit import Subject, picture
from foamwright_service.casekit.style import BLUE, FAINT, GREY, INK, ORANGE

from .hooks import plant_of
from .mesh import Index, Reals
from .plane import TARGET
from .plant import HEIGHT, STATIONS, VANES, WIDTH, Plant

# By option: open, blocked, the plates from the densest to the most open, and the angled baffle.
_COLOURS = ["#ffffff", INK, "#0d4a94", "#2a73c7", "#62a0e0", "#9cc5ef", "#d0e4f8", "#f2a04b"]
_DARK = (1, 2, 3)


@picture(size=(8, 4.5), needs="outputs")
def plane(figure: Figure, subject: Subject) -> None:
    """The axial velocity on the measuring plane, seen from upstream, beside its target."""
    velocity = subject.outputs["velocity"]
    target = np.broadcast_to(TARGET, velocity.shape)
    panels = figure.subplots(1, 4, sharey=True, width_ratios=[1, 1, 1, 1.25])
    extent = (-WIDTH / 2, WIDTH / 2, -HEIGHT / 2, HEIGHT / 2)
    # The scales widen only when they must, so that most designs share them.
    span = np.floor(min(0, velocity.min())), np.ceil(max(3, velocity.max()))
    reach = np.ceil(max(1, abs(velocity - target).max()))
    shown = [
        ("Velocity", velocity, "viridis", span),
        ("Target", target, "viridis", span),
        ("Difference", velocity - target, "RdBu_r", (-reach, reach)),
    ]
    for axes, (title, values, colours, limits) in zip(panels, shown, strict=False):
        axes.imshow(values, colours, clim=limits, origin="lower", extent=extent, aspect="auto")
        axes.set(title=title, xlabel="y, m", xlim=(WIDTH / 2, -WIDTH / 2))
    for beside in (panels[:2], panels[2:3]):
        bar = figure.colorbar(beside[0].images[0], ax=beside, pad=0.04, aspect=30, fraction=0.15)
        bar.ax.set_title("m/s", color=GREY)
        bar.ax.spines[:].set_visible(False)
    heights = HEIGHT * ((np.arange(len(velocity)) + 0.5) / len(velocity) - 0.5)
    profile = panels[3]
    profile.fill_betweenx(
        heights, velocity.min(1), velocity.max(1), alpha=0.15, lw=0, label="range"
    )
    profile.plot(velocity.mean(1), heights, color=BLUE, label="mean")
    profile.plot(target[:, 0], heights, color=ORANGE, linestyle="--", label="target")
    profile.set(title="By height", xlabel="m/s", xlim=span)
    profile.legend(handlelength=1.2)
    panels[0].set_ylabel("z, m")


@picture(size=(8, 4.7), needs="fields")
def flow(figure: Figure, subject: Subject) -> None:
    """The speed, streamlines and slots in a section along the middle."""
    axes, plant = figure.subplots(), plant_of(subject.values)
    cells: Index = plant.block.cells
    along, roof = plant.block.lattice[:, 0, -1, ::2].T
    middle = cells[:, (cells.shape[1] - 1) // 2 : cells.shape[1] // 2 + 1]
    section = subject.case.field("U")[middle].mean(axis=1)
    # The mesh is regular in x and in the share of the local height; streamplot wants x and z.
    centres = (along[1:] + along[:-1]) / 2, (np.arange(cells.shape[2]) + 0.5) / cells.shape[2]
    x, z = np.linspace(along[0], along[-1], 290), np.linspace(-HEIGHT / 2, HEIGHT / 2, 180)
    share = 0.5 + z[:, None] / (2 * np.interp(x, along, roof))
    places = x.clip(*centres[0][[0, -1]]), share.clip(*centres[1][[0, -1]])
    u, v, w = np.moveaxis(RegularGridInterpolator(centres, section)(places), -1, 0)

    outline = np.column_stack([[*along, *along[::-1]], [*roof, *-roof[::-1]]])
    casing = axes.add_patch(Polygon(outline, fill=False, color=INK, linewidth=1.3, zorder=4))
    extent = (x[0], x[-1], z[0], z[-1])
    speed = np.sqrt(u**2 + v**2 + w**2)
    image = axes.imshow(speed, norm=PowerNorm(0.6, 0, 10), origin="lower", extent=extent)
    image.set_clip_path(casing)
    u = np.ma.masked_where(abs(share - 0.5) > 0.5, u)
    axes.streamplot(x, z, u, w, density=(0.7, 1), color="#ffffffb0", linewidth=0.5, arrowsize=0.6)
    for name, corners in _slots(plant).items():
        if corners[:, 1].min() < 0 < corners[:, 1].max() and (option := subject.values[name]):
            for colour, width in (("white", 5.4), (_COLOURS[option], 3.6)):
                axes.plot(*corners[:, ::2].T, c=colour, lw=width, solid_capstyle="butt", zorder=5)
    for station, label in (("plane", "measuring plane"), ("screen", "outlet screen")):
        axes.axvline(STATIONS[station], color="white", linewidth=0.9, linestyle="--")
        axes.text(STATIONS[station], HEIGHT / 2 + 0.2, label, ha="center", color=GREY, size=8.5)
    axes.set(xlabel="x, m", ylabel="z, m", xlim=(x[0] - 0.2, x[-1] + 0.2), ylim=(-4.6, 4.6))
    bar = figure.colorbar(image, label="speed, m/s", extend="max", aspect=30, pad=0.02)
    bar.ax.spines[:].set_visible(False)


@picture(size=(8, 4.7))
def slots(figure: Figure, subject: Subject) -> None:
    """The 49 slots as they stand in the hood, and as the oncoming gas sees them."""
    hood, vanes, plates, key = figure.subplots(1, 4, width_ratios=[3.1, 1.25, 1.6, 1.3])
    plant = plant_of(subject.values)
    places = _slots(plant)
    _hood(hood, plant)
    for number, (name, corners) in enumerate(places.items()):
        option = subject.values[name]
        look = {"facecolor": _COLOURS[option], "edgecolor": GREY, "linewidth": 0.5}
        is_vane = number < VANES
        hood.add_patch(Polygon(_oblique(corners), zorder=2 + is_vane, **look))
        (left, bottom), (right, top) = corners[:, 1:].min(0), corners[:, 1:].max(0)
        if is_vane:  # edge on, so it is given some thickness, at the height of its trailing edge
            bottom, top = corners[-1, 2] + np.array([-0.21, 0.21])
        axes = vanes if is_vane else plates
        axes.add_patch(
            Polygon([(left, bottom), (right, bottom), (right, top), (left, top)], **look)
        )
        ink = "white" if option in _DARK else INK
        middle = (left + right) / 2, (bottom + top) / 2
        axes.text(*middle, str(option), ha="center", va="center_baseline", color=ink, size=8)
        if name.endswith("Z00"):
            axes.text(middle[0], bottom - 0.3, name[:2], ha="center", color=GREY, size=8)
        elif is_vane and name.endswith("1"):
            axes.text(0, top + 0.08, name[:4], ha="center", color=GREY, size=8)
    for axes, title in ((hood, "In the hood"), (vanes, "Vanes"), (plates, "Plate wall"), (key, "")):
        axes.set_title(title, loc="center")
        axes.autoscale()
        axes.set_axis_off()
    for axes in (vanes, plates):
        axes.set(ylim=(-3.9, 3.6))
        axes.invert_xaxis()  # looking along x with z up, y runs to the left
    options = subject.options(next(iter(places)))
    labelled = enumerate(zip(options, _COLOURS, strict=True))
    handles = [Patch(fc=c, ec=GREY, lw=0.5, label=f"{n}  {name}") for n, (name, c) in labelled]
    key.legend(handles=handles, loc="center", handlelength=1.2, handleheight=1.2)


def _slots(plant: Plant) -> dict[str, Reals]:
    """Each slot's four corners, as (4, 3). A vane's trailing edge comes last."""
    lattice, found = plant.block.lattice, {}
    index = np.argsort(plant.block.cells, axis=None)
    hood, vane_ends, plates = (
        abs(lattice[:, 0, 0, 0] - STATIONS[name]).argmin()
        for name in ("hood", "vane_ends", "plates")
    )
    for number, (name, slot) in enumerate(plant.slots.items()):
        _, j, k = np.unravel_index(index[slot.louvre], plant.block.cells.shape)
        across, low, high = [j.min(), j.max() + 1, j.max() + 1, j.min()], k.min(), k.max() + 1
        if number < VANES:
            found[name] = lattice[[hood, hood, vane_ends, vane_ends], across, (low + high) // 2]
        else:
            found[name] = lattice[plates, across, [low, low, high, high]]
    return found


def _hood(axes: Axes, plant: Plant) -> None:
    """The inlet duct and the hood as a wire frame, with their far walls shaded."""
    lattice = plant.block.lattice
    lattice = lattice[lattice[:, 0, 0, 0] < STATIONS["casing"] + 1e-6]
    edges = _oblique(lattice[:, [0, -1, -1, 0], [0, 0, -1, -1]])  # (x, 4, 2)
    for one, other in ((0, 1), (1, 2)):
        side = np.concatenate([edges[:, one], edges[::-1, other]])
        axes.add_patch(Polygon(side, color=FAINT, alpha=0.55, linewidth=0))
    axes.plot(edges[..., 0], edges[..., 1], color=GREY, linewidth=0.7, zorder=1.5)
    for end in edges[[0, -1]]:
        axes.add_patch(Polygon(end, fill=False, color=GREY, linewidth=0.7))
    inlet = _oblique(np.array([STATIONS["inlet"], 0, 0]))
    axes.arrow(inlet[0] - 0.9, inlet[1] - 0.2, 0.7, 0.16, width=0.06, color=BLUE, zorder=5)
    axes.set_aspect("equal")


def _oblique(points: Reals) -> Reals:
    """Seen from upstream, from the side of low y, and a little from above."""
    return np.asarray(points @ np.array([[0.85, 0.2], [-0.62, 0.38], [0, 1]]))
