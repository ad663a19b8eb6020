"""A search that the command itself runs."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from foamwright.errors import FoamwrightError
from foamwright.model import Evaluation, Summary
from foamwright_optimisers import Run, ServiceTarget, Settings, Target, drive
from foamwright_optimisers.insight import sensitivities_of
from foamwright_optimisers.journal import Status
from foamwright_optimisers.pace import Pace
from foamwright_optimisers.run_file import begun_run
from foamwright_service.cli.optimising.findings import as_text, findings
from foamwright_service.cli.optimising.progress import following
from foamwright_service.cli.optimising.tuning_hint import TuningHint


def with_defaults(
    settings: Settings,
    target: Target,
    save: Path | None,
    *,
    baseline: bool | None,
    batch: int | None,
    parallel: int | None,
) -> Settings:
    """What the user has left open is as in the saved run, if there is one."""
    begun = begun_run(save) if save else None
    if baseline is None:
        baseline = begun.settings.baseline if begun else True
    if batch or parallel:
        return replace(settings, baseline=baseline, batch=batch or 1, parallel=parallel or 1)
    if begun:
        earlier = begun.settings
        return replace(settings, baseline=baseline, batch=earlier.batch, parallel=earlier.parallel)
    has_workers = isinstance(target, ServiceTarget)
    return replace(settings, baseline=baseline, parallel="auto" if has_workers else 1)


def run_here(target: Target, settings: Settings, save: Path | None, as_json: bool) -> Run:
    """Ctrl-C or a fault, even in the confirmation, does not hide what the search has found."""
    started: Run | None = None
    pace = Pace()
    hint = TuningHint(target.description, settings.fidelity, settings.budget)
    try:
        with following(target.description) as show:

            def on_status(run: Run, status: Status) -> None:
                nonlocal started
                started = run
                time_left_s = pace.time_left_s(run)

                def summarise() -> Summary:
                    return replace(run.summary(), activity=status.activity, time_left_s=time_left_s)

                show(summarise, settings.budget)

            def on_evaluation(evaluation: Evaluation) -> None:
                hint.consider(evaluation)
                if as_json:
                    _print_json(evaluation)

            return drive(
                target,
                settings,
                path=save,
                exact=False,
                on_evaluation=on_evaluation,
                on_status=on_status,
            )
    except (KeyboardInterrupt, FoamwrightError):
        if started and started.records:
            print(f"Stopped early.\n{described(started, started.summary())}", file=sys.stderr)
        raise


def final_summary(run: Run) -> Summary:
    return replace(run.summary(), sensitivities=sensitivities_of(run))


def described(run: Run, summary: Summary) -> str:
    settings = run.settings
    batch = f", batch {settings.batch}" if settings.batch > 1 else ""
    lines = [
        ("problem", f"{run.problem.name} ({run.problem.aim})"),
        ("method", f"{run.label}, seed {settings.seed}{batch}"),
        *findings(run.problem, settings.fidelity, settings.budget, summary),
    ]
    return as_text([*lines, ("search", run.search)] if run.search else lines)


def _print_json(evaluation: Evaluation) -> None:
    print(json.dumps(evaluation.to_json() | {"id": evaluation.id or None}), flush=True)
