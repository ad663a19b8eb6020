"""Designs in a text table: CSV, TSV, or columns set apart by spaces.

The problem's variables tell the header from a title, and the right delimiter from a wrong one.
"""

import csv
import io
import itertools
import logging
import re
from collections.abc import Iterator, Sequence

from foamwright.files.cells import (
    Numbers,
    Unreadable,
    find_columns,
    is_number,
    is_unit,
    require_order,
    require_unit,
    tidy,
)
from foamwright.model import Variable
from foamwright.model.variables import listed, option_key

log = logging.getLogger("foamwright")

Line = tuple[int, list[str]]  # a row's line number, from 1, and its cells

_DELIMITERS = "\t;,| "  # A semicolon comes before the comma, which may be a decimal mark.
_HEAD_LINES = 100
_SHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?]|#{2,}$)")
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "grand total"}


def read_delimited(text: str, variables: Sequence[Variable]) -> tuple[list[Line], Numbers]:
    """Each design's line and cells, in the order of `variables`, and how to read its numbers."""
    table = _Table(text, variables)
    rows = table.by_name() if table.find_header() else table.by_position()
    designs = list(rows)
    return designs, Numbers((c for _, cells in designs for c in cells), table.delimiter == ";")


def has_header(text: str, variables: Sequence[Variable]) -> bool:
    """Whether a line near the top names any of the variables."""
    try:
        return _Table(text, variables).find_header()
    except Unreadable:
        return True


