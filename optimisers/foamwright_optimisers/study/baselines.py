"""The runs that ship with the product, and when one may stand in for a run of a study."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foamwright.model import ProblemDescription
from foamwright_optimisers.penalty import penalty_on
from foamwright_optimisers.registry import method_class
from foamwright_optimisers.resuming import gives_same_answers
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.study.plan import Job, slug
from foamwright_optimisers.study.traces import Trace, read_traces

log = logging.getLogger(__name__)

FOLDER = Path(__file__).with_name("shipped")


def path_of(problem: str) -> Path:
    return FOLDER / f"{slug(problem)}.jsonl"


def method_revision(versions: dict[str, str]) -> str:
    """A run file of format 1 names no versions, and its methods were all at their first."""
    return versions.get("method", "1")


def differences(problem: ProblemDescription, made: Settings, wanted: Settings) -> list[str]:
    """How the settings of a run differ from those that are wanted, each as a phrase."""
    was = vars(made) | {"penalty": penalty_on(problem, made.penalty)}
    now = vars(wanted) | {"penalty": penalty_on(problem, wanted.penalty)}
    return [
        f"{name} was {was[name]!r} and is now {now[name]!r}"
        for name in now
        if was[name] != now[name]
    ]


def stand_ins(problem: ProblemDescription, jobs: Sequence[Job]) -> dict[Path, Trace]:
    """The shipped traces that stand in for any of one problem's jobs, by the job's path."""
    shipped = {
        (trace.settings.method, trace.settings.seed): trace
        for trace in read_traces(path_of(problem.name))
    }
    found: dict[Path, Trace] = {}
    objections: dict[str, None] = {}
    for job in jobs:
        trace = shipped.get((job.settings.method, job.settings.seed))
        if trace is None:
            continue
        reasons = _objections(problem, trace, job.settings)
        objections |= dict.fromkeys(reasons)
        if not reasons:
            found[job.path] = trace
    if found:
        log.warning(
            "%s: %d runs come from the shipped baselines, and %d are made here.",
            *(problem.name, len(found), len(jobs) - len(found)),
        )
    if objections:
        some = "some" if found else "the"
        log.warning(
            "%s: %s shipped baselines are not used, since %s.",
            *(problem.name, some, "; ".join(objections)),
        )
    return found


def _objections(problem: ProblemDescription, trace: Trace, wanted: Settings) -> list[str]:
    if not gives_same_answers(trace.problem, problem):
        return ["they are of another answer revision"]
    if method_revision(trace.versions) != method_class(wanted.method).revision:
        return [f"{trace.label} has changed since they were made"]
    # Confirming comes after the search, and every shipped run was confirmed.
    made = replace(trace.settings, confirm=wanted.confirm)
    return differences(problem, made, wanted)
