"""Results as files and tables. Numbers keep every digit, and every format reads back as designs."""

import csv
import io
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from foamwright.designs import VARIABLE_PREFIX
from foamwright.errors import FileError, require_extra
from foamwright.evaluation import Evaluation
from foamwright.files.workbook import write_workbook
from foamwright.replacing import replacing, require_writable

if TYPE_CHECKING:
    import pandas

Evaluations = Sequence[Evaluation]
Writer = Callable[[Evaluations, IO[bytes]], None]

# An output that shares its name with another column is told apart by this.
OUTPUT_PREFIX = "output."
# Spreadsheets run text that starts with one of these as a formula, unless an apostrophe leads it.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

_ANSWER = ["objective", "feasible", "reason"]
_DETAILS = [
    *["problem", "fidelity", "state", "iterations", "cpu_s", "mesh_cpu_s", "wall_s", "cached"],
    *["tag", "evidence", "error", "id", "created_at", "finished_at", "revision", "fingerprint"],
]


def columns(evaluations: Evaluations) -> dict[str, list[Any]]:
    """The variables, the answer, the outputs, then the details. None marks an empty cell."""
    designs = [
        dict(zip(each.variables or map(str, range(len(each.design))), each.design, strict=True))
        for each in evaluations
    ]
    table: dict[str, list[Any]] = {}
    taken = {*_ANSWER, *_DETAILS}

    def add(records: list[dict[str, Any]], prefix: str) -> None:
        for name in dict.fromkeys(name for record in records for name in record):
            table[prefix + name if name in taken else name] = [r.get(name) for r in records]
            taken.add(name)

    add(designs, VARIABLE_PREFIX)
    table |= {name: [getattr(each, name) for each in evaluations] for name in _ANSWER}
    add([_objective_cells(each) for each in evaluations], "")
    add([_margin_cells(each) for each in evaluations], "")
    add([each.outputs for each in evaluations], OUTPUT_PREFIX)
    return table | {name: [getattr(each, name) for each in evaluations] for name in _DETAILS}


def _objective_cells(evaluation: Evaluation) -> dict[str, float]:
    """A single objective has the column `objective`, which holds only scores."""
    several = evaluation.objectives if len(evaluation.objectives) > 1 else []
    return {f"objective.{number}": value for number, value in enumerate(several, 1)}


def _margin_cells(evaluation: Evaluation) -> dict[str, float]:
    return {f"margin of {limit}": margin for limit, margin in evaluation.margins.items()}


def dataframe(evaluations: Evaluations) -> "pandas.DataFrame":
    require_extra("tables", "A DataFrame", "pandas")
    import pandas

    frame = pandas.DataFrame(columns(evaluations))
    return frame.astype({"objective": float, "feasible": "boolean", "iterations": "Int64"})


def json_line(evaluation: Evaluation) -> str:
    return json.dumps(evaluation.to_json())


def writer_for(path: str | os.PathLike[str]) -> Writer:
    """Raises now if `path` could not be written, so that callers can ask before a long run."""
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise FileError(f"Cannot tell the format of {path}. End it with {', '.join(WRITERS)}.")
    if suffix == ".parquet":
        require_extra("tables", "Parquet", "pyarrow")
    if suffix == ".xlsx":
        require_extra("tables", "A workbook", "openpyxl")
    require_writable(Path(path))
    return WRITERS[suffix]


def save(evaluations: Evaluations, path: str | os.PathLike[str]) -> None:
    write = writer_for(path)
    with replacing(Path(path)) as file:
        write(evaluations, file)


def _write_delimited(evaluations: Evaluations, file: IO[bytes], delimiter: str) -> None:
    table = columns(evaluations)
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(_cell, table))
    writer.writerows(map(_cell, row) for row in zip(*table.values(), strict=True))
    text.detach()


def inert(value: Any) -> Any:
    """A cell that a spreadsheet will not run."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, bool | list | dict) else inert(value)


def _write_json_lines(evaluations: Evaluations, file: IO[bytes]) -> None:
    file.writelines(f"{json_line(each)}\n".encode() for each in evaluations)


def _write_json(evaluations: Evaluations, file: IO[bytes]) -> None:
    file.write(("[\n" + ",\n".join(map(json_line, evaluations)) + "\n]\n").encode())


def _write_parquet(evaluations: Evaluations, file: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    arrays = {}
    for name, values in columns(evaluations).items():
        try:
            arrays[name] = pyarrow.array(values)
        except pyarrow.ArrowException:  # A column has one type, so options by name and number mix.
            texts = [v if isinstance(v, str | None) else json.dumps(v) for v in values]
            arrays[name] = pyarrow.array(texts)
    pyarrow.parquet.write_table(pyarrow.table(arrays), file)


def _write_workbook(evaluations: Evaluations, file: IO[bytes]) -> None:
    table = columns(evaluations)
    rows = [
        [json.dumps(value) if isinstance(value, list | dict) else value for value in row]
        for row in zip(*table.values(), strict=True)
    ]
    write_workbook([list(table), *rows], file)


WRITERS: dict[str, Writer] = {
    ".csv": lambda evaluations, file: _write_delimited(evaluations, file, ","),
    ".tsv": lambda evaluations, file: _write_delimited(evaluations, file, "\t"),
    ".jsonl": _write_json_lines,
    ".json": _write_json,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
