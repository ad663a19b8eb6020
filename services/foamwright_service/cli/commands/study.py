import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from foamwright.errors import require_extra
from foamwright_service.cli import options
from foamwright_service.cli.commands.optimise import client_for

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
    from foamwright import Progress
    from foamwright_optimisers.service_target import slots
    from foamwright_optimisers.study import finished_runs, load_study, run_study
    from foamwright_service.cli.display import progress_bar

    study = load_study(file, results)
    if report_only:
        runs = finished_runs(study)
    else:
        with (
            client_for(study.problems, url, token, workers, data_dir, problems) as client,
            progress_bar(study.title) as report,
        ):
            # Half as many again as the workers, since a run leaves its worker idle while it thinks.
            busy = (3 * (workers or slots(client)) + 1) // 2 if client else os.cpu_count() or 1
            runs = run_study(
                study,
                client,
                jobs=jobs or min(busy, _MOST_JOBS_BY_DEFAULT),
                on_progress=lambda spent, total: report(Progress(spent, total)),
            )

    from foamwright_optimisers.report.tables import as_text
    from foamwright_optimisers.report.writer import compare, write_report

    path = write_report(study, runs)
    for comparison in compare(runs):
        table = comparison.summary(study.checkpoints[-1])
        print(f"{comparison.problem['name']}: {as_text(table)}\n")
    print(f"Report: {path}")
