import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foamwright.errors import NotFound
from foamwright_service.cli import options
from foamwright_service.cli.session import open_client


def command(
    name: Annotated[
        str | None, Argument(metavar="[PROBLEM]", help="Only this problem's evaluations.")
    ] = None,
    output: options.Output = None,
    as_json: options.Json = False,
    tag: Annotated[str | None, Option(metavar="TEXT", help="Only those with this tag.")] = None,
    fidelity: Annotated[str | None, Option(metavar="F", help="Only this fidelity.")] = None,
    state: Annotated[
        str | None, Option(metavar="S", help="Only queued, running, done, failed or cancelled.")
    ] = None,
    reason: Annotated[
        str | None, Option(metavar="R", help="Only this verdict, such as diverged.")
    ] = None,
    feasible: Annotated[
        bool | None, Option("--feasible/--infeasible", help="Only one or the other.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Only the latest N.")] = None,
    url: options.Url = None,
    token: options.Token = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Write stored evaluations to a file, or print them as CSV."""
    from foamwright.files import export

    if output:
        export.writer_for(output)
    with open_client(url, token, None, data_dir, problems) as client:
        results = client.evaluations(
            name,
            tag=tag,
            fidelity=fidelity,
            state=state,
            reason=reason,
            feasible=feasible,
            limit=limit,
        )
        if name and not results:
            try:
                client.problem(name)  # A mistyped name must not pass for an empty store.
            except NotFound:
                if Path(name).suffix.lower() not in export.WRITERS:
                    raise
                remedy = f"To write to that file, give -o {name}"
                raise NotFound(f"There is no problem {name!r}. {remedy}") from None
    if output and not results and output.is_file():
        raise NotFound(
            f"No stored evaluation matches, so {output} is left as it is. Check the filters and "
            "the data folder."
        )
    if output:
        results.save(output)
        print(f"Wrote {len(results)} evaluations to {output}.", file=sys.stderr)
    if as_json or not output:
        export.WRITERS[".jsonl" if as_json else ".csv"](results, sys.stdout.buffer)
        sys.stdout.flush()
