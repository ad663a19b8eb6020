"""A table as LaTeX that needs no package, and fits the page of an `article`.

Long text is wrapped. A table that is still too wide or too long goes on in further floats.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from foamwright_optimisers.report.blocks import Table
from foamwright_optimisers.report.latex_text import escaped, width_em
from foamwright_optimisers.report.tables import shown

# What the page holds at \footnotesize, beside a caption, whether the class has 10, 11 or 12 pt.
_PAGE_EM = 38.5
_PAGE_LINES = 38
_GAP_EM = 0.8
#: The widths at which to wrap text, tried in turn until the table fits.
_TEXT_EMS = (36, 24, 18, 14, 11, 9)
# LaTeX stops if too many floats wait for a page.
_MOST_WAITING_FLOATS = 16

#: The lines of each of its cells.
Row = list[list[str]]


def as_latex(table: Table) -> str:
    for text_em in _TEXT_EMS:
        header, *rows = _wrapped_rows(table, text_em)
        columns = zip(header, *rows, strict=True)
        widths = [max(width_em(line) for cell in column for line in cell) for column in columns]
        if _fits(widths):
            break
    parts = [
        [[row[index] for index in group] for row in [header, *page]]
        for group in _column_groups(widths, table.keys)
        for page in _pages(rows, _PAGE_LINES - max(map(len, header)))
    ]
    lines = []
    for number, part in enumerate(parts, 1):
        which = f" Part {number} of {len(parts)}." if len(parts) > 1 else ""
        lines += _float(table.caption + which, *part)
        if number % _MOST_WAITING_FLOATS == 0:
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _wrapped_rows(table: Table, text_em: float) -> list[Row]:
    """The header first. A number is never broken, and a heading takes no more room than it must."""
    rows = [
        [
            _wrapped(text, text_em) if isinstance(cell, str) else [text]
            for cell, text in zip(cells, texts, strict=True)
        ]
        for cells, texts in zip(table.rows, shown(table), strict=True)
    ]
    header = []
    for index, heading in enumerate(table.header):
        unbroken = [*heading.split(), *(line for row in rows for line in row[index])]
        header.append(_wrapped(heading, max(text_em - _TEXT_EMS[-1], *map(width_em, unbroken))))
    return [header, *rows]


def _wrapped(text: str, most_em: float) -> list[str]:
    """Broken between words, or inside one that is too long for a line."""
    lines = [""]
    for char in text:
        if width_em(lines[-1] + char) > most_em:
            kept, space, word = (lines[-1] + char).rpartition(" ")
            lines[-1:] = [kept, word] if space else [lines[-1], char]
        else:
            lines[-1] += char
    return lines


def _fits(widths: Sequence[float]) -> bool:
    return sum(widths) + _GAP_EM * len(widths) <= _PAGE_EM


def _column_groups(widths: Sequence[float], keys: int) -> Iterator[list[int]]:
    """Each begins with the key columns."""
    group = list(range(keys))
    for index in range(keys, len(widths)):
        if len(group) > keys and not _fits([widths[each] for each in [*group, index]]):
            yield group
            group = list(range(keys))
        group.append(index)
    yield group


def _pages(rows: Sequence[Row], most_lines: int) -> Iterator[list[Row]]:
    page: list[Row] = []
    used = 0
    for row in rows:
        if page and used + max(map(len, row)) > most_lines:
            yield page
            page = []
            used = 0
        page.append(row)
        used += max(map(len, row))
    yield page


def _float(caption: str, header: Row, *rows: Row) -> list[str]:
    return [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\footnotesize\setlength{{\tabcolsep}}{{{_GAP_EM / 2}em}}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\hline",
        *_lines(header),
        r"\hline",
        *(line for row in rows for line in _lines(row)),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]


def _lines(row: Row) -> list[str]:
    return [" & ".join(map(escaped, line)) + r" \\" for line in zip_longest(*row, fillvalue="")]
