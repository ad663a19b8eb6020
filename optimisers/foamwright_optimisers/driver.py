"""The loop that spends a budget: ask, evaluate, tell."""

import logging
import math
import pkgutil
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from foamwright_optimisers import run_file
from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.registry import create
from foamwright_optimisers.runs import Record, Run, Settings
from foamwright_optimisers.space import Floats, Space
from foamwright_optimisers.targets import Evaluation, Target

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 1000
_MOST_REFUSALS_IN_A_ROW = 20_000


def drive(
    target: Target,
    settings: Settings,
    *,
    path: Path | None = None,
    label: str | None = None,
    optimiser: Optimiser | None = None,
    on_evaluation: Callable[[Evaluation], None] | None = None,
    on_progress: Callable[[float], None] = lambda spent: None,
    on_confirming: Callable[[], None] = lambda: None,
) -> Run:
    """Run one method on one problem until its budget is spent.

    With `path`, every answer is stored as it comes, and a run found there is resumed by replaying
    its answers. `optimiser` takes the place of the method that `settings` names. `on_evaluation`
    gets each new evaluation as the service's JSON, and `on_progress` the budget spent so far.
    """
    space = space_for(target, settings)
    run = stored_run(target, settings, path) if path else None
    if run and run.finished:
        return run
    if optimiser is None:
        optimiser = create(
            settings.method, space, settings.budget, settings.seed, **settings.options
        )
    if run is None:
        run = Run(problem=target.description, settings=settings, label=label or settings.label)
        if settings.feasibility != "none":
            run.prepared = pkgutil.resolve_name(f"{__package__}.feasibility:prepare")(
                target, settings
            )
    if settings.feasibility != "none":
        wrap = pkgutil.resolve_name(f"{__package__}.feasibility:wrap")
        optimiser = wrap(optimiser, settings, run.prepared)
    assert optimiser is not None
    loop = _Loop(target, run, optimiser, path, on_evaluation, on_progress)
    # Sums over several threads round differently, and a replay must match to the bit.
    with threadpool_limits(1):
        while loop.step():
            on_progress(optimiser.spent)
    loop.finish(on_confirming)
    return run


