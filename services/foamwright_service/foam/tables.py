"""Follows a table to which a function object adds rows as the solver runs."""

import collections
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foamwright.model import Floats
from foamwright_service.foam import columns
from foamwright_service.foam.columns import Places
from foamwright_service.foam.log import Tail, is_by
from foamwright_service.problems.spec import Output
from foamwright_service.spelling import suggestion

_TIME = re.compile(r"\s*([^\s(]+)\s*")
# yPlus and fieldMinMax write a row for each patch or field, led by a name such as mag(U).
_LABEL = re.compile(r"(?!(?:nan|inf|true|false)\b)[A-Za-z_]\S*")
# What a probe gives outside the mesh, in double and in single precision.
_NOWHERE = (-1e300, -1e37)
# All the columns of these have one unit, or two that differ only by a length.
_TABLES_OF_LOADS = re.compile(r"(force|moment|coefficient|forces|forceCoeffs)(_.*)?\.dat")


class Unreadable(Exception):
    """The rest of a sentence that starts with the output's name."""


class Record(NamedTuple):
    time: float
    value: Floats
    scale: float  # the size of the vector, or of the loads, of which the value is a part


class _Row(NamedTuple):
    time: float
    label: str
    text: str  # what follows the time and the label


class Table:
    def __init__(self, path: Path, output: Output) -> None:
        self._output = output
        self._tail = Tail(path)
        self._is_of_loads = bool(_TABLES_OF_LOADS.fullmatch(path.name))
        self._header = ""
        self._lost_probes: list[str] = []
        self._rows: collections.deque[_Row] = collections.deque()
        self._parts: dict[str, list[Places]] = {}  # of the output's column, by the row's label

    def update(self) -> None:
        for line in self._tail.read().splitlines():
            if line.startswith("#"):
                self._header = line[1:] if line[1:].strip() else self._header
                if "Not Found" in line:
                    self._lost_probes.append(line.split("#")[1])
            elif line.strip():
                self._rows.append(self._split(line))

    def take(self, until: float) -> list[Record]:
        """The new records up to that time, whose rows must all have been written."""
        records = []
        while self._rows and is_by(self._rows[0].time, until):
            first = self._rows.popleft()
            rows = {first.label: first}
            while first.label and self._rows and self._rows[0].time == first.time:
                row = self._rows.popleft()
                rows[row.label] = row
            records.append(self._record(self._chosen(rows)))
        return records

    def _split(self, line: str) -> _Row:
        time = _TIME.match(line)
        try:
            number = float(time[1] if time else "")
        except ValueError:
            raise Unreadable(f"cannot be read from the row {line[:200]!r}.") from None
        text = line[time.end() :] if time else ""
        if not text:
            raise Unreadable(
                f"has a row without values. Check the `fields` of {self._output.function}: "
                "OpenFOAM skips one that the solver does not have."
            )
        label = _LABEL.match(text)
        return _Row(number, label[0], text[label.end() :]) if label else _Row(number, "", text)

    def _chosen(self, rows: dict[str, _Row]) -> list[_Row]:
        wanted = self._output.row
        if wanted is None:
            return list(rows.values())
        row = rows.get(wanted) or rows.get(f"mag({wanted})")
        if row:
            return [row]
        hint = "Its rows have no names." if "" in rows else suggestion(wanted, list(rows))
        raise Unreadable(f"names the row {wanted}, which is not there. {hint}")

    def _record(self, rows: list[_Row]) -> Record:
        records = [self._read(row) for row in rows]
        if len(records) == 1:
            return records[0]
        if len({record.value.shape for record in records}) > 1:
            labels = " or of ".join(row.label for row in rows)
            raise Unreadable(f'could mean the row of {labels}. Name one with row = "…".')
        return Record(rows[0].time, np.array([record.value for record in records]), 0.0)

    def _read(self, row: _Row) -> Record:
        words = np.array(columns.words(row.text), object)
        try:
            if row.label not in self._parts:
                self._parts[row.label] = self._locate(row)
            parts = [np.array(words[places], float) for places in self._parts[row.label]]
            value = sum(parts[1:], start=parts[0])
            self._require_inside_mesh(value, words)
            scale = np.abs(words.astype(float)).max() if self._is_of_loads else 0.0
            if self._output.component is not None:
                scale = max(scale, np.abs(value).max())
                value = value[..., self._output.component]
        except (ValueError, IndexError) as error:
            shown = f"{row.time:g} {row.label} {row.text}"[:200]
            raise Unreadable(f"cannot be read from the row {shown!r}.") from error
        return Record(row.time, np.asarray(value), float(scale))

    def _locate(self, row: _Row) -> list[Places]:
        cells = columns.cells(row.text)
        column = self._output.column
        leading = 2 if row.label else 1  # the time and the label are columns too
        if column is None:
            return [columns.whole(cells)]
        if isinstance(column, int):
            if column < leading:
                raise Unreadable(f"names column {column}, which holds the word {row.label}.")
            return [cells[column - leading]]
        headings = columns.headings(self._header, leading + len(cells))
        named = columns.by_name(headings[leading:], cells)
        if column not in named:
            hint = suggestion(column, list(named))
            raise Unreadable(f"names the column {column}, which is not there. {hint}")
        return named[column]

    def _require_inside_mesh(self, value: Floats, words: NDArray[np.object_]) -> None:
        """With `includeOutOfBounds false`, a lost probe has no column, and the others move up."""
        lost = self._lost_probes
        if value.min() in _NOWHERE or (lost and words.astype(float).min() not in _NOWHERE):
            which = " ".join(",".join(lost).split()) or "a probe"
            raise Unreadable(
                f"reads {which}, which is outside the mesh. In {self._output.function}, move it "
                "to where every design has fluid."
            )
