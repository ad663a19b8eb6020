"""Excel's .xlsx, through openpyxl."""

import csv
import io
import zipfile
from collections.abc import Iterable, Sequence
from typing import IO, Any

from foamwright.errors import FileError, require_extra
from foamwright.files.cells import Numbers, Unreadable
from foamwright.files.delimited import Line, has_header, read_delimited
from foamwright.model import Variable

# Excel's own limits for a sheet and a cell.
_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767


def read_workbook(
    content: bytes, variables: Sequence[Variable], max_bytes: int
) -> tuple[list[Line], Numbers]:
    """The designs of the only sheet that is filled, or of the only one that names the variables.

    A sheet is read as the text table that it would be saved as, so a line is a row's number.
    """
    sheets = _sheets(content, max_bytes)
    if len(sheets) > 1:
        headed = {name: text for name, text in sheets.items() if has_header(text, variables)}
        if len(headed) != 1:
            raise Unreadable(
                f"The designs could be on any of the sheets {', '.join(headed or sheets)}. Keep "
                "one, or head the columns of only one with the variables' names."
            )
        sheets = headed
    designs, _ = read_delimited(next(iter(sheets.values()), ""), variables)
    return designs, Numbers(())  # A number in a cell has a decimal point, whatever Excel shows.


def write_workbook(rows: Sequence[Sequence[Any]], file: IO[bytes]) -> None:
    """Text stays text, and numbers keep every digit."""
    import openpyxl

    if len(rows) > _MOST_ROWS or len(rows[0]) > _MOST_COLUMNS:
        raise FileError(
            f"A sheet holds at most {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns. Write "
            ".csv or .parquet."
        )
    for row in rows:
        for heading, value in zip(rows[0], row, strict=True):
            if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
                raise FileError(f"{heading} is too long for a cell. Write .csv or .parquet.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("evaluations")
    sheet.freeze_panes = "A2"
    for row in rows:
        sheet.append([_written(sheet, value) for value in row])
    book.save(file)


def _written(sheet: Any, value: Any) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if isinstance(value, str):
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        cell.data_type = "s"  # Otherwise a leading = would make it a formula.
        return cell
    if isinstance(value, float):
        cell = WriteOnlyCell(sheet, repr(value))  # openpyxl would round it to 16 digits.
        cell.data_type = "n"
        return cell
    return value


def _sheets(content: bytes, max_bytes: int) -> dict[str, str]:
    """The text of each visible sheet that is not empty, by its name."""
    require_extra("tables", "A workbook", "openpyxl")
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(content)).filelist
        if sum(each.file_size for each in members) > max_bytes:
            raise Unreadable(f"Unpacked, it is larger than {max_bytes // 2**20} MB. Split it.")
        values = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
        texts = {
            sheet.title: _as_text(_rows(sheet), _rows(formulas[sheet.title]))
            for sheet in values.worksheets
            if sheet.sheet_state == "visible"
        }
    except Unreadable:
        raise
    except Exception as error:  # A damaged workbook raises errors of many kinds.
        raise Unreadable(f"It is not a sound .xlsx workbook ({error}). Save it as one.") from None
    return {name: text for name, text in texts.items() if text.strip('\t\n"')}


def _rows(sheet: Any) -> Iterable[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs state too small a size, which would hide rows.
    rows: Iterable[Sequence[Any]] = sheet.iter_rows()
    return rows


def _as_text(values: Iterable[Sequence[Any]], formulas: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for row, formula_row in zip(values, formulas, strict=True):
        writer.writerow(map(_cell_text, row, formula_row))
    return text.getvalue()


def _cell_text(cell: Any, formula: Any) -> str:
    """A formula that was never calculated stands as it is, lest its row pass for an empty one."""
    is_uncalculated = cell.value is None and cell.data_type == "n"
    value = formula.value if is_uncalculated else cell.value
    return "" if value is None else " ".join(str(value).split())
