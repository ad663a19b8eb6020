"""Many evaluations."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from foamwright.errors import EvaluationFailed
from foamwright.evaluation import Evaluation
from foamwright.files import export

if TYPE_CHECKING:
    import pandas


class Results(list[Evaluation]):
    """A list of evaluations, with columns and exports.

    results.objectives[results.feasible]
    results.save("results.csv")
    """

    @property
    def feasible(self) -> NDArray[np.bool_]:
        return np.array([bool(each.feasible) for each in self], dtype=bool)

    @property
    def objectives(self) -> NDArray[np.float64]:
        """NaN where there is none."""
        return np.array([each.objective for each in self], dtype=float)

    def check(self) -> Self:
        """Raises EvaluationFailed if any evaluation failed or was cancelled."""
        if lost := [each for each in self if each.state in ("failed", "cancelled")]:
            first = lost[0]
            count = f"{len(lost)} of {len(self)} evaluations have no verdict. " * (len(self) > 1)
            fate = f"failed: {first.error}" if first.state == "failed" else "was cancelled."
            raise EvaluationFailed(f"{count}Evaluation {first.id} {fate}", self)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes .csv, .tsv, .jsonl, .json or .parquet, with every digit."""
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
