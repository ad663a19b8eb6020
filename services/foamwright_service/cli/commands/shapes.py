"""`foamwright shapes`."""

import os
from pathlib import Path
from typing import Annotated

import typer


def command(
    problem_dir: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="The folder of problem.toml.")
    ],
    designs: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many random designs to try.")
    ] = 20,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="The seed for those.")] = 0,
) -> None:
    """Save the baseline of a problem's shapes, draw their lattices and try their ranges.

    It meshes the case and solves nothing. Run it after an edit of the case's geometry, or to see
    an edited lattice.
    """
    from rich.console import Console

    from foamwright_service.catalogue import Source
    from foamwright_service.drafting import baselines
    from foamwright_service.errors import ProblemError

    source = Source(problem_dir.resolve())
    problem = source.problem()
    try:
        with Console(stderr=True).status("Meshing the case, and trying the ranges"):
            surveys = baselines.survey(problem, source.folder, designs, seed)
    except ProblemError as error:
        raise source.located(error) from None
    for survey in surveys:
        pictures = baselines.draw_lattices(survey.geometry, source.folder)
        for shape, path in zip(survey.geometry.shapes, pictures, strict=True):
            typer.echo(
                f"{shape.name}: a {shape.enclosure.kind} with {len(shape.controls)} variables, "
                f"drawn in {os.path.relpath(path)}"
            )
        for name, value in survey.measures.items():
            typer.echo(f"  {name} = {value:.8g}")
        if designs:
            what = "surface" if survey.geometry.shapes[0].spec.surface else "mesh"
            sound = designs - len(survey.objections)
            first = f" Of one that does not: {survey.objections[0]}" if survey.objections else ""
            typer.echo(f"{sound} of {designs} random designs give a sound {what}.{first}")
