"""Arguments and options that several commands share. Each option defaults to None or False."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ProblemName = Annotated[
    str, Argument(metavar="PROBLEM", help="A name from `foamwright problems`.", show_default=False)
]
Url = Annotated[
    str | None,
    Option(
        "--url",
        metavar="URL",
        help="Use this server, not an embedded one. Default: FOAMWRIGHT_URL.",
    ),
]
Token = Annotated[
    str | None,
    Option("--token", metavar="TOKEN", help="The server's token. Default: FOAMWRIGHT_TOKEN."),
]
Workers = Annotated[
    int | None,
    Option("--workers", metavar="N", min=1, help="Embedded: solves at once. Default: the cores."),
]
DataDir = Annotated[
    Path | None,
    Option(
        "--data-dir",
        metavar="DIR",
        file_okay=False,
        help="Embedded: where results are kept. Default: FOAMWRIGHT_DATA_DIR.",
    ),
]
Problems = Annotated[
    list[Path] | None,
    Option(
        "--problems",
        metavar="DIR",
        exists=True,
        file_okay=False,
        help="Embedded: a problem of your own, or a folder of them. May be repeated.",
    ),
]
Fidelity = Annotated[
    str | None,
    Option("--fidelity", metavar="F", help="standard (the default), reference or coarse."),
]
Tag = Annotated[
    str | None, Option("--tag", metavar="TEXT", help="A label to find the evaluations by.")
]
Winner = Annotated[
    Path | None,
    Option(
        "--winner",
        metavar="DIR",
        file_okay=False,
        help="Save the best design's case, shapes and pictures here.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object per line, and nothing else.")]
Output = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Save the results as .csv, .tsv, .jsonl, .json, .parquet or .xlsx.",
    ),
]
