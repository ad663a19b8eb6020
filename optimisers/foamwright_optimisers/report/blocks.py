"""What a report is made of. All text is plain: it is escaped when it is written."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Shown in the page, and written as `<problem>-<name>.csv` and `.tex`."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Plot:
    """Build the figure with `matplotlib.figure.Figure()`, not with pyplot."""

    caption: str
    figure: Figure


@dataclass(frozen=True)
class Section:
    """A part of one problem's report. A string is a paragraph."""

    title: str
    blocks: Sequence[str | Table | Plot]
