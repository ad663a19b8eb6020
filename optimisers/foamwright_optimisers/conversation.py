"""A run's side of the ask/tell contract: designs out as tasks, and records in as answers."""

import math
import time
from collections.abc import Sequence

import numpy as np

from foamwright.model import Origin, Reason, Record
from foamwright_optimisers.contract import Answer, Optimiser
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.penalty import failure_score
from foamwright_optimisers.queues import Task
from foamwright_optimisers.runs import Asked, Entry, Extended, Run

#: The most that a method with generations of its own is asked for at once.
_WHOLE_GENERATION = 1000


class Conversation:
    def __init__(self, run: Run, optimiser: Optimiser) -> None:
        self.optimiser = optimiser
        self._problem = run.problem
        self._settings = run.settings
        self._lowest_loss = math.inf

    @property
    def batch(self) -> int:
        """How many designs to ask for when none is under way."""
        return _WHOLE_GENERATION if self.optimiser.generational else self._settings.batch

    def ask(self, n: int) -> list[Task]:
        started = time.thread_time()
        proposals = self.optimiser.ask(n)
        if not proposals:
            return []
        own_s = (time.thread_time() - started) / len(proposals)
        points = np.array([proposal.x for proposal in proposals])
        if not np.isfinite(points).all():
            name = type(self.optimiser).__name__
            raise OptimiserError(f"{name} proposed a design that is not all numbers.")
        return [
            Task(
                design=design,
                fidelity=proposal.fidelity or self._settings.fidelity,
                cost=proposal.cost,
                origin=Origin.METHOD,
                proposal=proposal,
                own_s=own_s,
            )
            for proposal, design in zip(proposals, self.optimiser.space.snap(points), strict=True)
        ]

    def tell(self, record: Record, task: Task | None = None) -> None:
        """The answer to the task's proposal; or, without one, a design to learn from."""
        if task and task.proposal:
            self.optimiser.tell(task.proposal, self._answer(record))
        elif record.fidelity == self._settings.fidelity and self._is_in_bounds(record):
            self.optimiser.observe(record.design, self._answer(record), record.cost)
        else:
            self.optimiser.spent += record.cost

    def replay(self, entries: Sequence[Entry]) -> tuple[int, list[Task]]:
        """Bring the method to where the entries left it, without evaluating anything.

        Gives how many of them it followed, and its proposals that they leave unanswered. It stops
        at a design that the method does not propose again.
        """
        unanswered: list[Task] = []
        for number, entry in enumerate(entries):
            match entry:
                case Asked():
                    unanswered += self.ask(entry.n)
                case Extended():
                    self.extend(entry.budget)
                case Record(origin=Origin.METHOD | Origin.REPEAT):
                    unanswered = unanswered or self.ask(self.batch)
                    task = next((each for each in unanswered if _answers(entry, each)), None)
                    if task is None:
                        return number, unanswered
                    unanswered.remove(task)
                    self.tell(entry, task)
                case Record(origin=Origin.BASELINE | Origin.GIVEN | Origin.STORED):
                    self.tell(entry)
        return len(entries), unanswered

    def extend(self, budget: int) -> None:
        if budget > self.optimiser.budget:
            self.optimiser.extend(budget)

    def _is_in_bounds(self, record: Record) -> bool:
        """A caller's own optimiser may search only a part of the problem's box."""
        space = self.optimiser.space
        return bool(np.all((space.lower <= record.design) & (record.design <= space.upper)))

    def _answer(self, record: Record) -> Answer:
        losses: tuple[float, ...] = ()
        margins: tuple[float, ...] = ()
        if record.reason.is_solved:
            pairs = zip(self._problem.signs, record.objectives, strict=True)
            losses = tuple(sign * value for sign, value in pairs)
            margins = tuple(record.margins[limit] for limit in self._problem.subject_to)
        if record.reason is Reason.CONVERGED:
            value = losses[0]
            self._lowest_loss = min(self._lowest_loss, value)
        elif self._settings.count == "calls":
            value = failure_score(self._problem, self._settings.penalty, self._lowest_loss)
        else:
            value = math.inf
        return Answer(value, bool(record.feasible), record.reason, record.cost, losses, margins)


def _answers(record: Record, task: Task) -> bool:
    return record.fidelity == task.fidelity and record.design == task.design.tolist()
