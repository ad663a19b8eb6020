"""The loop that spends a budget: ask, evaluate or replay, tell."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.run_file import Writer
from foamwright_optimisers.runs import Record, Run
from foamwright_optimisers.space import Floats
from foamwright_optimisers.targets import Evaluation, Target

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 1000
_MOST_REFUSALS_IN_A_ROW = 20_000


class Loop:
    """The records that `run` holds at the start are replayed, and not evaluated again."""

    def __init__(
        self,
        target: Target,
        run: Run,
        optimiser: Optimiser,
        file: Writer | None,
        on_evaluation: Callable[[Evaluation], None] | None,
        on_progress: Callable[[float], None],
    ) -> None:
        self.target, self.run, self.optimiser, self.file = target, run, optimiser, file
        self.settings = run.settings
        self.on_evaluation, self.on_progress = on_evaluation, on_progress
        self.refusals_in_a_row = 0
        if file:
            file.begin(run)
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

        # A generation can take hours, so each answer is stored as soon as it comes.
        proposals = proposals[len(replayed) :]
        records = self._evaluate(proposals, designs[len(replayed) :]) if proposals else ()
        for proposal, answered in zip(proposals, records, strict=True):
            started = time.thread_time()
            self._tell(proposal, answered)
            own_s = time.thread_time() - started + ask_s / len(designs)
            self.run.records.append(replace(answered, own_s=own_s, notes=dict(proposal.notes)))
            if self.file:
                self.file.append(self.run.records[-1])
            self.on_progress(self.optimiser.spent)
        return True

    def finish(self, on_confirming: Callable[[], None]) -> None:
        run, best = self.run, self.run.best
        self._abandon_replay()
        has_better = "reference" in run.problem["fidelities"]
        if best and self.settings.confirm and has_better and best.fidelity != "reference":
            on_confirming()
            [run.confirmed] = self._solve(np.array([best.design]), "reference")
        run.measures, run.finished = self.optimiser.measures(), True
        if self.file:
            self.file.finish(run)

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
        if not self.to_replay or not self.file:
            return
        kept = self.run.records + (matched or [])
        aside = self.file.copy_aside()
        log.warning(
            "%s: the method leaves the stored run after %d evaluations, as it may under other "
            "library versions or on another processor. Going on from there; the stored run is "
            "kept as %s.",
            *(self.file.path, len(kept), aside.name),
        )
        self.to_replay.clear()
        self.file.begin(replace(self.run, records=kept))

    def _evaluate(self, proposals: list[Proposal], designs: Floats) -> Iterator[Record]:
        """In order. A design that a known constraint refuses goes to no solver."""
        admitted = self.target.admissible(designs)
        fidelities = np.array([self._fidelity(proposal) for proposal in proposals])
        solved = {
            fidelity: self._solve(designs[admitted & (fidelities == fidelity)], fidelity)
            for fidelity in set(fidelities[admitted].tolist())
        }
        for proposal, design, is_admitted in zip(proposals, designs, admitted, strict=True):
            fidelity = self._fidelity(proposal)
            if is_admitted:
                yield replace(next(solved[fidelity]), cost=proposal.cost)
            else:
                yield Record(
                    design=design.tolist(),
                    objective=None,
                    reason="out_of_region",
                    fidelity=fidelity,
                    cost=proposal.cost if self.settings.count == "calls" else 0.0,
                )

    def _solve(self, designs: Floats, fidelity: str) -> Iterator[Record]:
        """Records with nothing charged."""
        evaluations = self.target.evaluate(designs, fidelity)
        for design, evaluation in zip(designs, evaluations, strict=True):
            if self.on_evaluation:
                self.on_evaluation(evaluation)
            yield Record(
                design=design.tolist(),
                objective=evaluation["objective"],
                reason=evaluation["reason"],
                fidelity=fidelity,
                cost=0.0,
                cpu_s=evaluation["cpu_s"] or 0.0,
                id=evaluation["id"],
            )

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
