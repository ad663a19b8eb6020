"""A table as CSV and as plain text."""

import csv
import io
import math

from foamwright.files.export import inert
from foamwright_optimisers.report.blocks import Cell, Table


def shown(table: Table) -> list[list[str]]:
    """The rows as a reader sees them."""
    return [[_shown(cell, table.digits) for cell in row] for row in table.rows]


def as_csv(table: Table) -> str:
    """With every digit."""
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in [table.header, *table.rows])
    return text.getvalue()


def as_text(table: Table) -> str:
    rows = [list(table.header), *shown(table)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [table.caption]
    for name, *cells in rows:
        numbers = map(str.rjust, cells, widths[1:])
        lines.append("  ".join([name.ljust(widths[0]), *numbers]))
    return "\n".join(lines)


def _shown(cell: Cell, digits: int) -> str:
    if not isinstance(cell, float):
        return "–" if cell is None else str(cell)
    if math.isnan(cell):
        return "–"
    if math.isinf(cell):
        return "∞" if cell > 0 else "-∞"
    if digits >= 17:
        return repr(float(cell))
    if cell == 0 or 10 ** (digits - 1) <= abs(cell) < 1e7:
        return f"{cell + 0.0:.0f}"
    return f"{cell:#.{digits}g}".removesuffix(".")  # with trailing zeros, so columns line up
