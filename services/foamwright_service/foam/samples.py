"""Follows a sampled line or surface, which has a folder of files for each time."""

import fnmatch
import io
import re
import shutil
from pathlib import Path

import numpy as np

from foamwright.model import Floats
from foamwright_service.foam import columns
from foamwright_service.foam.log import is_by
from foamwright_service.foam.tables import Record, Unreadable
from foamwright_service.problems.spec import NUMBER, Output
from foamwright_service.spelling import suggestion

SUFFIXES = (".csv", ".raw", ".xy")
_GEOMETRY = re.compile(r"[xyz]|distance|(area|normal)_[xyz]")


class Samples:
    """`folder` holds the times' folders."""

    def __init__(self, folder: Path, output: Output) -> None:
        self._folder = folder
        self._output = output
        self._read_folders: list[Path] = []
        self._waiting: list[tuple[float, Path]] = []
        self._taken = -np.inf

    def update(self) -> None:
        times = [path for path in self._folder.iterdir() if re.fullmatch(NUMBER, path.name)]
        later = [(float(path.name), path) for path in times if float(path.name) > self._taken]
        self._waiting = sorted(later, reverse=True)

    def take(self, until: float) -> list[Record]:
        """The new records up to that time, whose files must be whole."""
        records = []
        while self._waiting and is_by(self._waiting[-1][0], until):
            self._taken, folder = self._waiting.pop()
            records.append(self._read(self._taken, self._file(folder)))
            self._read_folders.append(folder)
        return records

    def remove_what_was_read(self) -> None:
        while self._read_folders:
            shutil.rmtree(self._read_folders.pop(), ignore_errors=True)  # Another output may have.

    def _file(self, folder: Path) -> Path:
        present = sorted(path for path in folder.iterdir() if path.suffix in SUFFIXES)
        wanted = self._output.file
        files = [path for path in present if not wanted or _is_called(path, wanted)]
        if len(files) > 1 and isinstance(self._output.column, str):
            having = [path for path in files if self._output.column in _named(_load(path)[0])]
            files = having or files
        if len(files) == 1:
            return files[0]
        names = ", ".join(path.stem for path in files or present)
        if files:
            raise Unreadable(f'could mean any of {names}. Name one with file = "…".')
        raise Unreadable(
            f"finds no sample {wanted or ''} among those of {self._output.function}: "
            f"{names or 'none'}. OpenFOAM writes none for a surface that is outside the mesh."
        )

    def _read(self, time: float, file: Path) -> Record:
        """The value has a row for each point. Without a `column`, it has every sampled field."""
        names, table = _load(file)
        if not table.size:
            raise Unreadable(f"samples {file.stem}, which is outside the mesh. Move it inside.")
        column = self._output.column
        named = _named(names)
        if isinstance(column, str) and column not in named:
            hint = suggestion(column, list(named))
            raise Unreadable(f"names the column {column}, which is not there. {hint}")
        if column is None:
            fields = [place for place, name in enumerate(names) if not _GEOMETRY.fullmatch(name)]
            places = np.squeeze(fields)
        else:
            places = named[column] if isinstance(column, str) else np.array(column)
        try:
            value = table[:, places]
            if self._output.component is None:
                return Record(time, value, 0.0)
            return Record(time, value[:, self._output.component], float(np.abs(value).max()))
        except IndexError:
            raise Unreadable(f"asks for more than {file.stem} has: {', '.join(names)}.") from None


def _is_called(file: Path, wanted: str) -> bool:
    """A line `mid` is in mid_p_U.csv, and a surface `cut` in p_cut.raw. Any suffix will do."""
    stems = {wanted, Path(wanted).stem}
    patterns = [pattern for stem in stems for pattern in (stem, f"{stem}_*", f"*_{stem}")]
    is_exact = any(file.with_name(stem + file.suffix).exists() for stem in stems)
    return any(fnmatch.fnmatchcase(file.stem, each) for each in (stems if is_exact else patterns))


def _named(names: list[str]) -> dict[str, columns.Places]:
    places = [np.array(place) for place in range(len(names))]
    return {name: parts[0] for name, parts in columns.by_name(names, places).items()}


def _load(file: Path) -> tuple[list[str], Floats]:
    """The names of the columns, and a (points, columns) array."""
    lines = file.read_text().replace(",", " ").splitlines()
    headers = [line for line in lines[:5] if re.match(r"\s*(#|(?!nan|inf)[A-Za-z])", line)]
    body = "\n".join(lines[len(headers) :])
    try:
        table = np.loadtxt(io.StringIO(body), ndmin=2) if body.strip() else np.empty((0, 0))
    except ValueError as error:
        raise Unreadable(f"cannot be read from {file.name}: {error}") from error
    if headers:
        return headers[-1].lstrip("# ").split(), table
    return ["distance", *map(str, range(1, table.shape[1]))], table
