"""`foamwright check`."""

import reprlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from foamwright.model import Result
    from foamwright_service.problems.problem import Problem

_TRIALS_CPU_S = 300


def command(
    problem_dir: Annotated[
        Path, typer.Argument(exists=True, help="The folder that holds problem.toml.")
    ],
    fidelity: Annotated[str, typer.Option(help="Which fidelity to run.")] = "standard",
    keep: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Save the solved case as this .tar.gz.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Do not try whether each variable has an effect.")
    ] = False,
) -> None:
    """Solve a problem's example design, try each variable, and explain what is wrong."""
    import os
    import shutil
    import tempfile

    from rich.console import Console

    from foamwright.replacing import replacing, require_writable
    from foamwright_service import artefacts
    from foamwright_service.catalogue import Source
    from foamwright_service.errors import Fault, ProblemError
    from foamwright_service.problems import advice
    from foamwright_service.problems.toml_file import FILE_NAME
    from foamwright_service.spelling import suggestion
    from foamwright_service.worker.attempt import run_attempt

    if problem_dir.is_file() and problem_dir.name != FILE_NAME:
        raise ProblemError(f"only a file named {FILE_NAME} is read. Rename it.", str(problem_dir))
    if keep:
        require_writable(keep)
    source = Source((problem_dir if problem_dir.is_dir() else problem_dir.parent).resolve())
    with Console(stderr=True).status("Reading the problem"):
        problem = source.problem()
    if fidelity not in problem.fidelities:
        hint = suggestion(fidelity, list(problem.fidelities))
        raise ProblemError(f"has no fidelity {fidelity}. {hint}", str(source.folder / FILE_NAME))
    if problem.was_tuned and not problem.tuning:
        typer.echo(
            "Warning: the problem has been edited since it was tuned, so it is solved as you wrote "
            "it. Run `foamwright tune` again.",
            err=True,
        )
    pairs = zip(problem.spec.variables, problem.example, strict=True)
    typer.echo(f"{problem.name}: {', '.join(f'{name} = {value}' for name, value in pairs)}")
    try:
        with Console(stderr=True).status("Solving"):
            outcome = run_attempt(problem, problem.example, fidelity)
    except Fault as fault:
        typer.echo("\n".join([str(fault), *advice.for_fault(str(fault), source.locate)]), err=True)
        raise typer.Exit(1) from None
    typer.echo(f"{outcome.reason}: {outcome.evidence} ({outcome.cpu_s:.2f} s of CPU)")
    if keep and outcome.archive:
        with tempfile.NamedTemporaryFile() as packed, replacing(keep) as file:
            os.fchmod(file.fileno(), 0o600)  # as private as the most private case
            shutil.copyfileobj(outcome.archive, packed)
            packed.flush()
            file.writelines(artefacts.read(Path(packed.name), artefacts.CASE))
    if outcome.reason and not outcome.reason.is_solved:
        typer.echo(advice.FOR_VERDICT[outcome.reason], err=True)
        raise typer.Exit(1)
    _show(outcome)
    if not quick:
        with Console(stderr=True).status("Trying each variable"):
            _report_effects(problem, fidelity, outcome)


def _show(result: "Result") -> None:
    shown: dict[str, object] = {"objective": result.objectives[0]}
    if len(result.objectives) > 1:
        shown = {"objectives": result.objectives}
    shown |= result.outputs
    shown |= {f"margin of {limit}": margin for limit, margin in result.margins.items()}
    for name, value in shown.items():
        typer.echo(f"  {name} = {reprlib.repr(value)}")


def _report_effects(problem: "Problem", fidelity: str, example: "Result") -> None:
    from foamwright_service.errors import Fault
    from foamwright_service.worker import effects
    from foamwright_service.worker.attempt import run_attempt

    spent_s = 0.0
    for name, value, design in effects.trials(problem, fidelity):
        if spent_s > _TRIALS_CPU_S:
            typer.echo(
                f"After {spent_s:.0f} s of CPU, the variables from {name} on were not tried."
            )
            return
        try:
            moved = run_attempt(problem, design, fidelity)
        except Fault as fault:
            typer.echo(f"With {name} = {value}: {fault}", err=True)
            raise typer.Exit(1) from None
        spent_s += moved.cpu_s or 0.0
        if effects.is_unchanged(problem.fidelities[fidelity], name, example, moved):
            noise = effects.noise_of(moved)
            typer.echo(
                f"Warning: {name} changes nothing. With {name} = {value}, the outputs are the same"
                f"{f' to within {noise:.1%}' if noise else ''}. See that the "
                "solver uses the entry that it sets, and that its bounds are far enough apart.",
                err=True,
            )
