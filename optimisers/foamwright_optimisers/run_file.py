"""A run on disk: JSON lines that are only ever appended to, so a kill loses one line at most.

The first line holds the format, the problem and the settings. One line follows for each record.
The last, once the run has finished, holds its measures and the confirmed winner.
"""

import contextlib
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.locks import lock
from foamwright_optimisers.runs import Record, Run, Settings

FORMAT = 1
#: The processes of a study that was killed take a moment to let go of their files.
LOCK_PATIENCE_S = 6.0
_OPENING = b'{"format":'


def read_run(path: Path | str) -> Run:
    """The run in a file, finished or not."""
    if (run := begun_run(Path(path))) is None:
        raise SettingError(f"There is no run in {path}.")
    return run


def begun_run(path: Path) -> Run | None:
    """None if there is no file, or its writer was killed before it had written a line."""
    if not path.exists():
        return None
    if not path.is_file():
        raise SettingError(f"{path} is not an ordinary file. Choose another place for the run.")
    # Whatever follows the last newline was cut short by a kill.
    *lines, cut = path.read_bytes().split(b"\n")
    if not lines and _OPENING.startswith(cut[: len(_OPENING)]):
        return None
    try:
        head, *rows = map(json.loads, lines)
        if (version := head.pop("format")) != FORMAT:
            raise OptimiserError(
                f"{path} has format {version}, and this Foamwright reads format {FORMAT}. "
                "Use the version that wrote it."
            )
        run = Run(**head | {"settings": Settings(**head["settings"])})
        if rows and rows[-1].get("finished"):
            end = rows.pop()
            run.finished, run.measures = True, end["measures"]
            run.confirmed = end["confirmed"] and Record(**end["confirmed"])
        run.records = [Record(**row) for row in rows]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise OptimiserError(
            f"{path} is not a run file, or is damaged ({error}). Move it away to run afresh."
        ) from error
    return run


class Writer:
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path, self._file = path, file

    def begin(self, run: Run) -> None:
        """Make the file end with the run's last record. Any records must have come from it."""
        self._file.seek(0)
        lines = self._file.read().split(b"\n")[:-1][: 1 + len(run.records)]
        self._file.truncate(sum(len(line) + 1 for line in lines))
        if not lines:
            head = {"format": FORMAT, "problem": run.problem, "settings": vars(run.settings)}
            self._write(head | {"label": run.label, "prepared": run.prepared})

    def append(self, record: Record) -> None:
        self._write(vars(record))

    def finish(self, run: Run) -> None:
        confirmed = run.confirmed and vars(run.confirmed)
        self._write({"finished": True, "measures": run.measures, "confirmed": confirmed})

    def copy_aside(self) -> Path:
        aside = self.path.with_name(f"{self.path.name}.{time.time_ns()}.old")
        aside.write_bytes(self.path.read_bytes())
        return aside

    def _write(self, row: dict[str, Any]) -> None:
        self._file.write(json.dumps(row, separators=(",", ":"), default=_listed).encode() + b"\n")
        self._file.flush()


def _listed(value: object) -> Any:
    """NumPy's numbers and arrays, which a method may put in its notes and measures."""
    if not isinstance(value, np.generic | np.ndarray):
        raise OptimiserError(f"A run file cannot hold {value!r}. Give notes and measures as JSON.")
    return value.tolist()


@contextlib.contextmanager
def writer(path: Path) -> Iterator[Writer]:
    """The only writer of this file. Opening it changes nothing that it holds."""
    if not path.is_file():
        begun_run(path)  # It refuses a folder, a pipe or a device.
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        if not lock(file, LOCK_PATIENCE_S):
            raise SettingError(f"Another process is running {path}. Wait for it, or stop it.")
        yield Writer(path, file)
