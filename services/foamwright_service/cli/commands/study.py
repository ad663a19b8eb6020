import contextlib
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from foamwright.errors import require_extra
from foamwright_service.cli import options
from foamwright_service.cli.searching import client_for

if TYPE_CHECKING:
    from foamwright import Client
    from foamwright_optimisers import Run
    from foamwright_optimisers.study import Study

# Each run is a process of about 100 MB.
_MOST_JOBS_BY_DEFAULT = 64


def command(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The study.", show_default=False)],
    results: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            file_okay=False,
            help="Where the runs and the report go. Default: FILE-results, beside the file.",
        ),
    ] = None,
    jobs: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Runs at once. Default: enough to keep the workers busy."),
    ] = None,
    report_only: Annotated[
        bool, Option("--report-only", help="Run nothing; report on the runs finished so far.")
    ] = False,
    url: options.Url = None,
    token: options.Token = None,
    workers: options.Workers = None,
    data_dir: options.DataDir = None,
    problems: options.Problems = None,
) -> None:
    """Compare methods over seeds and problems, and write a report. Start it again to resume."""
    require_extra("optimise", "This command", "scipy", "sklearn", "threadpoolctl", "matplotlib")
    from foamwright_optimisers import OptimiserError
    from foamwright_optimisers.study import UnfinishedRuns, finished_runs, load_study

    study = load_study(file, results)
    # A report alone needs no server, but one that is named can draw the best design.
    is_alone = report_only and not (url or os.getenv("FOAMWRIGHT_URL"))
    with (
        contextlib.nullcontext()
        if is_alone
        else client_for(study.problems, url, token, workers, data_dir, problems)
    ) as client:
        try:
            runs = finished_runs(study) if report_only else _run(study, client, jobs, workers)
        except UnfinishedRuns:
            # The runs that did finish are worth a look, if there is a seed to compare them on.
            with contextlib.suppress(OptimiserError):
                _report(study, finished_runs(study), client)
            raise
        _report(study, runs, client)


def _run(
    study: "Study", client: "Client | None", jobs: int | None, workers: int | None
) -> "list[Run]":
    from foamwright import Progress
    from foamwright_optimisers.service_target import slots
    from foamwright_optimisers.study import run_study
    from foamwright_service.cli.display import progress_bar

    if jobs is None:
        if client:
            # Half as many again as the workers, since a run leaves its worker idle while it thinks.
            jobs = math.ceil(1.5 * (workers or slots(client)))
        else:
            jobs = workers or os.cpu_count() or 1
        jobs = min(jobs, _MOST_JOBS_BY_DEFAULT)
    with progress_bar(study.title) as report:
        return run_study(
            study,
            client,
            jobs=jobs,
            on_progress=lambda spent, total: report(Progress(spent, total)),
        )


def _report(study: "Study", runs: "list[Run]", client: "Client | None") -> None:
    from foamwright_optimisers.report.study_tables import summary
    from foamwright_optimisers.report.tables import as_text
    from foamwright_optimisers.report.writer import compare, write_report

    path = write_report(study, runs, client)
    for comparison in compare(study, runs):
        table = summary(comparison, study.checkpoints[-1])
        print(f"{comparison.problem.name}: {as_text(table)}\n")
    print(f"Report: {path}")
