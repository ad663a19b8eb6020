"""Many evaluations."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from foamwright.errors import EvaluationFailed
from foamwright.evaluation import Evaluation
from foamwright.files import export
from foamwright.model import State

if TYPE_CHECKING:
    import pandas


class Results(list[Evaluation]):
    """A list of evaluations, with columns and exports.

    results.objectives[results.feasible]
    results.save("results.csv")
    """

    @property
    def feasible(self) -> NDArray[np.bool_]:
        """Raises unless each has a verdict: a fault says nothing about its design. See `done`."""
        if len(self.done) < len(self):
            first = next(each for each in self if each.state != State.DONE)
            raise EvaluationFailed(
                f"Evaluation {first.id} is {first.state}, so its design is neither feasible nor "
                "infeasible. `results.done` has only those with a verdict.",
                self,
            )
        return np.array([each.feasible for each in self], dtype=bool)

    @property
    def done(self) -> "Results":
        """Those that have a verdict."""
        return Results(each for each in self if each.state == State.DONE)

    @property
    def objectives(self) -> NDArray[np.float64]:
        """The scores, (n,), or (n, m) with several objectives. NaN unless a design is feasible."""
        width = max((len(each.objectives) for each in self), default=1)
        if width <= 1:
            return np.array([each.objective for each in self], dtype=float)
        rows = [each.objectives if each.feasible else [np.nan] * width for each in self]
        return np.array(rows, dtype=float)

    def check(self) -> Self:
        """Raises EvaluationFailed if any evaluation failed or was cancelled."""
        lost = [each for each in self if each.state in (State.FAILED, State.CANCELLED)]
        if not lost:
            return self
        first = lost[0]
        fate = f"failed: {first.error}" if first.state == State.FAILED else "was cancelled."
        message = f"Evaluation {first.id} {fate}"
        if len(self) > 1:
            message = f"{len(lost)} of {len(self)} evaluations have no verdict. {message}"
        raise EvaluationFailed(message, self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes .csv, .tsv, .jsonl, .json, .parquet or .xlsx, with every digit."""
        export.save(self, path)

    def to_dataframe(self) -> "pandas.DataFrame":
        """A row for each evaluation, with a column for each variable and output."""
        return export.dataframe(self)


def in_order(queued: Iterable[Evaluation], finished: Iterator[Evaluation]) -> Iterator[Evaluation]:
    """Those that `finished` gives, in the order of `queued`, each as soon as its turn has come."""
    early: dict[str, Evaluation] = {}
    for wanted in queued:
        while wanted.id not in early:
            each = next(finished)
            early[each.id] = each
        yield early.pop(wanted.id)
