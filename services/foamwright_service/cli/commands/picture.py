from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foamwright.errors import NotFound, RequestError
from foamwright_service.cli import options
from foamwright_service.cli.session import open_client


def command(
    identity: Annotated[str, Argument(metavar="EVALUATION", help="An evaluation's id.")],
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Such as flow or history. Default: all."),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A folder, or a .png file for one picture. Default: a folder named after the id.",
        ),
    ] = None,
    only_list: Annotated[bool, Option("--list", help="Print names and captions instead.")] = False,
    url: options.Url = None,
    token: options.Token = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Draw an evaluation's design, flow and convergence as PNG files."""
    is_file = output is not None and output.suffix.lower() == ".png"
    if output and output.suffix.lower() in (".jpg", ".jpeg", ".pdf", ".svg"):
        raise RequestError(f"Pictures are PNG, so {output} cannot be one. Name a .png or a folder.")
    if is_file and len(names or ()) > 1:
        raise RequestError(f"{output} can hold one picture. Name one, or give a folder.")
    with open_client(url, token, None, data_dir, problems) as client:
        captions = client.pictures(identity)
        if only_list:
            for name, caption in captions.items():
                print(f"{name:<{max(map(len, captions))}}  {caption}")
            return
        if not (names or captions):
            raise NotFound(f"Evaluation {identity} has no pictures.")
        output = output or Path(Path(identity).name)
        for name in names or list(captions)[: 1 if is_file else None]:
            picture = client.picture(identity, name)
            (output.parent if is_file else output).mkdir(parents=True, exist_ok=True)
            print(picture.save(output), flush=True)
