"""What a study's results folder holds, and whether it fits the study as that is now."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from foamwright.model import ProblemDescription
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.resuming import gives_same_answers
from foamwright_optimisers.run_file import begun_run
from foamwright_optimisers.runs import Run
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.study.baselines import differences, method_revision
from foamwright_optimisers.study.own_methods import is_own
from foamwright_optimisers.study.plan import Job, Study
from foamwright_optimisers.study.traces import Trace, read_traces, save_traces, trace_of

log = logging.getLogger(__name__)

#: A copy of the shipped traces that the study uses, so that its report outlasts an upgrade.
_SHIPPED = "shipped.jsonl"
_REMEDY = "Undo the change, or choose another place for the results."


def finished_runs(study: Study) -> list[Run]:
    """The study's runs that are on disk, finished, and made with its present settings."""
    runs = []
    for job in study.jobs():
        run = begun_run(job.path)
        if run and run.finished:
            _require_settings(job, run, _as_first_released(job.settings, run))
            run.label = job.label
            runs.append(run)
    return runs


def traces_of(study: Study, runs: Sequence[Run]) -> list[Trace]:
    """Of the runs, and of the shipped ones that stand in for the rest, in the study's order."""
    traces = [trace_of(run) for run in runs]
    made = {(each.problem.name, each.label, each.settings.seed) for each in traces}
    for name in study.problems if study.baselines else []:
        for trace in _kept_for(study, name):
            if (trace.problem.name, trace.label, trace.settings.seed) not in made:
                traces.append(trace)
    _refuse_mixture(study, traces)
    places = {label: place for place, label in enumerate(study.methods)}
    return sorted(traces, key=lambda trace: places.get(trace.label, len(places)))


def unfinished_jobs(
    problem: ProblemDescription, jobs: Sequence[Job], revisions: Mapping[str, str]
) -> list[Job]:
    """Those of one problem's jobs that have no finished run. `revisions` are the methods' today.

    It raises if the runs to come would not compare with those that are there.
    """
    stored = {job.path: begun_run(job.path) for job in jobs}
    if all(run and run.finished and not run.versions for run in stored.values()):
        if not all(run and gives_same_answers(run.problem, problem) for run in stored.values()):
            log.warning(
                "%s: an earlier Foamwright made these runs, and they are reported as they are. "
                "For runs of the problem as it is today, choose another place for the results.",
                problem.name,
            )
        return []
    outdated = []
    for job in jobs:
        run = stored[job.path]
        if run is None:
            continue
        if not gives_same_answers(run.problem, problem):
            raise SettingError(
                f"{job.path} holds another run: the problem has changed, or its answers have "
                f"another revision. {_REMEDY}"
            )
        if method_revision(run.versions) == revisions[job.label]:
            _require_settings(job, run, job.settings)
        elif is_own(job.settings.method):
            outdated.append(job)
        else:
            raise SettingError(
                f"{job.path} was made by an earlier version of {job.label}. Move that method's "
                "files away, or choose another place for the results."
            )
    _set_aside(outdated)
    finished = {path for path, run in stored.items() if run and run.finished}
    return [job for job in jobs if job.path not in finished or job in outdated]


def keep_shipped(study: Study, name: str, traces: Iterable[Trace]) -> None:
    path = study.folder_of(name) / _SHIPPED
    traces = list(traces)
    if traces:
        save_traces(path, traces[0].problem, traces)
    else:
        path.unlink(missing_ok=True)


def _kept_for(study: Study, name: str) -> list[Trace]:
    """The folder's shipped traces that the study still asks for, under its labels."""
    found = []
    for trace in read_traces(study.folder_of(name) / _SHIPPED):
        for label, settings in study.methods.items():
            wanted = replace(settings, seed=trace.settings.seed)
            made = replace(trace.settings, confirm=wanted.confirm)
            if wanted.seed in study.seeds and not differences(trace.problem, made, wanted):
                confirmed = trace.confirmed if wanted.confirm else None
                found.append(replace(trace, label=label, settings=wanted, confirmed=confirmed))
    return found


def _as_first_released(wanted: Settings, run: Run) -> Settings:
    """A study file with no penalty meant 1.0 when a run of format 1 was made."""
    if wanted.penalty is None and not run.versions:
        return replace(wanted, penalty=run.settings.penalty)
    return wanted


def _require_settings(job: Job, run: Run, wanted: Settings) -> None:
    changes = differences(run.problem, run.settings, wanted)
    if changes:
        raise SettingError(
            f"{job.path} was made with other settings than the study's: {'; '.join(changes)}. "
            f"{_REMEDY}"
        )


def _set_aside(jobs: Sequence[Job]) -> None:
    """The user is at work on these methods, so their earlier runs are simply made again."""
    for label in dict.fromkeys(job.label for job in jobs):
        log.warning("%s has been edited, so it runs afresh. Its old runs are kept as .old.", label)
    for job in jobs:
        job.path.rename(f"{job.path}.{job.path.stat().st_mtime_ns}.old")


def _refuse_mixture(study: Study, traces: Sequence[Trace]) -> None:
    """Files can be copied in from elsewhere, and a method edited while its study runs."""
    problems: dict[str, ProblemDescription] = {}
    revisions: dict[tuple[str, str], str] = {}
    for trace in traces:
        name = trace.problem.name
        if not gives_same_answers(problems.setdefault(name, trace.problem), trace.problem):
            raise SettingError(
                f"{study.results} holds runs of two versions of {name}, whose answers do not "
                f"compare: {trace.label}, seed {trace.settings.seed}, differs from the first. Move "
                "the runs of one version away."
            )
        revision = method_revision(trace.versions)
        if revisions.setdefault((name, trace.label), revision) != revision:
            raise SettingError(
                f"{study.results} holds runs of two versions of {trace.label}. Start the study "
                "again, to make them alike."
            )
