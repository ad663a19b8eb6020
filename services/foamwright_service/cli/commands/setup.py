from pathlib import Path
from typing import Annotated

from typer import Option

from foamwright_service.errors import Fault


def command(
    conda_prefix: Annotated[
        Path | None,
        Option(
            "--repair",
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="Instead, mend the arithmetic of conda-forge's v2412 in your own environment.",
        ),
    ] = None,
) -> None:
    """Fetch OpenFOAM now, and check that it runs."""
    from foamwright_service.catalogue import Catalogue
    from foamwright_service.cli.display import download_bar
    from foamwright_service.foam import installation, repair
    from foamwright_service.worker.attempt import run_attempt

    if conda_prefix:
        repair.apply(conda_prefix)
        print(f"The OpenFOAM in {conda_prefix} is repaired.")
        return
    if installation.is_ready():
        found = installation.default()
    else:
        with download_bar(f"OpenFOAM {installation.VERSION}") as report:
            found = installation.default(report)
    installation.proven(found)
    print(f"OpenFOAM {found.version} is in {found.folder}.", flush=True)
    problem = Catalogue().get("pitzdaily")
    outcome = run_attempt(problem, problem.example, "coarse")
    if not outcome.feasible:
        raise Fault(f"A case that should converge gave {outcome.reason}. {outcome.evidence}")
    print(f"It solved a test case in {outcome.cpu_s:.2f} s. Try: foamwright evaluate pitzdaily")
