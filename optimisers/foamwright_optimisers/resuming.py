"""Whether a stored run may go on."""

import json
import logging
from pathlib import Path

from foamwright.model import ProblemDescription
from foamwright_optimisers import run_file
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.runs import Run
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.targets import Target

log = logging.getLogger(__name__)


def stored_run(
    target: Target, settings: Settings, path: Path, *, may_grow: bool = False
) -> Run | None:
    """The run at `path`, if there is one. It must be of this problem, with these settings.

    If it `may_grow`, the budget may be larger, and another number of designs may be under way.
    """
    try:
        wanted = json.loads(json.dumps(vars(settings), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise SettingError(f"To save a run, give options that JSON can hold. {error}.") from None
    run = run_file.begun_run(path)
    if run is None:
        return None
    if settings.penalty is None:
        del wanted["penalty"]
    if may_grow:
        del wanted["parallel"]
        wanted["budget"] = min(settings.budget, run.settings.budget)
    changes = [
        _change(name, getattr(run.settings, name), now)
        for name, now in wanted.items()
        if getattr(run.settings, name) != now
    ]
    if not _is_same_question(run.problem, target.description):
        changes.append("the problem has changed")
    elif run.problem.revision != target.description.revision:
        # Format 1 names no revision, so it cannot tell an edit from an upgrade.
        if run.finished and not run.versions and settings.budget == run.settings.budget:
            log.warning("%s is an earlier Foamwright's run, with that version's answers.", path)
        else:
            changes.append("the problem has changed, or the code that solves it has")
    if changes:
        raise SettingError(
            f"{path} holds another run: {'; '.join(changes)}. "
            "Undo the change, or choose another place for the results."
        )
    return run


def gives_same_answers(was: ProblemDescription, now: ProblemDescription) -> bool:
    return was.revision == now.revision and _is_same_question(was, now)


def _is_same_question(was: ProblemDescription, now: ProblemDescription) -> bool:
    def question(problem: ProblemDescription) -> object:
        variables = [(x.name, x.kind, x.lower, x.upper, x.options) for x in problem.variables]
        return problem.name, variables, problem.objectives, problem.subject_to

    return question(was) == question(now)


def _change(name: str, was: object, now: object) -> str:
    if name == "start":
        return "the designs to start from are others"
    return f"{name} was {was!r} and is now {now!r}"