class _Table:
    def __init__(self, text: str, variables: Sequence[Variable]) -> None:
        self._variables = variables
        self._lines = [line.rstrip(" \n") for line in io.StringIO(text, newline=None)]
        filled = (pair for pair in enumerate(self._lines, 1) if pair[1].strip(_DELIMITERS))
        self._head = list(itertools.islice(filled, _HEAD_LINES))
        self._options = {option_key(option) for each in variables for option in each.options}
        self.delimiter = max(_DELIMITERS, key=self._fit)
        self._header: Line = 0, []
        self._columns: dict[str, int] = {}

    def find_header(self) -> bool:
        """Takes the first line that names every variable, or else the one that names most."""
        doubt: Unreadable | None = None
        likeliest = self.delimiter
        # Any sentence is a row of words, so spaces count only if the values have them too.
        delimiters = _DELIMITERS if likeliest == " " else _DELIMITERS.rstrip(" ")
        for number, line in self._head:
            for delimiter in delimiters:
                cells = _split(line.lstrip("#% ") if delimiter == " " else line, delimiter)
                try:
                    columns = find_columns(cells, self._variables)
                except Unreadable as error:
                    if not doubt or (doubt.line == number and delimiter == likeliest):
                        doubt = Unreadable(str(error), number)
                    continue
                if len(columns) > len(self._columns):
                    self._header = number, cells
                    self._columns = columns
                    self.delimiter = delimiter
            if len(self._columns) == len(self._variables):
                return True
            if self._is_values(_split(line, likeliest)):
                break
        if doubt:
            raise doubt
        return bool(self._columns)

    def by_name(self) -> Iterator[Line]:
        start, header = self._header
        missing = [each.name for each in self._variables if each.name not in self._columns]
        if missing:
            raise Unreadable(
                f"The header has no column for {listed(missing)}. Name every variable, or remove "
                "the header and give the values in order.",
                start,
            )
        columns = list(self._columns.values())
        for number, cells in self._rows(start):
            if cells == header:  # Files were joined.
                continue
            picked = [cells[column] if column < len(cells) else "" for column in columns]
            if self._is_comment(cells):
                if 0 not in columns and any(map(self._is_value, picked)):
                    raise _label_or_comment(cells[0], number)
                continue
            if number == start + 1 and self._is_units(picked):
                for cell, variable in zip(picked, self._variables, strict=True):
                    require_unit(cell, variable, number)
                continue
            if any(cells[len(header) :]) or (self.delimiter == " " and len(cells) < len(header)):
                said = (
                    f"It has {len(cells)} cells, but the header on line {start} has {len(header)}."
                )
                if self.delimiter == ",":
                    said += " With decimal commas, separate the cells with semicolons."
                raise Unreadable(said, number)
            if 0 not in columns and cells[0].casefold().rstrip(":") in _SUMMARIES:
                raise Unreadable(f"{cells[0]} looks like a summary. Remove or rename it.", number)
            yield number, picked

    def by_position(self) -> Iterator[Line]:
        width = len(self._variables)
        start = 0
        for number, line in self._head:
            cells = [cell for cell in _split(line, self.delimiter) if cell]
            values = sum(map(self._is_value, cells))
            is_title = len(cells) != width and 2 * values <= len(cells) and values < width
            if not cells or self._is_comment(cells):
                self._require_no_design(cells, number)
            elif any(self._is_values(_split(line, other)) for other in _DELIMITERS.rstrip(" ")):
                break
            elif not values and len(cells) == width and not _is_broken_number(cells[0]):
                require_order(cells, self._variables, number)
                log.warning("Line %d names no variable. Taking the columns in order.", number)
            elif not is_title or self._is_value(cells[0]) or _is_broken_number(cells[0]):
                break
            start = number
        rows = []
        for number, cells in self._rows(start):
            if self._is_comment(cells):
                self._require_no_design(cells, number)
            else:
                rows.append((number, cells))
        skip = self._drop_numbered_header(rows) or min(
            (next(n for n, cell in enumerate(cells) if cell) for _, cells in rows), default=0
        )
        for number, cells in rows:
            while not cells[-1]:
                cells.pop()
            if len(cells) - skip > width:
                raise Unreadable(
                    f"It has {len(cells) - skip} values. Give {width}, or add a header that names "
                    f"the columns for {listed([each.name for each in self._variables])}.",
                    number,
                )
            yield number, cells[skip:]

    def _require_no_design(self, comment: list[str], number: int) -> None:
        """Without a header, what follows a label such as `#2 wide` may be a design."""
        has_label = bool(comment) and bool(comment[0].strip("#%/`"))
        rest = [cell for cell in comment[1:] if cell]
        is_design = len(rest) == len(self._variables) and all(map(self._is_value, rest))
        if has_label and is_design:
            raise _label_or_comment(comment[0], number)

    def _drop_numbered_header(self, rows: list[Line]) -> int:
        """pandas heads unnamed columns 0, 1, 2… Gives 1 if its index column comes before them."""
        numbered = [str(column) for column in range(len(self._variables))]
        if len(rows) < 2 or rows[0][1] not in (numbered, ["", *numbered]):
            return 0
        has_index = not rows[0][1][0] and bool(rows[1][1][0])
        if has_index or not all(v.lower <= n <= v.upper for n, v in enumerate(self._variables)):
            del rows[0]
        elif len(numbered) > 3 or any(len(cell) > 12 for cell in rows[1][1]):
            raise Unreadable(
                "It may be a design or number the columns. Put the variables' names above it, or "
                "in its place.",
                rows[0][0],
            )
        return int(has_index)

    def _rows(self, start: int) -> Iterator[Line]:
        """The rows after line `start` that are not empty."""
        lines = (_spaced(line, self.delimiter) + "\n" for line in self._lines[start:])
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        number = start + 1
        try:
            for row in reader:
                cells = [tidy(cell) for cell in row]
                if any(cells):
                    yield number, cells
                number = start + reader.line_num + 1
        except csv.Error as error:
            raise Unreadable(f"Its quotation marks do not pair up ({error}).", number) from None

    def _fit(self, delimiter: str) -> tuple[int, int]:
        rows = [_split(line, delimiter) for _, line in self._head[-20:]]
        cells = [cell for row in rows for cell in row]
        sound = sum(self._is_values(row) and not any(map(_is_broken_number, row)) for row in rows)
        return sound, sum(map(self._is_value, cells)) - sum(map(_is_broken_number, cells))

    def _is_value(self, cell: str) -> bool:
        return is_number(cell) or option_key(cell) in self._options

    def _is_values(self, cells: list[str]) -> bool:
        """Whether the row has enough values for a design, and little else."""
        values = sum(map(self._is_value, cells))
        return values >= len(self._variables) and 2 * values > sum(map(bool, cells))

    def _is_units(self, cells: list[str]) -> bool:
        """Whether each cell fits its variable's unit, or one names it and none is a value."""
        fitting = [c for c, v in zip(cells, self._variables, strict=True) if is_unit(c, v)]
        if len(fitting) == len(cells):
            return any(cells)
        return any(cell.strip("()[] -") for cell in fitting) and not any(map(self._is_value, cells))

    def _is_comment(self, cells: list[str]) -> bool:
        """An option's name may begin with the same sign, and so does a spreadsheet's error."""
        first = cells[0]
        if not first.startswith(("#", "%", "//", "```")):
            return False
        return not self._is_value(first) and not _SHEET_ERROR.match(first)


def _label_or_comment(cell: str, line: int) -> Unreadable:
    return Unreadable(
        f"{cell} may be a label or start a comment. To solve the row, take the {cell[0]} off its "
        "label; to leave it out, delete it.",
        line,
    )


def _is_broken_number(cell: str) -> bool:
    """Such as 0.1.2, nan or #N/A: no value, but no title or name either."""
    like_number = re.fullmatch(r"[-+.,;|\s]*\d[-+.,;|\d\se]*|[+-]?(nan|inf)", cell, re.IGNORECASE)
    is_date = re.match(r"\d{4}-\d\d-\d\d", cell)
    return bool((like_number and not is_date and not is_number(cell)) or _SHEET_ERROR.match(cell))


def _spaced(line: str, delimiter: str) -> str:
    return " ".join(line.split()) if delimiter == " " else line


def _split(line: str, delimiter: str) -> list[str]:
    lines = [_spaced(line, delimiter)]
    try:
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # The whole line is one huge cell, so this is not its delimiter.
        return []
    return [tidy(cell) for cell in cells]
