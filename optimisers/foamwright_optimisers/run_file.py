"""A run on disk: the rows of its journal, one to a line."""

import contextlib
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from foamwright_optimisers import journal
from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.locks import lock
from foamwright_optimisers.runs import Run

#: The processes of a study that was killed take a moment to let go of their files.
LOCK_PATIENCE_S = 6.0
_OPENING = b'{"format":'


def read_run(path: Path | str) -> Run:
    """The run in a file, finished or not."""
    run = begun_run(Path(path))
    if run is None:
        raise SettingError(f"There is no run in {path}.")
    return run


def begun_run(path: Path) -> Run | None:
    """None if there is no file, or its writer was killed before it had written a line."""
    if not path.exists():
        return None
    _require_ordinary(path)
    # Whatever follows the last newline was cut short by a kill.
    *lines, cut = path.read_bytes().split(b"\n")
    if not lines and _OPENING.startswith(cut[: len(_OPENING)]):
        return None
    try:
        return journal.run_from(map(json.loads, lines), path)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise OptimiserError(
            f"{path} is not a run file, or is damaged ({error}). Move it away to run afresh."
        ) from error


class RunFile:
    """The journal in a file. `begin` comes before the first `write`."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path = path
        self._file = file
        self._written = 0

    def begin(self, run: Run) -> None:
        """Make the file end with the run's last entry. Any entries must have come from it."""
        self._file.seek(0)
        whole_lines = self._file.read().split(b"\n")[:-1]
        kept = whole_lines[: 1 + len(run.entries)]
        self._file.truncate(sum(len(line) + 1 for line in kept))
        if not kept:
            self._append([journal.head_of(run)])
        self._written = len(run.entries)

    def write(self, run: Run, status: journal.Status) -> None:
        self._append([journal.row_of(entry) for entry in run.entries[self._written :]])
        self._written = len(run.entries)

    def copy_aside(self) -> Path:
        aside = self.path.with_name(f"{self.path.name}.{time.time_ns()}.old")
        aside.write_bytes(self.path.read_bytes())
        return aside

    def _append(self, rows: list[journal.Row]) -> None:
        self._file.writelines(journal.encoded(row) + b"\n" for row in rows)
        self._file.flush()


@contextlib.contextmanager
def writer(path: Path) -> Iterator[RunFile]:
    """The only writer of this file. Opening it changes nothing that it holds."""
    if path.exists():
        _require_ordinary(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        if not lock(file, LOCK_PATIENCE_S):
            raise SettingError(f"Another process is running {path}. Wait for it, or stop it.")
        yield RunFile(path, file)


def _require_ordinary(path: Path) -> None:
    if not path.is_file():
        raise SettingError(f"{path} is not an ordinary file. Choose another place for the run.")
