"""`foamwright tune`."""

from pathlib import Path
from typing import Annotated

import typer

from foamwright_service.cli import options


def command(
    problem_dir: Annotated[
        Path, typer.Argument(exists=True, help="The folder that holds problem.toml.")
    ],
    minutes: Annotated[
        float | None,
        typer.Option(min=0.001, help="Finish within this time on the clock.", show_default=False),
    ] = None,
    cpu_s: Annotated[
        float | None,
        typer.Option(min=0.1, help="Spend about this many seconds of CPU.", show_default=False),
    ] = None,
    tolerance: Annotated[
        float,
        typer.Option(min=0.01, max=5, help="The error of a typical design's outputs, in per cent."),
    ] = 0.5,
    again: Annotated[
        bool, typer.Option("--again", help="Tune it even if its tuning is up to date.")
    ] = False,
    workers: options.Workers = None,
) -> None:
    """Find a faster way to the same answers for a steady case, and save it with the problem.

    Afterwards `standard` is the fast recipe, and `reference` is the case as you wrote it.
    """
    from foamwright.errors import RequestError
    from foamwright_service.catalogue import BUILT_IN
    from foamwright_service.cli import tuning

    folder = (problem_dir if problem_dir.is_dir() else problem_dir.parent).resolve()
    if folder.is_relative_to(BUILT_IN.resolve()):
        raise RequestError("The built-in problems come with fast recipes of their own.")
    wall_s = 60 * minutes if minutes else None
    if not tuning.run(folder, workers, cpu_s, wall_s, tolerance / 100, again):
        raise typer.Exit(1)
