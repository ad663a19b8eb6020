"""What a report is made of. All text is plain: it is escaped when it is written."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from foamwright_optimisers.report.figures import rendered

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
    """Shown in the page, and written as `<problem>-<name>.pdf` and `.svg`."""

    name: str
    caption: str
    #: From `figures.new_figure`.
    figure: Figure

    @functools.cached_property
    def svg(self) -> bytes:
        return rendered(self.figure, "svg")


@dataclass(frozen=True)
class Picture:
    caption: str
    png: bytes


@dataclass(frozen=True)
class Row:
    """Figures that stand side by side where the page is wide enough."""

    figures: Sequence[Plot | Picture]


#: A string is a paragraph.
Block = str | Table | Plot | Picture | Row


@dataclass(frozen=True)
class Section:
    """A part of one problem's report."""

    title: str
    blocks: Sequence[Block]

    def flattened(self) -> Iterator[Block]:
        for block in self.blocks:
            yield from block.figures if isinstance(block, Row) else [block]


def counted(count: float, noun: str) -> str:
    """`noun` is the singular, and takes an s."""
    return f"{count:,.10g} {noun}{'' if count == 1 else 's'}"


def joined(words: Sequence[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)
