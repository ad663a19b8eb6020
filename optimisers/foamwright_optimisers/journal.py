"""A run as rows of JSON, which a file and a server store alike.

The first row, the head, holds the format, the problem and the first settings. A row follows for
each entry. Rows are only ever added, so a kill loses at most the one that was being written.

Format 1 has only records, each with a bare `objective`, and a last row that holds the
confirmation too.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from foamwright.model import Activity, Origin, ProblemDescription, Record
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.runs import Asked, Ended, Entry, Extended, Run
from foamwright_optimisers.settings import Settings

FORMAT = 2

Row = dict[str, Any]


class Status(NamedTuple):
    """What a run is doing, how many designs it waits for, and why they may be slow."""

    activity: Activity
    pending: int = 0
    notice: str | None = None


#: Is called whenever a run has grown, and every few seconds while it waits.
Follower = Callable[[Run, Status], None]


def head_of(run: Run) -> Row:
    return {
        "format": FORMAT,
        "problem": run.problem.to_json(),
        "settings": vars(run.settings) | {"budget": run.first_budget},
        "label": run.label,
        "prepared": run.prepared,
        "versions": run.versions,
        "search": run.search,
    }


def row_of(entry: Entry) -> Row:
    match entry:
        case Record():
            fields = entry.to_json()
            del fields["feasible"]
            return {name: value for name, value in fields.items() if value not in (None, [], {})}
        case Asked():
            return {"asked": entry.n}
        case Extended():
            return {"extended_from": entry.was, "budget": entry.budget}
        case Ended():
            return {"finished": True, "measures": entry.measures}


def encoded(value: object, *, strict: bool = True) -> bytes:
    """Unless it is `strict`, what JSON cannot hold, such as a function, is given by its `repr`."""

    def plain(other: object) -> Any:
        if isinstance(other, np.generic | np.ndarray):
            return other.tolist()
        if strict:
            raise OptimiserError(
                f"A saved run cannot hold {other!r}. Give notes and measures as JSON."
            )
        return repr(other)

    return json.dumps(value, separators=(",", ":"), default=plain).encode()


def run_from(rows: Iterable[Row], source: object) -> Run:
    """`source` is named if the format is a later one."""
    head, *others = rows
    if head["format"] not in (1, FORMAT):
        raise OptimiserError(
            f"{source} has format {head['format']}, and this Foamwright reads up to format "
            f"{FORMAT}. Use the version that wrote it."
        )
    run = Run(
        problem=ProblemDescription.from_json(head["problem"]),
        settings=Settings(**head["settings"]),
        label=head["label"],
        prepared=head["prepared"],
        versions=head.get("versions", {}),
        search=head.get("search"),
    )
    for row in others:
        for entry in _entries_in(row):
            run.add(entry)
    return run


def _entries_in(row: Row) -> Iterator[Entry]:
    if "asked" in row:
        yield Asked(row["asked"])
    elif "extended_from" in row:
        yield Extended(row["extended_from"], row["budget"])
    elif "finished" in row:
        if row.get("confirmed"):
            yield Record.from_json(row["confirmed"] | {"origin": Origin.CONFIRMATION})
        yield Ended(row["measures"])
    else:
        yield Record.from_json(row)
