from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foamwright.errors import NotFound
from foamwright_service.cli import options
from foamwright_service.cli.session import open_client


def command(
    identity: Annotated[str, Argument(metavar="EVALUATION", help="An evaluation's id.")],
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Such as log or case.tar.gz. Default: all."),
    ] = None,
    folder: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            file_okay=False,
            help="Where to put them. Default: a folder named after the id.",
        ),
    ] = None,
    only_list: Annotated[bool, Option("--list", help="Print their names instead.")] = False,
    url: options.Url = None,
    token: options.Token = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Download an evaluation's log, geometry, residuals and case."""
    with open_client(url, token, None, data_dir, problems) as client:
        evaluation = client.evaluation(identity)
        if only_list:
            for name in evaluation.artefacts:
                print(name)
            return
        if not (names or evaluation.artefacts):
            state = evaluation.reason or evaluation.state
            raise NotFound(f"Evaluation {identity} ({state}) has no artefacts.")
        folder = folder or Path(Path(evaluation.id).name)
        folder.mkdir(parents=True, exist_ok=True)
        for name in names or evaluation.artefacts:
            print(client.download(evaluation, name, folder), flush=True)
