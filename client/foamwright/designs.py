"""Designs in the forms that callers have them: lists, arrays, dicts and tables."""

import numbers
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foamwright.errors import DesignError, RequestError
from foamwright.model import Variable, Variables
from foamwright.model.variables import listed, nearest_whole

Design = Sequence[float | str] | Mapping[str, Any] | NDArray[Any]
Designs = Iterable[Design] | NDArray[Any]
Row = list[float | str]

# In a table, this tells a variable apart from another column of the same name.
VARIABLE_PREFIX = "design."


def to_rows(designs: Designs, variables: Variables) -> list[Row]:
    """The designs as lists for JSON. Raises DesignError at the first that is not a design.

    Checking here, and not only on the server, lets a call of many requests queue all or nothing.
    """
    given: Any = designs
    if hasattr(given, "columns") and hasattr(given, "to_dict"):  # a pandas DataFrame
        given = _frame_rows(given, variables)
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise RequestError(
            f"The designs are {reprlib.repr(given)}. Give a list of designs, an (n, d) array or "
            "a DataFrame."
        )
    if isinstance(given, np.ndarray) and _is_plainly_right(given, variables):
        rows: list[Row] = given.tolist()
    else:
        given = given.tolist() if isinstance(given, np.ndarray) and not _fields(given) else given
        rows = [_row(design, index, variables) for index, design in enumerate(given)]
    # With options such as "1", "2" and "4", an option's number would read back from a table as
    # another option's name. So those go by name.
    for column, variable in enumerate(variables):
        if any(re.fullmatch(r"[\d.]+", option) for option in variable.options):
            for row in rows:
                value = row[column]
                if not isinstance(value, str):
                    row[column] = variable.options[int(nearest_whole(value))]
    return rows


def _frame_rows(frame: Any, variables: Variables) -> Any:
    names = set(variables.names)
    columns = Counter(frame.columns)
    twice = [name for name, count in columns.items() if count > 1 and name in names]
    if twice:
        raise RequestError(f"The table has more than one column for {listed(twice)}. Keep one.")
    if any(isinstance(column, tuple) and names.intersection(column) for column in columns):
        raise RequestError("The table's columns have several levels. Keep only that of the names.")
    has_names = any(isinstance(column, str) for column in frame.columns)
    return frame.to_dict("records") if has_names else frame.to_numpy(object).tolist()


def _is_plainly_right(table: NDArray[Any], variables: Variables) -> bool:
    if table.dtype.kind not in "fiu" or table.itemsize > 8 or table.shape[1:] != (len(variables),):
        return False
    return bool(np.all((table >= variables.lower) & (table <= variables.upper)))


def _fields(record: Any) -> tuple[str, ...]:
    """The names in a named tuple, or in a NumPy structured array or one of its rows."""
    if isinstance(record, np.ndarray | np.void):
        return record.dtype.names or ()
    return getattr(record, "_fields", ())


def _row(design: Any, index: int, variables: Variables) -> Row:
    if getattr(design, "ndim", 1) > 1:
        raise DesignError(
            f"It is a table of the shape {design.shape}. Give one design, as {len(variables)} "
            "values in a flat list, or pass a table of designs to evaluate_many.",
            index,
        )
    fields = _fields(design)
    if isinstance(design, np.ndarray | np.void):
        design = design.tolist()
    if fields and any(each.name in fields for each in variables):
        design = dict(zip(fields, design, strict=True))
    # A dict, or a pandas Series with names.
    if hasattr(design, "keys") and any(isinstance(key, str) for key in design.keys()):  # noqa: SIM118
        missing = [each.name for each in variables if each.name not in design]
        if missing:
            raise DesignError(f"It has no value for {listed(missing)}.", index, missing[0])
        design = [design.get(VARIABLE_PREFIX + v.name, design[v.name]) for v in variables]
        for value, variable in zip(design, variables, strict=True):
            _refuse_if_ambiguous(value, variable, index)
    if isinstance(design, str | bytes | set | Mapping) or not isinstance(design, Iterable):
        raise DesignError(
            f"It is {reprlib.repr(design)}, not a list of {len(variables)} values. Where several "
            "designs are expected, put a single one in a list of its own.",
            index,
        )
    values = list(design)
    variables.require_length(values, index)
    return [
        value if type(value) is float and v.lower <= value <= v.upper else _value(value, v, index)
        for value, v in zip(values, variables, strict=True)
    ]


def _refuse_if_ambiguous(value: Any, variable: Variable, index: int) -> None:
    """pandas reads an option named "2" from a file as 2, which is another option's number."""
    spelt: tuple[Any, ...] = variable.spelt_numbers
    is_spelt = spelt and isinstance(value, numbers.Real) and value in spelt
    if is_spelt and spelt.index(value) != value:
        number = spelt.index(value)
        raise DesignError(
            f"{variable.name} is {value}, which could be an option's name or its number. Give "
            f"the name as text, {variable.options[number]!r}, or give numbers in an array.",
            index,
            variable.name,
        )


def _value(value: Any, variable: Variable, index: int) -> float | str:
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        value = value.item()
    number = variable.number(value)
    if not variable.lower <= number <= variable.upper:
        # In single precision, a bound can round to just outside itself.
        for bound in (variable.lower, variable.upper):
            if abs(bound) < 1e38 and number == float(np.float32(bound)):
                return bound
        raise variable.refusal(value, index)
    return value if isinstance(value, str | int) else number
