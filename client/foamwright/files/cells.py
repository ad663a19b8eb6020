"""Values and column names, as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from foamwright.designs import VARIABLE_PREFIX
from foamwright.model import Variable

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_PERHAPS_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Thousands that cannot be decimals: set apart by a space, more than once, or before a decimal mark.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_WITH_UNIT = re.compile(r"(\S+?) ?(?:[(\[](.*)[)\]]|/ ?(.+))")
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "\ufeff": None, "\u200b": None, "\x1a": None, "\0": None}
    | {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789+-."}  # full-width forms
)


class Unreadable(Exception):
    """What is wrong with the input, and on which line if that is known."""

    def __init__(self, detail: str, line: int | None = None) -> None:
        super().__init__(detail)
        self.line = line


def tidy(cell: str) -> str:
    """Without padding, and without the marks that make a spreadsheet keep a cell as text."""
    text = (cell if cell.isprintable() and cell.isascii() else cell.translate(_TYPOGRAPHY)).strip()
    if text.startswith('="'):
        return text[1:].strip('"')
    return text.strip("'") if text.startswith("'") else text


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def _ungrouped(cell: str) -> str:
    grouped = _GROUPED.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped else cell


class Numbers:
    """Reads the cells of one file, which together show whether 1,234 is over a thousand.

    A point is trusted unless the file has decimal commas, or the semicolons that go with them.
    """

    def __init__(self, cells: Iterable[Any], has_semicolons: bool = False) -> None:
        self._decimal_marks: set[str] = set()
        for cell in cells:
            for mark in ".," if isinstance(cell, str) else "":
                is_news = mark in cell and mark not in self._decimal_marks
                if is_news and is_number(cell) and not _PERHAPS_THOUSANDS.fullmatch(cell):
                    self._decimal_marks.add(mark)
        if not self._decimal_marks and not has_semicolons:
            self._decimal_marks = {"."}

    def value(self, cell: Any, variable: Variable) -> Any:
        """A number if the cell holds one. Anything else is left for the check of the design."""
        if not isinstance(cell, str):
            return cell
        if variable.options and variable.option_number(cell) is not None:
            return cell
        if not is_number(cell):
            cell = _ungrouped(cell)
            if not is_number(cell):
                return cell
        if _PERHAPS_THOUSANDS.fullmatch(cell) and self._decimal_marks != {cell[-4]}:
            mark = cell[-4]
            whole = cell.replace(mark, "")
            if variable.lower <= int(whole) <= variable.upper:
                raise Unreadable(
                    f"{variable.name} is {cell}, where {mark!r} may mark decimals or thousands. "
                    f"Write {cell}0 or {whole}."
                )
        number = float(cell.replace(",", "."))
        return int(number) if cell.lstrip("+-").isdigit() and abs(number) < 2**53 else number


def find_columns(header: Sequence[str], variables: Sequence[Variable]) -> dict[str, int]:
    """The column of each variable that the header names. Case and a unit, as in X (m), may vary."""
    names = {variable.name for variable in variables}
    exact: dict[str, list[tuple[int, str]]] = {}
    loose: dict[str, list[tuple[int, str]]] = {}
    for column, cell in enumerate(header):
        name, unit = _name_and_unit(cell)
        exact.setdefault(name, []).append((column, unit))
        if name not in names:
            loose.setdefault(name.casefold(), []).append((column, unit))
    found: dict[str, int] = {}
    for variable in variables:
        name = variable.name
        matches = exact.get(VARIABLE_PREFIX + name) or exact.get(name) or loose.get(name.casefold())
        if not matches:
            continue
        matches = [match for match in matches if not match[1]] or matches
        (column, unit), *others = matches
        if others:
            raise Unreadable(
                f"Columns {column + 1} and {others[0][0] + 1} are both named {name}. Rename one."
            )
        require_unit(unit, variable)
        if column not in found.values():
            found[name] = column
    return found


def _name_and_unit(heading: str) -> tuple[str, str]:
    name = heading.lstrip("#% ")
    match = _WITH_UNIT.fullmatch(name)
    if not match:
        return name, ""
    return match[1], (match[2] or match[3] or "").strip()


def is_unit(cell: str, variable: Variable) -> bool:
    return _plain_unit(cell) in (_plain_unit(variable.unit), "-", "")


def require_unit(cell: str, variable: Variable, line: int | None = None) -> None:
    if variable.unit and not is_unit(cell, variable):
        raise Unreadable(
            f"The column {variable.name} is in {cell}, but the variable is in {variable.unit}. "
            "Convert its values, or drop the unit if it is the same.",
            line,
        )


def _plain_unit(unit: str) -> str:
    """m²/s, m^2/s and m2/s are one unit, and so are ° and deg."""
    plain = unicodedata.normalize("NFKC", unit.strip("()[] ").replace("°", "deg"))
    return plain.translate(_TYPOGRAPHY).replace("^", "")


def require_order(header: Sequence[str], variables: Sequence[Variable], line: int) -> None:
    """Refuses to take columns in order where a heading, such as flow_rate, suggests another."""
    names = {each.name.casefold(): each.name for each in variables}
    for cell, variable in zip(header, variables, strict=True):
        heading = re.split(r"[(\[]", cell.casefold())[0]
        words = [*re.findall(r"\w+", heading), *re.findall(r"\w+(?=_)|[^\W_]+", heading)]
        mentioned = [names[word] for word in words if word in names]
        if mentioned and variable.name not in mentioned:
            raise Unreadable(
                f"{cell} looks like {mentioned[0]}, but stands in the place of {variable.name}. "
                "Head each column with its variable's name.",
                line,
            )
