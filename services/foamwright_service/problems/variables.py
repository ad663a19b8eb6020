"""Checks designs against a problem's variables, and brings them to one form."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foamwright_service.errors import DesignError
from foamwright_service.problems.spec import Variable

Floats = NDArray[np.float64]


class Variables:
    def __init__(self, declared: Mapping[str, Variable]) -> None:
        self.declared = declared
        self.lower = np.array([variable.lower for variable in declared.values()])
        self.upper = np.array([variable.upper for variable in declared.values()])
        self._discrete = np.array([v.kind != "continuous" for v in declared.values()])
        self._options = [
            {option.casefold(): number for number, option in enumerate(variable.options)}
            for variable in declared.values()
        ]

    def canonical(self, designs: Sequence[Sequence[Any]] | Floats) -> Floats:
        """An (n, d) array in which designs that mean the same have the same bits.

        Option names become numbers, and discrete values are rounded, halves upwards.
        """
        rows = designs.tolist() if isinstance(designs, np.ndarray) else designs
        table = np.empty((len(rows), len(self.declared)))
        for index, row in enumerate(rows):
            if len(row) != len(self.declared):
                names = list(self.declared)
                shown = ", ".join(names) if len(names) <= 12 else f"{names[0]} … {names[-1]}"
                raise DesignError(
                    f"The design has {len(row)} values. Give {len(names)}: {shown}.", index
                )
            table[index] = [
                value if type(value) is float else self._number(value, column)
                for column, value in enumerate(row)
            ]
        for index, column in np.argwhere(~((table >= self.lower) & (table <= self.upper)))[:1]:
            raise self._refusal(rows[index][column], int(index), int(column))
        # Adding zero turns −0.0 into 0.0.
        return np.where(self._discrete, np.floor(table + 0.5), table) + 0.0

    def named(self, design: Floats) -> dict[str, Any]:
        return {
            name: int(value) if discrete else float(value)
            for name, value, discrete in zip(self.declared, design, self._discrete, strict=True)
        }

    def _number(self, value: Any, column: int) -> float:
        """NaN for whatever is not a value, which the test of the bounds then refuses."""
        if isinstance(value, str):
            return self._options[column].get(value.strip().casefold(), math.nan)
        is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
        return float(value) if is_number and -1e308 < value < 1e308 else math.nan

    def _refusal(self, value: Any, index: int, column: int) -> DesignError:
        name, variable = list(self.declared.items())[column]
        remedy = f"a number from {variable.lower:.12g} to {variable.upper:.12g}"
        if variable.options:
            remedy += f", or one of {', '.join(variable.options)}"
        shown = reprlib.repr(value)
        return DesignError(f"{name} is {shown}. Give {remedy}.", index, name, shown)
