"""How a problem declares a picture, and what the picture is drawn from."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from foamwright_service.casekit.case import Case
from foamwright_service.casekit.foamfile import Reals

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Subject(Protocol):
    """One evaluation. What it lacks raises Missing."""

    @property
    def evaluation(self) -> dict[str, Any]:
        """As the HTTP API gives it."""

    @property
    def design(self) -> Reals:
        """As the solver saw it: options as numbers, and integers rounded."""

    @property
    def point(self) -> int | None:
        """The last operating point that ran, counted from 1, if the problem has any."""

    @property
    def values(self) -> dict[str, Any]:
        """Variables, settings and derived values by name, as the hooks get them at `point`."""

    @property
    def outputs(self) -> dict[str, Reals]: ...

    @property
    def history(self) -> dict[str, Reals]:
        """The columns of residuals.csv, with NaN where an iteration has no value."""

    @property
    def case(self) -> Case:
        """A temporary copy of the case, as the solver left it at `point`."""

    def artefact(self, name: str) -> bytes: ...

    def options(self, variable: str) -> list[str]:
        """The names of a categorical variable's options, by number."""


Needs = Literal["design", "outputs", "history", "fields"]


@dataclass(frozen=True)
class Picture:
    draw: Callable[["Figure", Any], None]
    size: tuple[float, float]
    needs: Needs

    @property
    def caption(self) -> str:
        return " ".join((inspect.getdoc(self.draw) or "").partition("\n\n")[0].split())


def picture(
    *, size: tuple[float, float] = (8, 4.5), needs: Needs = "design"
) -> Callable[[Callable[["Figure", Any], None]], Picture]:
    """Marks a function of a figure and a Subject. Its name names the picture, and its docstring is
    the caption.

    `size` is in inches. The picture is offered for an evaluation that has what it `needs`:

    design    any, even while it is queued
    outputs   one whose flow was solved soundly
    history   one whose solver has iterated, and whose files are kept
    fields    as for history, and the solver came to an orderly end
    """
    if needs not in get_args(Needs):
        raise ValueError(f"needs is {needs!r}. Choose from: {', '.join(get_args(Needs))}.")
    return lambda draw: Picture(draw, size, needs)
