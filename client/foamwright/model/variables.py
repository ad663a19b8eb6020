"""A problem's variables, and the one way in which a design is checked, rounded and named."""

import functools
import math
import numbers
import reprlib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from foamwright.errors import DesignError
from foamwright.model import records

Floats = NDArray[np.float64]
Kind = Literal["continuous", "integer", "categorical"]


def listed(names: Sequence[str]) -> str:
    """Names for a message, without the middle of a long list."""
    if len(names) <= 12:
        return ", ".join(names)
    return f"{', '.join(names[:3])} … {names[-1]}"


def nearest_whole(values: Any) -> Any:
    """How a discrete value is rounded: halves go up."""
    return np.floor(values + 0.5)


def option_key(name: str) -> str:
    """What two spellings of an option share: not their case, nor how their accents are encoded."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def _spelt_number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class Variable:
    """A categorical variable takes one of its `options`, or that option's number, from 0."""

    name: str
    kind: Kind
    lower: float
    upper: float
    options: tuple[str, ...] = ()
    unit: str = ""
    description: str = ""

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        given = records.arguments(cls, record)
        given["options"] = tuple(given.get("options", ()))
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        return records.record_of(self) | {"options": list(self.options)}

    @functools.cached_property
    def spelt_numbers(self) -> tuple[float | None, ...]:
        """For each option, the number that its name spells, if it spells one."""
        return tuple(_spelt_number(option) for option in self.options)

    @functools.cached_property
    def _option_numbers(self) -> dict[str, int]:
        return {option_key(option): number for number, option in enumerate(self.options)}

    def option_number(self, text: str) -> int | None:
        return self._option_numbers.get(option_key(text))

    def number(self, value: Any) -> float:
        """The number that a value stands for, or NaN if it is neither a number nor an option."""
        if isinstance(value, str):
            option = self.option_number(value)
            return math.nan if option is None else option
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            return math.nan
        try:
            return float(value)
        except OverflowError:
            return math.nan

    def refusal(self, value: Any, index: int) -> DesignError:
        remedy = f"a number from {self.lower:.12g} to {self.upper:.12g}"
        if self.options:
            remedy += f", or one of {', '.join(self.options)}"
        is_empty = value is None or (isinstance(value, str) and not value)
        shown = "empty" if is_empty else reprlib.repr(value)
        return DesignError(f"{self.name} is {shown}. Give {remedy}.", index, self.name, shown)


class Variables(tuple[Variable, ...]):
    """The variables in the order of a design's values.

    variables = Variables([Variable("blades", "integer", 3, 9)])
    designs = variables.canonical([[4.5]])  # [[5.0]]
    variables.named(designs[0])  # {"blades": 5}
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """For the gateway's replies."""
        return handler.generate_schema(tuple[Variable, ...])

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self)

    @functools.cached_property
    def lower(self) -> Floats:
        return np.array([each.lower for each in self], float)

    @functools.cached_property
    def upper(self) -> Floats:
        return np.array([each.upper for each in self], float)

    @functools.cached_property
    def discrete(self) -> NDArray[np.bool_]:
        return np.array([each.kind != "continuous" for each in self], bool)

    def rounded(self, designs: Floats) -> Floats:
        """With discrete values rounded, halves up, so that equal designs have equal bits."""
        # Adding zero turns −0.0 into 0.0.
        return np.where(self.discrete, nearest_whole(designs), designs) + 0.0

    def canonical(self, designs: Sequence[Sequence[Any]] | Floats) -> Floats:
        """The designs as the solver sees them, (n, d): options as numbers, and rounded.

        Raises DesignError at the first that is not a design.
        """
        rows = designs.tolist() if isinstance(designs, np.ndarray) else designs
        table = np.empty((len(rows), len(self)))
        for index, row in enumerate(rows):
            self.require_length(row, index)
            table[index] = [
                value if type(value) is float else variable.number(value)
                for value, variable in zip(row, self, strict=True)
            ]
        is_inside = (table >= self.lower) & (table <= self.upper)
        if not is_inside.all():
            index, column = np.argwhere(~is_inside)[0].tolist()
            raise self[column].refusal(rows[index][column], index)
        return self.rounded(table)

    def require_length(self, design: Sequence[Any], index: int) -> None:
        if len(design) != len(self):
            count = "1 value" if len(design) == 1 else f"{len(design)} values"
            detail = f"The design has {count}. Give {len(self)}: {listed(self.names)}."
            raise DesignError(detail, index)

    def numbered(self, design: Sequence[float] | Floats) -> dict[str, Any]:
        """A canonical design by variable, with each option as its number."""
        return {
            variable.name: float(value) if variable.kind == "continuous" else int(value)
            for variable, value in zip(self, design, strict=True)
        }

    def named(self, design: Sequence[float] | Floats) -> dict[str, Any]:
        """A canonical design by variable, with each option as its name."""
        values = self.numbered(design)
        for variable in self:
            if variable.options:
                values[variable.name] = variable.options[values[variable.name]]
        return values
