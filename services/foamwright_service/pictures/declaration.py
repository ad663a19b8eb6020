"""Marks a function as a picture."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from foamwright_service.pictures.subject import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[["Figure", Subject], None]
Needs = Literal["design", "outputs", "history", "fields"]


@dataclass(frozen=True)
class Picture:
    draw: Draw
    size: tuple[float, float]
    needs: Needs

    @property
    def caption(self) -> str:
        return " ".join((inspect.getdoc(self.draw) or "").partition("\n\n")[0].split())

    def lacks(self, subject: Subject) -> str | None:
        """Why it cannot be drawn of this evaluation, if it cannot."""
        record = subject.evaluation
        fate = f"It is {record['reason'] or record['state']}."
        if self.needs == "design":
            return None
        if self.needs == "outputs":
            return None if record["feasible"] else fate
        if not record["iterations"]:
            return f"No solver has left a result. {fate}"
        if self.needs == "fields" and record["reason"] not in ("converged", "not_converged"):
            return f"The solver wrote no fields. {fate}"
        if not subject.archive:
            return "Its files were dropped to save space; `fresh` solves it again."
        if self.needs == "history" and "residuals.csv" not in record["artefacts"]:
            return f"Its last run ended before the solver started. {fate}"
        return None


def picture(
    *, size: tuple[float, float] = (8, 4.5), needs: Needs = "design"
) -> Callable[[Draw], Picture]:
    """The function's name names the picture, and its docstring is the caption.

    `size` is in inches. The picture is offered for an evaluation that has what it `needs`:

    design    any, even while it is queued
    outputs   a feasible one
    history   one whose solver has iterated, and whose files are kept
    fields    as for history, and the solver came to an orderly end
    """
    if needs not in get_args(Needs):
        raise ValueError(f"needs is {needs!r}. Choose from: {', '.join(get_args(Needs))}.")
    return lambda draw: Picture(draw, size, needs)
