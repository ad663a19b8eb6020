"""The values that must settle, iteration by iteration."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from foamwright.model import Floats
from foamwright_service.foam.log import Iteration

# Of a larger array, such as a sampled surface, about this many evenly spread entries are followed.
_MOST_ENTRIES = 1024


class History:
    def __init__(self, names: Iterable[str], keeps_whole_arrays: bool = False) -> None:
        self.numbers: list[int] = []  # the iterations that have a row, counted from 1
        self.values: dict[str, list[Any]] = {name: [] for name in names}
        self._residuals: dict[str, list[float]] = {}
        self._shapes: list[tuple[int, ...]] = []
        self._keeps_whole_arrays = keeps_whole_arrays

    def add(self, number: int, row: Mapping[str, Any], residuals: Mapping[str, float]) -> None:
        """Starts again if an array changes its size, as an iso-surface does until it settles."""
        kept = {name: self._thinned(value) for name, value in row.items()}
        shapes = [getattr(value, "shape", ()) for value in kept.values()]
        if self.numbers and shapes != self._shapes:
            self.numbers = []
            self.values = {name: [] for name in self.values}
            self._residuals = {}
        self._shapes = shapes
        for name in residuals.keys() - self._residuals.keys():
            self._residuals[name] = [0.0] * len(self.numbers)
        # An equation keeps its residual through the iterations that skip it, as radiation's do.
        for name, earlier in self._residuals.items():
            earlier.append(residuals[name] if name in residuals else earlier[-1])
        for name, value in kept.items():
            self.values[name].append(value)
        self.numbers.append(number)

    def arrays(self) -> dict[str, Floats]:
        return {name: np.array(values, float) for name, values in self.values.items()}

    def residuals(self) -> dict[str, Floats]:
        return {name: np.array(self._residuals[name]) for name in sorted(self._residuals)}

    def as_csv(self, iterations: Sequence[Iteration]) -> str:
        """Each iteration's initial residuals, and its values that are single numbers."""
        rows: list[dict[str, Any]] = [
            {"iteration": number, "time": each.time}
            | {f"residual_{name}": value for name, value in each.residuals.items()}
            for number, each in enumerate(iterations, 1)
        ]
        for name, values in self.values.items():
            is_plain = name.isidentifier() and name not in ("iteration", "time")
            column = name if is_plain else f"({name})"
            for number, value in zip(self.numbers, values, strict=True):
                if np.ndim(value) == 0:
                    rows[number - 1][column] = value
        text = io.StringIO()
        columns = dict.fromkeys(["iteration", "time", *(name for row in rows for name in row)])
        writer = csv.DictWriter(text, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def _thinned(self, value: Any) -> Any:
        if self._keeps_whole_arrays or isinstance(value, float):
            return value
        array = np.asarray(value)
        if array.size <= _MOST_ENTRIES:
            return array if array.ndim else value
        return array[:: math.ceil(array.size / _MOST_ENTRIES)].copy()
