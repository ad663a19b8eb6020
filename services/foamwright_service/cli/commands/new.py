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
    shape: Annotated[
        str | None,
        typer.Option(
            metavar="PATCH[,PATCH…]",
            help="Vary the shape of these patches, or of an STL or OBJ file that the case meshes.",
        ),
    ] = None,
) -> None:
    """Draft a problem.toml for an existing case, in a new folder. The case is only read."""
    from rich.console import Console

    from foamwright_service.catalogue import BUILT_IN, name_for
    from foamwright_service.drafting import adjoint, outputs, trial, variable
    from foamwright_service.drafting.draft import Draft
    from foamwright_service.errors import ProblemError
    from foamwright_service.problems.toml_file import FILE_NAME

    case = case_dir.resolve()
    parent = case.parent if Path.cwd().is_relative_to(case) else Path.cwd()
    folder = (output or parent / f"{case.name}-problem").resolve()
    if (folder / FILE_NAME).exists():
        raise ProblemError("exists already. Choose another --output.", str(folder / FILE_NAME))
    name = name_for(case)
    if (BUILT_IN / name / FILE_NAME).exists():
        name = f"my-{name}"
    # A neighbour is named relatively, so that the two can move together.
    is_near = case.is_relative_to(folder.parent)
    path = os.path.relpath(case, folder) if is_near else str(case)

    status = Console(stderr=True).status("Running the case as far as its solver")
    with status, trial.inspected(case, needs_mesh=shape is not None) as inspected:
        draft = Draft(name, path, inspected.steps)
        if shape is None:
            variable.add_variable(draft, inspected)
            outputs.add_outputs(draft, inspected)
        else:
            from foamwright_service.drafting import baselines, shaped

            status.update("Fitting a lattice, and trying its ranges")
            geometry = shaped.add_shape(draft, inspected, shape)
        adjoint.keep_to_the_flow(draft, inspected)
    # The draft tells of the case, so it is no more readable than the case.
    folder.mkdir(case.stat().st_mode & 0o777 | 0o700, parents=True, exist_ok=True)
    (folder / FILE_NAME).write_text(draft.text(), "utf-8")
    if shape is not None:
        baselines.save(geometry, folder)
        [picture] = baselines.draw_lattices(geometry, folder)
        count = len(geometry.shapes[0].controls)
        typer.echo(f"The shape has {count} variables, which {picture} shows.")
    if inspected.unready:
        typer.echo(f"Drafted from the case's files alone. {inspected.unready}", err=True)
    typer.echo(f"Wrote {folder / FILE_NAME}. Edit it, then try it:")
    typer.echo(f"  foamwright check {shlex.quote(os.path.relpath(folder))}")