def check(target: Target, settings: Settings) -> None:
    """Raise now whatever is wrong with the settings, before anything is evaluated."""
    create(settings.method, space_for(target, settings), settings.budget, **settings.options)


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
    if not path.exists():
        return None
    run = run_file.read_run(path)
    changes = [
        f"{name} was {was!r} and is now {now!r}"
        for name, now in vars(settings).items()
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


class _Loop:
    def __init__(
        self,
        target: Target,
        run: Run,
        optimiser: Optimiser,
        path: Path | None,
        on_evaluation: Callable[[Evaluation], None] | None,
        on_progress: Callable[[float], None],
    ) -> None:
        self.target, self.run, self.optimiser, self.path = target, run, optimiser, path
        self.settings = run.settings
        self.on_evaluation, self.on_progress = on_evaluation, on_progress
        self.refusals_in_a_row = 0
        if path:
            run_file.begin(path, run)
        self.to_replay, run.records = deque(run.records), []

    def step(self) -> bool:
        """Ask for a batch and answer it. False when the search is over."""
        n = _MOST_AT_ONCE if self.optimiser.generational else self.settings.batch
        started = time.thread_time()
        proposals = self.optimiser.ask(n)
        ask_s = time.thread_time() - started
        if not proposals:
            return False
        designs = np.array([proposal.x for proposal in proposals])
        if not np.isfinite(designs).all():
            raise OptimiserError(f"{self.run.label} proposed a design that is not all numbers.")
        designs = self.optimiser.space.snap(designs)
        replayed = self._replay(proposals, designs)
        for proposal, record in zip(proposals, replayed, strict=False):
            self._tell(proposal, record)
        self.run.records += replayed

        proposals, fresh = proposals[len(replayed) :], []
        records = self._evaluate(proposals, designs[len(replayed) :]) if proposals else []
        for proposal, record in zip(proposals, records, strict=True):
            started = time.thread_time()
            self._tell(proposal, record)
            own_s = time.thread_time() - started + ask_s / len(designs)
            fresh.append(replace(record, own_s=own_s, notes=dict(proposal.notes)))
        self.run.records += fresh
        if self.path and fresh:
            run_file.append(self.path, fresh)
        return True

    def finish(self, on_confirming: Callable[[], None]) -> None:
        run, best = self.run, self.run.best
        self._abandon_replay()
        has_better = "reference" in run.problem["fidelities"]
        if best and self.settings.confirm and has_better and best.fidelity != "reference":
            on_confirming()
            [run.confirmed] = self._solve(np.array([best.design]), "reference", [0.0])
        run.measures, run.finished = self.optimiser.measures(), True
        if self.path:
            run_file.finish(self.path, run)

    def _replay(self, proposals: list[Proposal], designs: Floats) -> list[Record]:
        """The stored answers to as many of the proposals as have one."""
        records: list[Record] = []
        for proposal, design in zip(proposals, designs, strict=True):
            if not self.to_replay:
                break
            stored = self.to_replay[0]
            if (stored.design, stored.fidelity) != (design.tolist(), self._fidelity(proposal)):
                self._abandon_replay(records)
                break
            records.append(self.to_replay.popleft())
        return records

    def _abandon_replay(self, matched: list[Record] | None = None) -> None:
        """Go on from where the stored run and this one part, and keep the stored one aside."""
        if not self.to_replay or not self.path:
            return
        kept = self.run.records + (matched or [])
        aside = self.path.with_name(f"{self.path.name}.{time.time_ns()}.old")
        aside.write_bytes(self.path.read_bytes())
        log.warning(
            "%s: the method leaves the stored run after %d evaluations, as it may under other "
            "library versions or on another processor. Going on from there; the stored run is "
            "kept as %s.",
            *(self.path, len(kept), aside.name),
        )
        self.to_replay.clear()
        run_file.begin(self.path, replace(self.run, records=kept))

    def _evaluate(self, proposals: list[Proposal], designs: Floats) -> list[Record]:
        admitted = self.target.admissible(designs)
        fidelities = [self._fidelity(proposal) for proposal in proposals]
        records = [
            Record(
                design=design.tolist(),
                objective=None,
                reason="out_of_region",
                fidelity=fidelity,
                cost=proposal.cost if self.settings.count == "calls" else 0.0,
            )
            for proposal, design, fidelity in zip(proposals, designs, fidelities, strict=True)
        ]
        for fidelity in dict.fromkeys(fidelities):
            places = np.flatnonzero(admitted & (np.array(fidelities) == fidelity))
            costs = [proposals[place].cost for place in places]
            solved = self._solve(designs[places], fidelity, costs) if costs else []
            for place, record in zip(places, solved, strict=True):
                records[place] = record
        return records

    def _solve(self, designs: Floats, fidelity: str, costs: list[float]) -> list[Record]:
        records, spent = [], self.optimiser.spent
        evaluations = self.target.evaluate(designs, fidelity)
        for design, cost, evaluation in zip(designs, costs, evaluations, strict=True):
            if self.on_evaluation:
                self.on_evaluation(evaluation)
            self.on_progress(spent := spent + cost)
            records.append(
                Record(
                    design=design.tolist(),
                    objective=evaluation["objective"],
                    reason=evaluation["reason"],
                    fidelity=fidelity,
                    cost=cost,
                    cpu_s=evaluation["cpu_s"] or 0.0,
                    id=evaluation["id"],
                )
            )
        return records

    def _tell(self, proposal: Proposal, record: Record) -> None:
        self.refusals_in_a_row = 0 if record.cost else self.refusals_in_a_row + 1
        if self.refusals_in_a_row > _MOST_REFUSALS_IN_A_ROW:
            raise OptimiserError(
                f"The known constraints refused {_MOST_REFUSALS_IN_A_ROW:,} designs in a row from "
                f"{self.run.label}. Narrow the bounds, or try another method."
            )
        if record.objective is not None:
            value = self.run.sign * record.objective
        elif self.settings.count == "calls":
            value = self.run.sign * self.settings.penalty
        else:
            value = math.inf
        self.optimiser.tell(proposal, Answer(value, record.feasible, record.reason, record.cost))

    def _fidelity(self, proposal: Proposal) -> str:
        return proposal.fidelity or self.settings.fidelity
