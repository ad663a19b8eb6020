"""Follows the tables that function objects write under `postProcessing`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.errors import Fault
from foamwright_service.foam.log import Tail
from foamwright_service.problems.spec import Output
from foamwright_service.problems.toml_file import suggestion

# A vector, or a word, which may have brackets of its own as in mag(U).
_CELL = re.compile(r"\([^()]*\)|[^\s()]\S*")
_LABEL = re.compile(r"(?!(?:nan|inf|true|false)\b)[A-Za-z_]\S*")
_NO_BRACKETS = str.maketrans("()", "  ")


class Reading:
    """One output's values, row by row."""

    def __init__(self, name: str, output: Output, case: Path) -> None:
        self.name, self.output = name, output
        self.folder = case / "postProcessing" / str(output.function)
        self.times: list[float] = []
        self.values: list[Any] = []
        self._tail: Tail | None = None
        self._header: list[str] = []
        self._labelled: tuple[str, str] | None = None  # the last row's time and label

    def update(self) -> None:
        self._tail = self._tail or self._find()
        for line in self._tail.read().splitlines() if self._tail else []:
            if line.startswith("#"):
                cells = line[1:].split("\t") if "\t" in line else line[1:].split()
                self._header = [cell.strip() for cell in cells if cell.strip()] or self._header
            elif line.strip():
                time, *rest = line.split(maxsplit=1)
                if not rest:
                    raise self.fault(
                        f"has a row without values. Check the `fields` of {self.output.function}: "
                        "OpenFOAM skips one that the solver does not have."
                    )
                self._require_one_subject(time, rest[0])
                try:
                    self.values.append(self._value(rest[0]))
                    self.times.append(float(time))
                except (ValueError, IndexError) as error:
                    raise self.fault(f"cannot be read from the row {line[:200]!r}.") from error

    def reduced(self) -> Any:
        """The last value, or the declared statistic from `start` on."""
        if self.output.over == "last":
            return self.values[-1]
        times, values = np.array(self.times), np.array(self.values)
        kept = times >= self.output.start
        if not kept.any():
            raise self.fault(f"starts at {self.output.start:g}, but the run ends at {times[-1]:g}.")
        times, values = times[kept], values[kept]
        if self.output.over == "mean" and times[-1] > times[0]:
            return np.trapezoid(values, times, axis=0) / (times[-1] - times[0])
        return getattr(values, self.output.over)(axis=0)

    def missing(self) -> Fault:
        present = sorted(path.name for path in self.folder.parent.glob("*"))
        if self.folder.name not in present:
            hint = suggestion(self.folder.name, present)
            return self.fault(f"names {self.output.function}, which wrote nothing. {hint}")
        files = sorted(path.name for path in self.folder.glob("*/*"))
        return self.fault(f"has no rows. {self.output.function} wrote: {', '.join(files)}.")

    def fault(self, message: str) -> Fault:
        return Fault(f"problem.toml: outputs.{self.name} {message}")

    def _find(self) -> Tail | None:
        files = sorted(self.folder.glob(f"*/{self.output.file or '*'}"))
        if len(files) > 1:
            names = ", ".join(str(file.relative_to(self.folder)) for file in files[:10])
            raise self.fault(f'could mean any of {names}. Name one table with file = "…".')
        return Tail(files[0]) if files else None

    def _require_one_subject(self, time: str, row: str) -> None:
        """yPlus and fieldMinMax write a row for each patch or field, led by its name."""
        if label := _LABEL.match(row):
            if self._labelled and self._labelled[0] == time and self._labelled[1] != label[0]:
                raise self.fault(
                    f"could mean the row of {self._labelled[1]} or of {label[0]}. Have "
                    f"{self.output.function} write one patch or field, or use surfaceFieldValue."
                )
            self._labelled = time, label[0]

    def _value(self, row: str) -> Any:
        """A number; or an array for a vector, or for a row of several columns if none is named."""
        column = self.output.column
        if column is None:
            value = np.array(row.translate(_NO_BRACKETS).split(), float)
            value = value.reshape(row.count("("), -1) if row.count("(") > 1 else value
        else:
            if isinstance(column, str):
                if column not in self._header[1:]:
                    hint = suggestion(column, self._header[1:])
                    raise self.fault(f"names the column {column}, which is not there. {hint}")
                column = self._header.index(column)
            value = np.array(_CELL.findall(row)[column - 1].strip("()").split(), float)
        if self.output.component is not None:
            value = value[..., self.output.component]
        return value.item() if value.size == 1 else value


class Readings:
    def __init__(self, outputs: Mapping[str, Output], case: Path) -> None:
        self.each = [Reading(name, output, case) for name, output in outputs.items()]
        self._next = [0] * len(self.each)

    def update(self) -> None:
        for reading in self.each:
            reading.update()

    def next_row(self) -> tuple[float, dict[str, Any]] | None:
        """The next time that every table has a row for, with those values."""
        while self.each and all(
            i < len(r.times) for i, r in zip(self._next, self.each, strict=True)
        ):
            places = list(zip(self._next, self.each, strict=True))
            latest = max(reading.times[i] for i, reading in places)
            behind = [reading.times[i] < latest for i, reading in places]
            if not any(behind):
                self._next = [i + 1 for i in self._next]
                return latest, {reading.name: reading.values[i] for i, reading in places}
            self._next = [i + late for i, late in zip(self._next, behind, strict=True)]
        return None
