"""Designs in JSON and JSON Lines, and in named records of any source."""

import collections
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from foamwright.designs import VARIABLE_PREFIX
from foamwright.files.cells import Unreadable, find_columns
from foamwright.model import Variable
from foamwright.model.variables import listed

_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")
_WRAPPERS = ("designs", "evaluations")


def read_json(text: str, variables: Sequence[Variable]) -> list[tuple[int | None, Any]]:
    """Each design's line, where it has one of its own, and the design."""
    text = re.sub(r"\r\n?", "\n", text)
    documents = list(_values(text, 0))
    if len(documents) != 1:
        return list(documents)
    line, document = documents[0]
    if isinstance(document, list):
        is_one = len(variables) > 1 and not any(isinstance(v, list | dict) for v in document)
        return [(line, document)] if is_one and document else [*_values(text, text.index("[") + 1)]
    if not isinstance(document, dict):
        return [(line, document)]
    for key in _WRAPPERS:
        if isinstance(document.get(key), list):
            starts = list(re.finditer(rf'"{key}"\s*:\s*\[', text))
            if len(starts) == 1:
                return list(_values(text, starts[0].end()))
            return [(None, design) for design in document[key]]
    columns = [document.get(each.name) for each in variables]
    if all(isinstance(column, list | dict) for column in columns):
        return [(None, row) for row in _transposed(columns)]
    return [(line, document)]


def in_order(design: Any, variables: Sequence[Variable]) -> Any:
    """The values of a record that names them, or of an evaluation. A list is left as it is."""
    if isinstance(design, Mapping) and isinstance(design.get("design"), list | dict):
        names, design = design.get("variables"), design["design"]
        if isinstance(names, list) and isinstance(design, list) and len(names) == len(design):
            design = dict(zip(map(str, names), design, strict=True))
    if not isinstance(design, Mapping):
        return design if isinstance(design, list) or len(variables) > 1 else [design]
    if all(v.name in design and VARIABLE_PREFIX + v.name not in design for v in variables):
        return [design[each.name] for each in variables]
    columns = find_columns([key.strip() for key in design], variables)
    values = list(design.values())
    missing = [each.name for each in variables if each.name not in columns]
    if missing:
        raise Unreadable(f"It has no value for {listed(missing)}.")
    return [values[column] for column in columns.values()]


def _transposed(columns: list[Any]) -> list[list[Any]]:
    """A table saved by column, as pandas and MATLAB do."""
    tables = [each if isinstance(each, dict) else dict(enumerate(each)) for each in columns]
    keys = dict.fromkeys(key for table in tables for key in table)
    return [[table.get(key) for table in tables] for key in keys]


def _values(text: str, at: int) -> Iterator[tuple[int, Any]]:
    """The JSON values from `at` to the end of the text or of the list, each with its line."""
    decoder = json.JSONDecoder(object_pairs_hook=_unique)
    is_in_list = at > 0
    line = 1
    counted = 0
    while True:
        start = _NEXT_VALUE.search(text, at)
        if not start or (is_in_list and start[0] == "]"):
            return
        at = start.start()
        line += text.count("\n", counted, at)
        counted = at
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            detail = f"It is not valid JSON at column {error.colno}: {error.msg}."
            raise Unreadable(detail, error.lineno) from None
        except RecursionError:
            raise Unreadable("It is nested too deeply to be a list of designs.", line) from None
        except ValueError as error:
            raise Unreadable(str(error), line) from None
        yield line, value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        twice = collections.Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"An object here or below has the key {twice!r} twice. Remove one.")
    return record
