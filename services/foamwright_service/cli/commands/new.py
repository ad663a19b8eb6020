"""`foamwright new`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer


def command(
    case_dir: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="A working OpenFOAM case.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            file_okay=False,
            help="The problem's folder.",
            show_default="CASE-problem",
        ),
    ] = None,
) -> None:
    """Draft a problem.toml for an existing case, in a new folder. The case is only read."""
    from foamwright_service.errors import ProblemError
    from foamwright_service.problems.catalogue import BUILT_IN, name_for
    from foamwright_service.problems.draft import draft
    from foamwright_service.problems.toml_file import FILE_NAME

    case, here = case_dir.resolve(), Path.cwd()
    parent = case.parent if here.is_relative_to(case) else here
    folder = (output or parent / f"{case.name}-problem").resolve()
    name = name_for(case)
    name = f"my-{name}" if (BUILT_IN / name / FILE_NAME).exists() else name
    # A neighbour is named relatively, so that the two can move together.
    is_near = case.is_relative_to(folder.parent)
    text = draft(case, name, os.path.relpath(case, folder) if is_near else str(case))
    if (folder / FILE_NAME).exists():
        raise ProblemError("exists already. Choose another --output.", str(folder / FILE_NAME))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FILE_NAME).write_text(text, "utf-8")
    typer.echo(f"Wrote {folder / FILE_NAME}. Edit it, then try it:")
    typer.echo(f"  foamwright check {shlex.quote(os.path.relpath(folder))}")
