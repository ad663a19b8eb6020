"""One run from start to end: set up, resumed or begun, and driven."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from foamwright_optimisers import run_file
from foamwright_optimisers.contract import Optimiser
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.loop import Loop
from foamwright_optimisers.registry import check_options, create, label_of
from foamwright_optimisers.runs import Run, Settings
from foamwright_optimisers.space import Space
from foamwright_optimisers.targets import Evaluation, Target


def drive(
    target: Target,
    settings: Settings,
    *,
    path: Path | str | None = None,
    label: str | None = None,
    optimiser: Optimiser | None = None,
    on_start: Callable[[Run], None] = lambda run: None,
    on_evaluation: Callable[[Evaluation], None] | None = None,
    on_progress: Callable[[float], None] = lambda spent: None,
    on_confirming: Callable[[], None] = lambda: None,
) -> Run:
    """Run one method on one problem until its budget is spent.

    With `path`, every answer is stored as it comes, and a run found there is resumed by replaying
    its answers. `optimiser` takes the place of the method that `settings` names. `on_start` gets
    the run, which then grows; `on_evaluation` each new evaluation as the service's JSON; and
    `on_progress` the budget spent so far.
    """
    # The settings do not tell of an optimiser of the caller's own, so its label must.
    may_relabel = optimiser is None and label is not None
    if optimiser is None:
        optimiser = method_for(target, settings)
    else:
        _check_own(optimiser, space_for(target, settings), settings)
    label = label or settings.label_for(label_of(optimiser))
    if is_screened := settings.feasibility != "none":
        # scikit-learn is slow to import, and must be loaded before its threads can be limited.
        from foamwright_optimisers.feasibility import prepare, wrap

    opened = run_file.writer(Path(path)) if path else contextlib.nullcontext()
    # Sums over several threads round differently, and a replay must match to the bit.
    with opened as file, threadpool_limits(1):
        run = stored_run(target, settings, file.path) if file else None
        if run is None:
            run = Run(problem=target.description, settings=settings, label=label)
            run.prepared = prepare(target, settings) if is_screened else None
        elif run.label != label and not may_relabel:
            raise SettingError(
                f"{path} holds a run of {run.label}, not of {label}. Choose another place for the "
                f"results, or, if it is the same method, give label={run.label!r}."
            )
        elif run.finished:
            return run
        if is_screened:
            optimiser = wrap(optimiser, settings, run.prepared)
        loop = Loop(target, run, optimiser, file, on_evaluation, on_progress)
        on_start(run)
        while loop.step():
            on_progress(optimiser.spent)
        loop.finish(on_confirming)
    return run


def _check_own(optimiser: Optimiser, space: Space, settings: Settings) -> None:
    if not isinstance(optimiser, Optimiser):
        raise SettingError(f"optimiser is {optimiser!r}. Give an instance of an Optimiser.")
    if optimiser.spent or optimiser.pending:
        raise SettingError("This optimiser has been used. Give each run a new one.")
    if optimiser.budget != settings.budget:
        raise SettingError(
            f"The optimiser's budget is {optimiser.budget:g}, but that of the settings is "
            f"{settings.budget:g}. Give both the same."
        )
    own = optimiser.space
    if (
        own.discrete.tolist() != space.discrete.tolist()
        or (own.lower < space.lower).any()
        or (own.upper > space.upper).any()
    ):
        raise SettingError(
            "The optimiser's space has other variables, other kinds or wider bounds than the "
            "problem's. Build it with Space.from_description(target.description)."
        )


def method_for(target: Target, settings: Settings) -> Optimiser:
    """A new optimiser as the settings name it. It raises if they do not suit the problem."""
    space = space_for(target, settings)
    check_options(settings.method, settings.options)  # One called seed would clash in the call.
    return create(settings.method, space, settings.budget, settings.seed, **settings.options)


def space_for(target: Target, settings: Settings) -> Space:
    """The space that a method is shown under these settings."""
    name, fidelities = target.description["name"], target.description["fidelities"]
    if settings.fidelity not in fidelities:
        raise SettingError(
            f"{name} has no fidelity {settings.fidelity!r}. Choose from {', '.join(fidelities)}."
        )
    if settings.count == "calls":
        return Space.from_description(target.description)
    cheaper = {}
    if settings.coarse_cost and "coarse" in fidelities and settings.fidelity != "coarse":
        cheaper["coarse"] = settings.coarse_cost
    return Space.from_description(target.description, target.admissible, cheaper)


def stored_run(target: Target, settings: Settings, path: Path) -> Run | None:
    """The run at `path`, if there is one. It must be of this problem, with these settings."""
    try:
        wanted = json.loads(json.dumps(vars(settings), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise SettingError(f"To save a run, give options that JSON can hold. {error}.") from None
    if (run := run_file.begun_run(path)) is None:
        return None
    changes = [
        f"{name} was {was!r} and is now {now!r}"
        for name, now in wanted.items()
        if (was := getattr(run.settings, name)) != now
    ]
    deciding = ("name", "fingerprint", "variables", "sense")
    if any(run.problem.get(key) != target.description.get(key) for key in deciding):
        changes.append("the problem has changed")
    if changes:
        raise SettingError(
            f"{path} holds another run: {'; '.join(changes)}. "
            "Undo the change, or choose another place for the results."
        )
    return run
