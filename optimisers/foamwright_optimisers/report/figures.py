"""The look of every figure: one column of a paper wide, and legible in grey."""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foamwright_optimisers.space import Floats

#: In inches. One column of a two-column journal is about 86 mm.
COLUMN = 3.4
PAGE = 7.0

#: Okabe and Ito's colours, which the colour-blind can tell apart, without the yellow.
BLUE = "#0072B2"
RED = "#D55E00"
_COLOURS = (BLUE, RED, "#009E73", "#CC79A7", "#E69F00", "#555555", "#56B4E9")
_MARKERS = "os^DvP<X>*"
_DASHES = ("-", "--", "-.", ":")

_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.7,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Publishers refuse Matplotlib's default, Type 3.
    "svg.fonttype": "none",  # Text stays text, so a browser draws what our font lacks.
    "svg.hashsalt": "foamwright",
}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Build and save figures inside it, whatever the user's matplotlibrc says. It decorates too."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def new_figure(height: float, width: float = COLUMN) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


@styled()
def rendered(figure: Figure, kind: Literal["svg", "pdf"]) -> bytes:
    """The same bytes each time."""
    file = io.BytesIO()
    figure.savefig(file, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None})
    figure.set_layout_engine("none")  # Laying out takes half of the time, and is done now.
    return file.getvalue()


def line_style(index: int) -> dict[str, Any]:
    """Each of the first twenty differs from the others without its colour."""
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "markerfacecolor": "white" if index // len(_MARKERS) % 2 else "auto",
    }


def literal(text: str, width: int = 40) -> str:
    """A user's text for a figure: wrapped, and with no dollar sign read as mathematics."""
    lines = textwrap.wrap(text, width, max_lines=3, placeholder="…", break_on_hyphens=False)
    return "\n".join(lines).replace("$", r"\$")


def spans_decades(values: Floats) -> bool:
    """Whether the values are better shown on a logarithmic axis."""
    finite = values[np.isfinite(values)]
    return bool(len(finite) and 0 < 20 * finite.min() < finite.max())


def fit_y_axis(axes: Axes, values: Floats) -> None:
    """Show just these values, with a margin, on the scale that suits them."""
    finite = values[np.isfinite(values)]
    if spans_decades(finite):
        axes.set_yscale("log")
    if not len(finite) or np.ptp(finite) <= 1e-9 * np.abs(finite).max():
        return
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(np.array([finite.min(), finite.max()]))
    margin = 0.05 * (high - low)
    axes.set_ylim(*scale.inverted().transform(np.array([low - margin, high + margin])))
