"""What a screen is given, in the forms that callers have it."""

from numbers import Integral
from typing import Any

import numpy as np

from foamwright.designs import to_rows
from foamwright.errors import RequestError
from foamwright.model import Reason, Result
from foamwright_optimisers.contract import Answer
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Floats, Space


def design_table(space: Space, designs: Any) -> Floats:
    """The (n, d) designs. Whatever has names is read by them, as a problem reads it."""
    if _has_names(designs):
        try:
            return space.variables.canonical(to_rows(designs, space.variables))
        except RequestError as error:
            raise SettingError(f"A screen takes numbers in order, or by name. {error}") from error
    remedy = f"Give each design as {space.dimension} finite numbers, in a list of designs."
    try:
        table = np.array(designs, float)
    except (TypeError, ValueError) as error:
        raise SettingError(f"The designs are not a table of numbers. {remedy}") from error
    if table.shape == (0,):
        return np.empty((0, space.dimension))
    if table.shape[1:] != (space.dimension,):
        raise SettingError(f"The designs have the shape {table.shape}. {remedy}")
    if not np.isfinite(table).all():
        raise SettingError(f"A design holds {table[~np.isfinite(table)][0]}. {remedy}")
    return space.snap(table)


def _has_names(designs: Any) -> bool:
    """Of variables or of options: a DataFrame, a structured array, or rows such as dicts."""
    if hasattr(designs, "columns"):
        return not all(isinstance(column, Integral) for column in designs.columns)
    if isinstance(designs, np.ndarray):
        return designs.dtype.kind not in "fiub"
    return isinstance(designs, list | tuple) and any(map(_is_named_row, designs))


def _is_named_row(design: Any) -> bool:
    if isinstance(design, np.ndarray | np.void):
        return design.dtype.kind not in "fiub"
    if hasattr(design, "keys"):
        return any(isinstance(key, str) for key in design.keys())  # noqa: SIM118
    is_sequence = isinstance(design, list | tuple)
    return hasattr(design, "_fields") or (is_sequence and any(isinstance(v, str) for v in design))


def was_solved(space: Space, verdict: Any) -> bool | None:
    """The label that a verdict gives, or None for a fault."""
    if isinstance(verdict, Answer):
        return verdict.solved
    if isinstance(verdict, Result):
        verdict = verdict.reason
    if _is_missing(verdict):
        return None
    if isinstance(verdict, str) and verdict in list(Reason):
        return Reason(verdict).is_solved
    if verdict not in (True, False):
        raise SettingError(
            f"A verdict is {verdict!r}. Give the result, its reason, True or False, or None for a "
            "fault."
        )
    if not verdict and space.limits:
        raise SettingError(
            "This problem has limits, so False could mean a broken limit or a failed solve. Give "
            "the result, or its reason."
        )
    return bool(verdict)


def _is_missing(value: Any) -> bool:
    """None, or what pandas puts in its place."""
    is_nan = isinstance(value, float) and np.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"


def checked_count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise SettingError(f"{name} is {value!r}. Give a whole number, 1 or more.")
    return int(value)
