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
    #: The significant digits of a float in the page and in LaTeX. CSV has them all.
    digits: int = 4
    #: How many columns name a row. LaTeX repeats them in each part of a table that it splits.
    keys: int = 1


@dataclass(frozen=True)
class Plot:
    """Build the figure with `matplotlib.figure.Figure()`, not with pyplot."""

    caption: str
    figure: Figure


@dataclass(frozen=True)
class Picture:
    caption: str
    png: bytes


#: A string is a paragraph.
Block = str | Table | Plot | Picture


@dataclass(frozen=True)
class Section:
    """A part of one problem's report."""

    title: str
    blocks: Sequence[Block]


def literal(text: str) -> str:
    """A user's text for a figure, where Matplotlib would read dollar signs as mathematics."""
    return text.replace("$", r"\$")
