import json
import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from foamwright.errors import RequestError, require_extra
from foamwright_service.cli import options
from foamwright_service.cli.searching import client_for
from foamwright_service.cli.session import is_embedded


class Feasibility(StrEnum):
    none = "none"
    offline = "offline"
    online = "online"


def command(
    name: options.ProblemName,
    budget: Annotated[
        int, Option(metavar="N", min=1, help="How many solver runs, failed ones included.")
    ],
    method: Annotated[
        str, Option(metavar="M", help="Such as lsade, tl-sslpso, de or random.")
    ] = "default",
    seed: Annotated[int, Option(metavar="S", min=0, help="For the method's random numbers.")] = 0,
    feasibility: Annotated[
        Feasibility, Option(help="Screen designs with a classifier trained before or as it goes.")
    ] = Feasibility.none,
    fidelity: options.Fidelity = None,
    baseline: Annotated[
        bool | None,
        Option(help="Begin with the problem's example, and report the gain over it. Default: yes."),
    ] = None,
    start: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Begin with the designs in this file."),
    ] = None,
    from_stored: Annotated[
        bool, Option("--from-stored", help="Learn from the problem's stored evaluations, for free.")
    ] = False,
    parallel: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Designs that the default method keeps under way. Default: its share of the "
            "workers, up to a quarter of the budget.",
        ),
    ] = None,
    batch: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Instead, propose N at once and wait for them all, so that the run repeats.",
        ),
    ] = None,
    coarse_cost: Annotated[
        float | None,
        Option(metavar="SHARE", help="Let the default method use coarse, at this share of a run."),
    ] = None,
    confirm: Annotated[
        bool, Option(help="Solve the winner, or the front, again at reference.")
    ] = True,
    save: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Record the run here; or resume or extend it."),
    ] = None,
    detach: Annotated[
        bool, Option("--detach", help="Have the server run it, and print its id at once.")
    ] = False,
    winner: options.Winner = None,
    tag: options.Tag = None,
    as_json: options.Json = False,
    url: options.Url = None,
    token: options.Token = None,
    workers: options.Workers = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Search for a problem's best design. Cheap problems, such as ackley-10, work too."""
    require_extra("optimise", "This command", "scipy", "sklearn", "threadpoolctl")
    from foamwright.files.designs import read_designs
    from foamwright_optimisers import ServiceTarget, Settings
    from foamwright_optimisers.service_target import find_target
    from foamwright_service.cli.optimising import in_process, on_server
    from foamwright_service.cli.optimising.background import carry_on_in_background
    from foamwright_service.cli.optimising.winner import save_winner

    if detach and (save or winner):
        raise RequestError(
            "A detached search is kept by the server, so it takes no --save or --winner. "
            "`foamwright searches ID --winner DIR` saves its winner."
        )
    settings = Settings(
        method=method,
        budget=budget,
        seed=seed,
        fidelity=fidelity or "standard",
        feasibility=feasibility.value,
        coarse_cost=coarse_cost,
        confirm=confirm,
        from_stored=from_stored,
    )
    with client_for([name], url, token, workers, data_dir, problems) as client:
        target = find_target(name, client, tag)
        if (detach or from_stored or winner) and not isinstance(target, ServiceTarget):
            raise RequestError(
                f"{name} is a cheap problem, which runs in this process and stores nothing. "
                "Leave out --detach, --from-stored and --winner."
            )
        if start:
            settings = replace(settings, start=read_designs(start, target.description.variables))
        settings = in_process.with_defaults(
            settings, target, save, baseline=baseline, batch=batch, parallel=parallel
        )
        if client and detach:
            search = on_server.start(client, name, settings, tag)
        else:
            run = in_process.run_here(target, settings, save, as_json)
            summary = in_process.final_summary(run)
            out = sys.stderr if as_json else sys.stdout
            print(in_process.described(run, summary), file=out, flush=True)
            if run.problem.shapes and not winner:
                winner = (save.parent if save else Path()) / f"winner-{run.search}"
            if client and winner:
                for path in save_winner(client, summary, winner):
                    print(f"{'saved':<10}  {path}", file=out, flush=True)
            return
    if is_embedded(url):
        carry_on_in_background(search.id, workers, data_dir, problems)
    print(json.dumps(search.to_json()) if as_json else search.id)
    print(
        f"It has begun. Follow it with: foamwright searches {search.id} --follow", file=sys.stderr
    )
