"""One run from start to end: begun or resumed, driven, and kept."""

import contextlib
import importlib.metadata
import logging
import platform
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from foamwright.model import Evaluation, Origin, Record
from foamwright_optimisers import run_file
from foamwright_optimisers.contract import Optimiser
from foamwright_optimisers.conversation import Conversation
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.journal import Follower, Status
from foamwright_optimisers.loop import Loop
from foamwright_optimisers.preparing import check_own, first_designs, method_for, space_for
from foamwright_optimisers.queues import InTurn, Queue, Task
from foamwright_optimisers.registry import label_of
from foamwright_optimisers.resuming import stored_run
from foamwright_optimisers.runs import Asked, Extended, Run
from foamwright_optimisers.server_journal import listing
from foamwright_optimisers.service_target import ServiceQueue, ServiceTarget
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.targets import Target

log = logging.getLogger(__name__)


def drive(
    target: Target,
    settings: Settings,
    *,
    path: Path | str | None = None,
    label: str | None = None,
    optimiser: Optimiser | None = None,
    exact: bool = True,
    on_evaluation: Callable[[Evaluation], None] | None = None,
    on_progress: Callable[[float], None] | None = None,
    on_status: Follower | None = None,
) -> Run:
    """Run one method on one problem until its budget is spent. A server lists the run as a search.

    With `path`, every answer is stored as it comes. A run that is found there is resumed by
    replaying its answers, and extended if the budget is now larger. Should the method no longer
    propose the stored designs, an `exact` run drops the rest of them, so as to end where a new run
    would. Any other run keeps them, and has the method learn from them.

    `optimiser` takes the place of the method that `settings` names. `on_evaluation` gets each new
    evaluation, `on_progress` the budget spent so far, and `on_status` the growing run.
    """
    # The settings do not tell of an optimiser of the caller's own, so its label must.
    may_relabel = optimiser is None and label is not None
    if optimiser is not None:
        check_own(optimiser, space_for(target, settings), settings)
    method = optimiser or method_for(target, settings)
    first_designs(target.description, settings)
    label = label or settings.label_for(label_of(method))
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(run_file.writer(Path(path))) if path else None
        run = stored_run(target, settings, file.path, may_grow=True) if file else None
        if run is None:
            run = new_run(target, settings, method, label)
        elif run.label != label and not may_relabel:
            raise SettingError(
                f"{path} holds a run of {run.label}, not of {label}. Choose another place for the "
                f"results, or, if it is the same method, give label={run.label!r}."
            )
        if run.finished and settings.budget == run.settings.budget:
            return run
        run.settings = replace(run.settings, parallel=settings.parallel)
        if optimiser is None and run.first_budget != settings.budget:
            method = method_for(target, replace(settings, budget=run.first_budget))

        if on_status:
            on_status(run, Status("starting"))
        driver = Driver(target, run, method)
        driver.replay()
        if file and exact and driver.has_parted and _follows_from_settings(run):
            driver.drop_the_rest(aside=file.copy_aside())

        followers: list[Follower] = [file.write] if file else []
        queue: Queue = InTurn(target)
        if isinstance(target, ServiceTarget):
            on_server = stack.enter_context(listing(target, run, settings, is_own=bool(optimiser)))
            followers.append(on_server.write)
            queue = ServiceQueue(target, run, on_server.slots)
        if on_progress:
            followers.append(lambda run, status: on_progress(run.spent))
        if on_status:
            followers.append(on_status)
        if file:
            file.begin(run)
        driver.carry_on(settings.budget, queue, followers, on_evaluation)
    return run


def new_run(target: Target, settings: Settings, method: Optimiser, label: str) -> Run:
    versions = _library_versions() | {"method": method.revision}
    run = Run(problem=target.description, settings=settings, label=label, versions=versions)
    if settings.feasibility != "none":
        from foamwright_optimisers.feasibility import prepare  # scikit-learn is slow to import

        with threadpool_limits(1):
            run.prepared = prepare(target, settings)
    return run


class Driver:
    """Takes a run, new or stored, and an unused method with the run's first budget, to the end.

    All mathematics runs on one thread. Sums over several round differently from time to time, and
    a replay must match to the bit.
    """

    def __init__(self, target: Target, run: Run, method: Optimiser) -> None:
        if run.settings.feasibility != "none":
            from foamwright_optimisers.feasibility import wrap

            first_settings = replace(run.settings, budget=run.first_budget)
            method = wrap(method, first_settings, run.prepared)
        self._target = target
        self._run = run
        self._conversation = Conversation(run, method)
        self._followed = 0
        self._unanswered: list[Task] = []

    @property
    def has_parted(self) -> bool:
        """Whether the replay met a stored design that the method did not propose again."""
        return self._followed < len(self._run.entries)

    def replay(self) -> None:
        with threadpool_limits(1):
            self._followed, self._unanswered = self._conversation.replay(self._run.entries)

    def drop_the_rest(self, aside: Path) -> None:
        self._run.rewind(self._followed)
        self._warn_of_parting(f"Going on from there; the stored run is kept as {aside}.")

    def carry_on(
        self,
        budget: int,
        queue: Queue,
        followers: Sequence[Follower],
        on_evaluation: Callable[[Evaluation], None] | None = None,
    ) -> None:
        run = self._run
        with threadpool_limits(1):
            if self.has_parted:
                self._learn_the_rest()
            if budget > run.settings.budget or run.finished:
                run.add(Extended(run.settings.budget, budget))
            self._conversation.extend(budget)
            loop = Loop(self._target, run, self._conversation, queue, followers, on_evaluation)
            if run.settings.from_stored and not run.entries:
                loop.learn(self._stored())
            loop.search(self._unanswered, first_designs(run.problem, run.settings))
            loop.confirm()
            loop.end()

    def _learn_the_rest(self) -> None:
        self._warn_of_parting("It learns from the later ones, and goes on.")
        for entry in self._run.entries[self._followed :]:
            if isinstance(entry, Record) and entry.origin is not Origin.CONFIRMATION:
                self._conversation.tell(entry)

    def _stored(self) -> list[Record]:
        """The problem's stored evaluations. The example among them serves as the baseline."""
        if not isinstance(self._target, ServiceTarget):
            return []
        settings = self._run.settings
        records = self._target.stored(settings.fidelity, but=self._run.search)
        first = first_designs(self._run.problem, settings)
        baselines = [design.tolist() for design, origin in first if origin is Origin.BASELINE]
        for record in records:
            if record.design in baselines:
                record.origin = Origin.BASELINE
        return records

    def _warn_of_parting(self, outcome: str) -> None:
        followed = self._run.entries[: self._followed]
        log.warning(
            "The method leaves the stored run after %d evaluations, as it may under other "
            "versions or on another processor. %s",
            sum(isinstance(entry, Record) for entry in followed),
            outcome,
        )


def _follows_from_settings(run: Run) -> bool:
    return not run.finished and not any(isinstance(x, Asked | Extended) for x in run.entries)


@cache
def _library_versions() -> dict[str, str]:
    names = ("foamwright", "numpy", "scipy")
    return {"python": platform.python_version()} | {n: importlib.metadata.version(n) for n in names}
