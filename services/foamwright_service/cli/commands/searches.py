import json
import sys
from typing import Annotated

from typer import Argument, Exit, Option

from foamwright.errors import RequestError, require_extra
from foamwright_service.cli import options
from foamwright_service.cli.session import is_embedded, open_client


def command(
    identity: Annotated[
        str | None, Argument(metavar="[SEARCH]", help="A search's id. Default: list them all.")
    ] = None,
    follow: Annotated[
        bool, Option("--follow", help="Wait until it ends. Ctrl-C leaves a server running it.")
    ] = False,
    stop: Annotated[bool, Option("--stop", help="Stop it, and keep what it has found.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on after a stop or a fault.")] = False,
    budget: Annotated[
        int | None, Option(metavar="N", min=1, help="Extend it to this many solver runs in all.")
    ] = None,
    winner: options.Winner = None,
    as_json: options.Json = False,
    url: options.Url = None,
    token: options.Token = None,
    workers: options.Workers = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """List the searches; or show, follow, stop or extend one."""
    require_extra("optimise", "This command", "scipy", "threadpoolctl")
    from foamwright_service.cli.optimising import on_server
    from foamwright_service.cli.optimising.background import carry_on_in_background
    from foamwright_service.cli.optimising.winner import save_winner

    goes_on = resume or budget is not None
    if identity is None and (follow or stop or goes_on or winner):
        raise RequestError("Say which search. `foamwright searches` lists their ids.")
    if stop and goes_on:
        raise RequestError("Give either --stop, or --resume or --budget.")
    with open_client(url, token, workers, data_dir, problems) as client:
        if identity is None:
            searches = client.searches()
            if as_json:
                sys.stdout.writelines(f"{json.dumps(each.to_json())}\n" for each in searches)
            else:
                print(on_server.table(searches) if searches else "There are no searches yet.")
            return
        search = client.get_search(identity)
        if stop:
            search.stop()
        if goes_on:
            search.extend(budget)
        if follow:
            on_server.follow(search)
        print(json.dumps(search.to_json()) if as_json else on_server.described(search), flush=True)
        for path in save_winner(client, search, winner) if winner else ():
            print(f"{'saved':<10}  {path}", file=sys.stderr if as_json else sys.stdout)
    if goes_on and not search.finished and is_embedded(url):
        carry_on_in_background(search.id, workers, data_dir, problems)
    if follow and search.error:
        raise Exit(1)
