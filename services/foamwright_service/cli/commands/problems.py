import json
from typing import Annotated

from typer import Argument

from foamwright_service.cli import options
from foamwright_service.cli.session import open_client


def command(
    name: Annotated[
        str | None, Argument(metavar="[PROBLEM]", help="Show this problem's variables and outputs.")
    ] = None,
    as_json: options.Json = False,
    url: options.Url = None,
    token: options.Token = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """List the problems, or describe one."""
    with open_client(url, token, None, data_dir, problems) as client:
        from foamwright_service.cli import tables

        found = [client.problem(name)] if name else client.problems()
        if as_json:
            for problem in found:
                print(json.dumps(problem.json))
        elif name:
            tables.print_problem(found[0])
        else:
            tables.print_problems(found)
