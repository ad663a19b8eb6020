from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from foamwright.errors import NotFound, RequestError, require_extra
from foamwright.replacing import replacing
from foamwright_service.cli import options
from foamwright_service.cli.session import open_client

if TYPE_CHECKING:
    from foamwright import Client
    from foamwright.model import Search
    from foamwright_optimisers import Run


def command(
    subject: Annotated[
        str | None,
        Argument(
            metavar="[SEARCH|PROBLEM|RUN.jsonl]",
            help="A search's id, a problem, or a saved run. Default: the latest search.",
            show_default=False,
        ),
    ] = None,
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", dir_okay=False, help="Where to write it."),
    ] = Path("report.html"),
    fidelity: Annotated[
        str | None,
        Option(metavar="NAME", help="Of a problem's evaluations. Default: the commonest."),
    ] = None,
    tag: Annotated[
        str | None, Option(metavar="TEXT", help="Only a problem's evaluations with this tag.")
    ] = None,
    url: options.Url = None,
    token: options.Token = None,
    workers: options.Workers = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Write one HTML page about a search, or about a problem's stored evaluations."""
    require_extra("optimise", "This command", "scipy", "sklearn", "threadpoolctl", "matplotlib")
    from foamwright_optimisers import read_run
    from foamwright_optimisers.report.search import search_report

    saved = None
    if subject and (subject.endswith(".jsonl") or Path(subject).is_file()):
        _refuse_filters(fidelity, tag)
        saved = read_run(subject)
        if output.exists() and output.samefile(subject):
            raise RequestError(f"{output} is the run itself. Give the report another name.")
    # Opened first, so that a place that cannot be written is found before the work is done.
    with replacing(output) as file:
        if saved and not any(record.id for record in saved.records):
            text = search_report(saved)  # No server has pictures of a cheap problem.
        else:
            with open_client(url, token, workers, data_dir, problems) as client:
                run, search = (saved, None) if saved else _fetch(client, subject, fidelity, tag)
                text = search_report(run, client, search)
        file.write(text.encode())
    print(f"Report: {output}")


def _fetch(
    client: "Client", subject: str | None, fidelity: str | None, tag: str | None
) -> "tuple[Run, Search | None]":
    from foamwright_optimisers import fetch_run

    if subject is None:
        searches = client.searches()
        if not searches:
            raise RequestError("There is no search yet. Name a problem, or run optimise.")
        subject = searches[0].id
    try:
        search = client.get_search(subject)
    except NotFound:
        return _stored(client, subject, fidelity, tag), None
    _refuse_filters(fidelity, tag)
    return fetch_run(client, search.id), search


def _stored(client: "Client", name: str, fidelity: str | None, tag: str | None) -> "Run":
    from foamwright_optimisers import run_of_evaluations

    try:
        known = client.problem(name).fidelities
    except NotFound as error:
        error.args = (f"{name!r} is no search's id, and no saved run. {error}",)
        raise
    if fidelity and fidelity not in known:
        raise RequestError(f"{name} has no fidelity {fidelity!r}. Choose from {', '.join(known)}.")
    runs = [
        run_of_evaluations(client, name, each, tag) for each in ([fidelity] if fidelity else known)
    ]
    run = max(runs, key=lambda each: len(each.records))
    if not run.records:
        at = f" at {fidelity}" if fidelity else ""
        tagged = f" with the tag {tag!r}" if tag else ""
        raise RequestError(f"The present version of {name} has no stored verdict{at}{tagged}.")
    return run


def _refuse_filters(fidelity: str | None, tag: str | None) -> None:
    if fidelity or tag:
        raise RequestError("--fidelity and --tag choose among a problem's evaluations. Name one.")
