"""Reads designs from a file, or from one line as it is typed."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from foamwright.designs import Row, to_rows
from foamwright.errors import DesignError, FileError, require_extra
from foamwright.files.cells import Numbers, Unreadable, find_columns, tidy
from foamwright.files.decoding import decoded
from foamwright.files.delimited import read_delimited
from foamwright.files.records import in_order, read_json
from foamwright.files.workbook import read_workbook
from foamwright.model import Variable, Variables
from foamwright.model.variables import listed

MAX_BYTES = 512 * 2**20


def read_designs(
    source: str | os.PathLike[str] | IO[bytes], variables: Sequence[Variable]
) -> list[Row]:
    """Every design in the file, checked. Raises FileError, with the line, at the first fault."""
    is_path = isinstance(source, str | os.PathLike)
    name = str(source if is_path else getattr(source, "name", "The input"))
    try:
        with Path(source).open("rb") if isinstance(source, str | os.PathLike) else source as file:
            content = _at_most(file, MAX_BYTES)
        found, numbers = _parse(content, Path(name).suffix.lower(), variables)
        if not found:
            names = listed([each.name for each in variables])
            raise Unreadable(f"It holds no designs. Give one row for each, with {names}.")
        lines = [line for line, _ in found]
        try:
            return _checked([design for _, design in found], variables, numbers)
        except DesignError as error:
            line = lines[error.index]
            place = f"line {line}" if line else f"design {error.index + 1}"
            raise FileError(f"{name}, {place}: {error.detail}") from None
    except OSError as error:
        raise FileError(f"Cannot read {name}: {error.strerror or error}.") from error
    except Unreadable as error:
        place = f"{name}, line {error.line}" if error.line else name
        raise FileError(f"{place}: {error}") from None


def parse_design(text: str, variables: Sequence[Variable]) -> Row:
    """One design, such as "0.1,open", "[0.1 2]", "0,1; 2" or "x=0.1, slot=open"."""
    text = text.strip().strip("[]()").strip().rstrip(",;\b")
    text = re.sub(r"\s+", " ", text).replace(" =", "=").replace("= ", "=")
    delimiter = next((mark for mark in ";," if mark in text), " " if len(variables) > 1 else ",")
    design: Any = [tidy(cell).strip('"') for cell in text.split(delimiter)] if text else []
    if design and all("=" in cell for cell in design):
        pairs = [cell.split("=", 1) for cell in design]
        design = dict(pairs)
        names = {each.name.casefold() for each in variables}
        unknown = [name for name in design if name.casefold() not in names]
        if unknown:
            raise DesignError(f"There is no variable {unknown[0]}.")
        if len(design) < len(pairs):
            raise DesignError("It names a variable twice.")
    return _checked([design], variables, None)[0]


def _at_most(file: IO[bytes], limit: int) -> bytes:
    content = io.BytesIO()
    while chunk := file.read(2**20):
        if content.tell() + len(chunk) > limit:
            raise Unreadable(f"It is larger than {limit // 2**20} MB. Split it.")
        content.write(chunk)
    return content.getvalue()


def _parse(
    content: bytes, suffix: str, variables: Sequence[Variable]
) -> tuple[Sequence[tuple[int | None, Any]], Numbers | None]:
    if content.startswith(b"\x93NUMPY"):
        return [(None, design) for design in _read_npy(content, len(variables))], None
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        return [(None, design) for design in _read_parquet(content, variables)], None
    if content.startswith(b"PK\3\4"):
        return read_workbook(content, variables, MAX_BYTES)
    text = decoded(content, variables)
    if text.count("\0") > 1 + len(text) // 100:
        raise Unreadable("It is not text, .xlsx, .npy or Parquet. Save it as one of those.")
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\{|\[\s*[-\d\[{"])', text):
        return read_json(text, variables), None
    return read_delimited(text, variables)


def _read_npy(content: bytes, width: int) -> list[Any]:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # A damaged header raises errors of many kinds.
        raise Unreadable(f"NumPy cannot read it as an array of numbers ({error}).") from None
    names = array.dtype.names
    if names:
        return [dict(zip(names, row, strict=True)) for row in array.ravel().tolist()]
    if array.ndim < 2:
        array = array.reshape((-1, 1) if width == 1 else (1, -1))
    if array.shape[1:] != (width,):
        raise Unreadable(f"Its shape is {array.shape}. Give (n, {width}), a row for each design.")
    return list(array.tolist())


def _read_parquet(content: bytes, variables: Sequence[Variable]) -> list[Any]:
    require_extra("tables", "Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        names = file.schema_arrow.names
        wanted = [names[column] for column in find_columns(names, variables).values()]
        records: list[Any] = file.read(wanted or None).to_pylist()
    except pyarrow.ArrowException as error:
        raise Unreadable(f"It is not a sound Parquet file ({error}).") from None
    is_numbered = names == [str(column) for column in range(len(variables))]
    return [list(record.values()) for record in records] if is_numbered else records


def _checked(
    designs: list[Any], variables: Sequence[Variable], numbers: Numbers | None
) -> list[Row]:
    index = 0
    try:
        for index, design in enumerate(designs):
            designs[index] = in_order(design, variables)
        numbers = numbers or Numbers(v for row in designs if isinstance(row, list) for v in row)
        for index, design in enumerate(designs):
            if isinstance(design, list) and len(design) == len(variables):
                designs[index] = list(map(numbers.value, design, variables))
    except Unreadable as error:
        raise DesignError(str(error), index) from None
    return to_rows(designs, Variables(variables))
