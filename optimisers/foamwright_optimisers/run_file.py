"""A run on disk: JSON lines that are only ever appended to, so a kill loses one line at most.

The first line holds the format, the problem and the settings. One line follows for each record.
The last, once the run has finished, holds its measures and the confirmed winner.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.runs import Record, Run, Settings

FORMAT = 1


def read_run(path: Path | str) -> Run:
    """The run in a file, finished or not."""
    # Whatever follows the last newline was cut short by a kill.
    lines = Path(path).read_bytes().split(b"\n")[:-1]
    try:
        head, *rows = map(json.loads, lines)
        if (version := head.pop("format")) != FORMAT:
            raise OptimiserError(
                f"{path} has format {version}, and this Foamwright reads format {FORMAT}. "
                "Use the version that wrote it."
            )
        run = Run(**head | {"settings": Settings(**head["settings"])})
        if rows and rows[-1].get("finished"):
            end = rows.pop()
            run.finished, run.measures = True, end["measures"]
            run.confirmed = end["confirmed"] and Record(**end["confirmed"])
        run.records = [Record(**row) for row in rows]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise OptimiserError(
            f"{path} is not a run file, or is damaged ({error}). Move it away to run afresh."
        ) from error
    return run


def begin(path: Path, run: Run) -> None:
    """Write an unfinished run, replacing the file at one stroke."""
    head = {
        "format": FORMAT,
        "problem": run.problem,
        "settings": vars(run.settings),
        "label": run.label,
        "prepared": run.prepared,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    draft.write_bytes(_lines([head, *map(vars, run.records)]))
    draft.replace(path)


def append(path: Path, records: Iterable[Record]) -> None:
    with path.open("ab") as file:
        file.write(_lines(map(vars, records)))


def finish(path: Path, run: Run) -> None:
    confirmed = run.confirmed and vars(run.confirmed)
    with path.open("ab") as file:
        file.write(_lines([{"finished": True, "measures": run.measures, "confirmed": confirmed}]))


def _lines(rows: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()
