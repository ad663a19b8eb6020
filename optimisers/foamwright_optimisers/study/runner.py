"""Carries out a study."""

import contextlib
import multiprocessing
import os
from collections.abc import Callable, Iterator, MutableSequence
from concurrent.futures import FIRST_EXCEPTION, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foamwright.errors import EvaluationFailed
from foamwright_optimisers.driver import drive, method_for, stored_run
from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.locks import lock
from foamwright_optimisers.run_file import begun_run
from foamwright_optimisers.runs import Run, Settings
from foamwright_optimisers.service_target import ServiceTarget, find_target
from foamwright_optimisers.study.plan import Job, Study, no_repeats
from foamwright_optimisers.study.pool import pool
from foamwright_optimisers.targets import Target

if TYPE_CHECKING:
    from foamwright import Client

#: In a pool's process: how much each run has spent, which the parent adds up.
_spent: MutableSequence[float] = []


def run_study(
    study: Study,
    client: "Client | None" = None,
    *,
    jobs: int = 1,
    on_progress: Callable[[int, int], None] = lambda spent, total: None,
) -> list[Run]:
    """Do whatever runs are not finished, `jobs` at once, and return them all.

    A run's result depends on its settings alone, so neither `jobs` nor a restart changes it. A run
    that meets a fault does not stop the others; the error comes at the end.
    """
    with _locked(study.results):
        targets = {name: find_target(name, client) for name in study.problems}
        full_names = ((target.description["name"], name) for name, target in targets.items())
        no_repeats("problem", full_names, "Name each once.")
        for target in targets.values():
            for settings in study.methods.values():
                _check(target, settings)
        every = study.jobs()
        stored = (stored_run(targets[job.problem], job.settings, job.path) for job in every)
        work = [
            (job, client if isinstance(targets[job.problem], ServiceTarget) else None)
            for job, run in zip(every, stored, strict=True)
            if not (run and run.finished)
        ]
        total = sum(job.settings.budget for job in every)
        done = total - sum(job.settings.budget for job, _ in work)

        def report(spent: float) -> None:
            on_progress(done + int(spent), total)

        if min(jobs, len(work)) > 1:
            faults = _in_parallel(work, min(jobs, len(work)), report)
        else:
            faults = _in_turn(work, report)
    if faults := [fault for fault in faults if fault]:
        raise OptimiserError(
            f"{len(faults)} of {len(every)} runs did not finish. Mend the cause, and start the "
            "study again to resume them.\n" + "\n".join(map(str, faults[:5]))
        )
    return finished_runs(study)


def finished_runs(study: Study) -> list[Run]:
    """The study's runs that are on disk, finished, and made with its present settings."""
    runs = []
    for job in study.jobs():
        if (run := begun_run(job.path)) and run.finished:
            if run.settings != job.settings:
                raise SettingError(f"{job.path} was made with other settings than the study's.")
            run.label = job.label
            runs.append(run)
    return runs


def _check(target: Target, settings: Settings) -> None:
    """Raise now whatever is wrong with the settings, before anything is evaluated."""
    space = method_for(target, settings).space
    if settings.feasibility != "none":
        from foamwright_optimisers.feasibility import check  # scikit-learn is slow to import

        check(space, settings)


def _attempt(job: Job, client: "Client | None", report: Callable[[float], None]) -> str | None:
    """What went wrong, if it is a fault of this run alone."""
    try:
        target = find_target(job.problem, client, tag=f"{job.label} seed {job.settings.seed}")
        drive(target, job.settings, path=job.path, label=job.label, on_progress=report)
    except SettingError:
        raise
    except (EvaluationFailed, OptimiserError) as error:
        return f"{job.label} on {job.problem}, seed {job.settings.seed}: {error}"
    return None


def _in_turn(
    work: "list[tuple[Job, Client | None]]", report: Callable[[float], None]
) -> list[str | None]:
    faults, before = [], 0
    for job, client in work:
        faults.append(_attempt(job, client, lambda spent: report(before + spent)))  # noqa: B023
        before += job.settings.budget
    return faults


def _in_parallel(
    work: "list[tuple[Job, Client | None]]", size: int, report: Callable[[float], None]
) -> list[str | None]:
    spent: Any = multiprocessing.RawArray("d", len(work))
    try:
        with pool(size, _share, spent) as executor:
            futures = [executor.submit(_in_process, i, *each) for i, each in enumerate(work)]
            waiting = set(futures)
            while waiting:
                done, waiting = wait(waiting, 0.25, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                report(sum(spent))
    except BrokenProcessPool:
        raise OptimiserError(
            "A run's process died, perhaps for want of memory. Start the study again to resume, "
            "with fewer jobs."
        ) from None
    return [future.result() for future in futures]


def _share(spent: MutableSequence[float]) -> None:
    global _spent
    _spent = spent


def _in_process(index: int, job: Job, client: "Client | None") -> str | None:
    try:
        with client or contextlib.nullcontext():
            return _attempt(job, client, lambda spent: _spent.__setitem__(index, spent))
    except SystemExit:
        os._exit(1)  # The pool would catch it, and start the next run.


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("wb") as file:
        if not lock(file):
            raise SettingError(f"Another study is running in {folder}. Wait for it, or stop it.")
        yield
