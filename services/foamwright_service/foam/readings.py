"""An output that a function object writes under `postProcessing`."""

import contextlib
import glob
import math
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from foamwright_service.errors import Fault
from foamwright_service.foam import samples
from foamwright_service.foam.tables import Record, Table, Unreadable
from foamwright_service.problems.spec import NUMBER, Output
from foamwright_service.spelling import suggestion


class Reading:
    """Takes in an output's records in the order of time, and keeps the last and their statistic.

    `copy` names a function object of ours, which writes in place of the one that the output names.
    """

    def __init__(self, name: str, output: Output, case: Path, copy: str | None = None) -> None:
        self.name = name
        self.output = output
        self.last: Record | None = None
        self._root = case / "postProcessing"
        self._copy = copy
        self._source: Table | samples.Samples | None = None
        self._first_counted = 0.0  # the time at which the statistic starts
        self._statistic: Any = None  # the least or greatest value, or the integral over time

    def update(self) -> None:
        """Finds what has been written since the last call."""
        with self._naming_the_output():
            self._source = self._source or self._find()
            if self._source:
                self._source.update()

    def advance(self, time: float) -> None:
        """Takes in the records up to `time`. The function object must have finished with it."""
        with self._naming_the_output():
            for record in self._source.take(time) if self._source else []:
                if self.output.over != "last" and record.time >= self.output.start:
                    self._count(record)
                self.last = record

    def tidy(self) -> None:
        """Frees the disk of our own samples, once every output has advanced past them."""
        if self._copy and isinstance(self._source, samples.Samples):
            self._source.remove_what_was_read()

    def latest(self) -> Any:
        """A number, or an array."""
        if not self.last:
            raise self.missing()
        return _plain(self.last.value)

    def so_far(self) -> Any:
        """What the output would be if the run ended now. Before `start`, it is the latest."""
        if not self.last or self._statistic is None:
            return self.latest()
        if self.output.over != "mean":
            return _plain(self._statistic)
        duration = self.last.time - self._first_counted
        return _plain(self._statistic / duration) if duration else self.latest()

    def final(self) -> Any:
        if self.last and self.output.over != "last" and self._statistic is None:
            end = self.last.time
            raise self.fault(f"starts at {self.output.start:g}, but the run ends at {end:g}.")
        return self.so_far()

    def clear(self) -> None:
        """Removes what an earlier step has written, which would be taken for the solver's."""
        for folder in self._folders():
            shutil.rmtree(folder)

    def missing(self) -> Fault:
        function = str(self.output.function)
        folders = self._folders()
        if self._copy:
            return self.fault(
                f"names {function}, which sampled nothing. Check that it is not outside the mesh, "
                "that the solver has its `fields`, and that it writes before the run ends."
            )
        if not folders:
            hint = suggestion(function, sorted(path.name for path in self._root.glob("*")))
            return self.fault(f"names {function}, which wrote nothing. {hint}")
        files = sorted({path.name for path in folders[0].rglob("*") if path.is_file()})
        return self.fault(f"has no rows. {function} wrote: {', '.join(files) or 'no file'}.")

    def fault(self, message: str) -> Fault:
        return Fault(f"problem.toml: outputs.{self.name} {message}")

    def _count(self, record: Record) -> None:
        is_mean = self.output.over == "mean"
        if self._statistic is None or not self.last:
            self._first_counted = record.time
            self._statistic = np.zeros_like(record.value) if is_mean else record.value
        elif record.value.shape != self._statistic.shape:
            raise Unreadable(f"changes its size over time, so it has no {self.output.over}.")
        elif is_mean:  # by the trapezium rule
            step = record.time - self.last.time
            self._statistic = self._statistic + step * (record.value + self.last.value) / 2
        else:
            extreme = np.minimum if self.output.over == "min" else np.maximum
            self._statistic = extreme(self._statistic, record.value)

    def _folders(self) -> list[Path]:
        """A region's name comes before that of a table's folder, and after that of a probe's."""
        function = self._copy or str(self.output.function)
        if (self._root / function).is_dir():
            return [self._root / function]
        return sorted(self._root.glob(f"*/{glob.escape(function)}/"))

    def _find(self) -> Table | samples.Samples | None:
        files = [
            path
            for folder in self._folders()
            for path in sorted(folder.rglob("*"))
            if path.is_file() and re.fullmatch(NUMBER, path.parent.name)
        ]
        if files and all(path.suffix in samples.SUFFIXES for path in files):
            return samples.Samples(files[0].parents[1], self.output)
        files = [path for path in files if path.match(self.output.file or "*")]
        if len(files) > 1:
            names = ", ".join(f"{path.parent.name}/{path.name}" for path in files[:10])
            raise Unreadable(f'could mean any of {names}. Name one table with file = "…".')
        return Table(files[0], self.output) if files else None

    @contextlib.contextmanager
    def _naming_the_output(self) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            raise self.fault(str(error)) from error


def has_value(output: Output, case: Path) -> bool:
    """Whether the output can be read from what a finished program has written in the case."""
    reading = Reading("", output, case)
    try:
        reading.update()
        reading.advance(math.inf)
    except Fault:
        return False
    return reading.last is not None and reading.last.value.size > 0


def _plain(value: Any) -> Any:
    return value.item() if value.size == 1 else value
