"""Carries out a study."""

import contextlib
import multiprocessing
import os
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any, NamedTuple

from foamwright import Client
from foamwright.errors import EvaluationFailed, FoamwrightError
from foamwright_optimisers.driver import drive
from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.locks import lock
from foamwright_optimisers.preparing import method_for, space_for
from foamwright_optimisers.runs import Run
from foamwright_optimisers.service_target import ServiceTarget, find_target
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.study import baselines, folder
from foamwright_optimisers.study.own_methods import OwnMethod, is_own
from foamwright_optimisers.study.plan import Job, Study, refuse_repeats
from foamwright_optimisers.study.pool import Stopped, pool
from foamwright_optimisers.targets import Target

_MOST_FAULTS_SHOWN = 5

#: In a pool's process: how much each run has spent, which the parent adds up.
_spent: MutableSequence[float] = []

OnSpent = Callable[[float], None]


class UnfinishedRuns(OptimiserError):
    """Some runs met a fault. All the others have finished."""


class _Task(NamedTuple):
    """All that a process needs for one run."""

    job: Job
    client: Client | None
    methods_folder: Path


def run_study(
    study: Study,
    client: Client | None = None,
    *,
    jobs: int = 1,
    on_progress: Callable[[int, int], None] = lambda spent, total: None,
) -> list[Run]:
    """Do whatever runs are neither finished nor shipped, `jobs` at once, and return all that were
    made in the study's folder.

    A run's result depends on its settings alone, so neither `jobs` nor a restart changes it. A run
    that meets a fault does not stop the others; the error comes at the end.
    """
    with _locked(study.results):
        tasks, shipped = _plan(study, client)
        budget = study.checkpoints[-1]
        total = budget * (len(study.jobs()) - shipped)
        done = total - budget * len(tasks)

        def report(spent: float) -> None:
            on_progress(done + int(spent), total)

        if min(jobs, len(tasks)) > 1:
            outcomes = _in_parallel(tasks, min(jobs, len(tasks)), report)
        else:
            outcomes = _in_turn(tasks, report)
    faults = [fault for fault in outcomes if fault]
    if faults:
        raise UnfinishedRuns(
            f"{len(faults)} of {len(study.jobs())} runs did not finish. Mend the cause, and start "
            "the study again to resume them.\n" + "\n".join(faults[:_MOST_FAULTS_SHOWN])
        )
    return folder.finished_runs(study)


def _plan(study: Study, client: Client | None) -> tuple[list[_Task], int]:
    """The runs to make, and how many others are shipped. Every mistake is raised here."""
    targets = {name: find_target(name, client) for name in study.problems}
    refuse_repeats("problem", targets, lambda name: targets[name].description.name)
    revisions = {
        label: _checked_revision(settings, list(targets.values()), study.folder)
        for label, settings in study.methods.items()
    }
    every = study.jobs()
    to_run: set[Path] = set()
    shipped = 0
    for name, target in targets.items():
        own_jobs = [job for job in every if job.problem == name]
        unfinished = folder.unfinished_jobs(target.description, own_jobs, revisions)
        stand_ins = baselines.stand_ins(target.description, unfinished) if study.baselines else {}
        folder.keep_shipped(study, name, stand_ins.values())
        to_run |= {job.path for job in unfinished} - stand_ins.keys()
        shipped += len(stand_ins)
    served = {name for name, target in targets.items() if isinstance(target, ServiceTarget)}
    tasks = [
        _Task(job, client if job.problem in served else None, study.folder)
        for job in every
        if job.path in to_run
    ]
    return tasks, shipped


def _checked_revision(settings: Settings, targets: Sequence[Target], methods_folder: Path) -> str:
    """The method's revision, once its settings are known to suit every problem."""
    for target in targets:
        space = space_for(target, settings)
        if settings.feasibility != "none":
            from foamwright_optimisers.feasibility import check  # scikit-learn is slow to import

            check(space, settings)
    if is_own(settings.method):
        method = OwnMethod(settings.method, methods_folder)
        method.check(settings.options)
        return method.revision
    optimisers = [method_for(target, settings) for target in targets]
    return optimisers[0].revision


def _attempt(task: _Task, report: OnSpent) -> str | None:
    """What went wrong, if it is a fault of this run alone."""
    job = task.job
    target = find_target(job.problem, task.client, tag=f"{job.label} seed {job.settings.seed}")
    if is_own(job.settings.method):
        fault = _attempt_own(task, target, report)
        return fault and f"{job}: {fault}"
    try:
        drive(target, job.settings, path=job.path, label=job.label, on_progress=report)
    except SettingError:
        raise
    except (EvaluationFailed, OptimiserError) as error:
        return f"{job}: {error}"
    return None


def _attempt_own(task: _Task, target: Target, report: OnSpent) -> str | None:
    """Whatever the user's code raises, even by `sys.exit`, ends only this run."""
    job = task.job
    method = OwnMethod(job.settings.method, task.methods_folder)
    try:
        drive(
            target,
            job.settings,
            path=job.path,
            label=job.label,
            optimiser=method.create(space_for(target, job.settings), job.settings),
            on_progress=report,
        )
    except Stopped:
        raise
    except (EvaluationFailed, OptimiserError) as error:
        return method.explain(error)
    except FoamwrightError:
        raise  # The server is lost, for every run.
    except (Exception, SystemExit) as error:
        return method.explain(error)
    return None


def _in_turn(tasks: Sequence[_Task], report: OnSpent) -> list[str | None]:
    outcomes = []
    before = 0

    def report_in_all(spent: float) -> None:
        report(before + spent)

    for task in tasks:
        outcomes.append(_attempt(task, report_in_all))
        before += task.job.settings.budget
    return outcomes


def _in_parallel(tasks: Sequence[_Task], size: int, report: OnSpent) -> list[str | None]:
    spent: Any = multiprocessing.RawArray("d", len(tasks))
    try:
        with pool(size, _share, spent) as executor:
            futures = [executor.submit(_in_process, i, task) for i, task in enumerate(tasks)]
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


def _in_process(index: int, task: _Task) -> str | None:
    def report(spent: float) -> None:
        _spent[index] = spent

    try:
        with task.client or contextlib.nullcontext():
            outcome = _attempt(task, report)
    except Stopped:
        os._exit(1)  # The pool would catch it, and start the next run.
    report(task.job.settings.budget)  # It may have ended early.
    return outcome


@contextlib.contextmanager
def _locked(results: Path) -> Iterator[None]:
    results.mkdir(parents=True, exist_ok=True)
    with (results / ".lock").open("wb") as file:
        if not lock(file):
            raise SettingError(f"Another study is running in {results}. Wait for it, or stop it.")
        yield
