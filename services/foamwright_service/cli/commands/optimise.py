import contextlib
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from foamwright.errors import FoamwrightError, require_extra
from foamwright_service.cli import options
from foamwright_service.cli.searching import client_for

if TYPE_CHECKING:
    from foamwright_optimisers import Run

# A batch is chosen before any of it is answered, so a short run must not be one or two batches.
_LEAST_BATCHES = 25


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
    seed: Annotated[int, Option(metavar="S", min=0, help="The same seed, the same run.")] = 0,
    feasibility: Annotated[
        Feasibility, Option(help="Screen designs with a classifier trained before or as it goes.")
    ] = Feasibility.none,
    fidelity: options.Fidelity = None,
    batch: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Designs that the default method proposes at once. Default: one for each "
            f"worker, up to 1/{_LEAST_BATCHES} of the budget.",
        ),
    ] = None,
    coarse_cost: Annotated[
        float | None,
        Option(metavar="SHARE", help="Let the default method use coarse, at this share of a run."),
    ] = None,
    confirm: Annotated[
        bool, Option(help="Evaluate the winner again at reference, if the problem has it.")
    ] = True,
    save: Annotated[
        Path | None,
        Option(metavar="FILE", dir_okay=False, help="Record the run here, or resume it from here."),
    ] = None,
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
    from dataclasses import replace

    from foamwright import Progress
    from foamwright_optimisers import ServiceTarget, Settings, drive
    from foamwright_optimisers.registry import method_class
    from foamwright_optimisers.run_file import begun_run
    from foamwright_optimisers.service_target import find_target, slots
    from foamwright_service.cli.display import progress_bar

    settings = Settings(
        method=method,
        budget=budget,
        seed=seed,
        fidelity=fidelity or "standard",
        feasibility=feasibility.value,
        coarse_cost=coarse_cost,
        confirm=confirm,
    )
    has_generations = method_class(method).generational
    with client_for([name], url, token, workers, data_dir, problems) as client:
        target = find_target(name, client, tag)
        if batch is None and save and (begun := begun_run(save)):
            batch = begun.settings.batch
        elif batch is None and isinstance(target, ServiceTarget) and not has_generations:
            batch = min(workers or slots(target.client), budget // _LEAST_BATCHES)
        with _best_if_stopped() as on_start, progress_bar(f"Optimising {name}") as report:
            run = drive(
                target,
                replace(settings, batch=batch or 1),
                path=save,
                on_status=lambda run, status: on_start(run),
                exact=False,
                on_evaluation=(lambda each: print(json.dumps(each.to_json()), flush=True))
                if as_json
                else None,
                on_progress=lambda spent: report(Progress(int(spent), budget)),
            )
    print(_summary(run), file=sys.stderr if as_json else sys.stdout)


@contextlib.contextmanager
def _best_if_stopped() -> "Iterator[Callable[[Run], None]]":
    """Ctrl-C or a fault, even in the confirmation, must not hide what the search has found."""
    started: list[Run] = []
    try:
        yield started.append
    except (KeyboardInterrupt, FoamwrightError):
        if started and started[0].records:
            print(f"Stopped early.\n{_summary(started[0])}", file=sys.stderr)
        raise


def _summary(run: "Run") -> str:
    reasons = Counter(record.reason for record in run.records).most_common()
    counts = ", ".join(f"{count} {reason}" for reason, count in reasons)
    batch = f", batch {run.settings.batch}" if run.settings.batch > 1 else ""
    lines = [
        ("problem", f"{run.problem.name} ({run.problem.aim})"),
        ("method", f"{run.label}, seed {run.settings.seed}{batch}"),
        ("spent", f"{run.spent:g} of {run.settings.budget} solver runs; designs: {counts}"),
        ("best", run.verdict()),
    ]
    if best := run.best:
        lines.append(("design", ",".join(map(str, run.named(best).values()))))
        lines += [("evaluation", best.id)] if best.id else []
    return "\n".join(f"{label:<10}  {text}" for label, text in lines)
