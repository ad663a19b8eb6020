"""Designs on their way to an answer."""

import abc
from collections import deque
from dataclasses import dataclass

from foamwright.model import Origin, Result
from foamwright_optimisers.contract import Proposal
from foamwright_optimisers.space import Floats
from foamwright_optimisers.targets import Target


@dataclass(eq=False)
class Task:
    """A design that a run wants answered. A repeat has the `twin` whose result it shares."""

    design: Floats
    fidelity: str
    cost: float
    origin: Origin
    proposal: Proposal | None = None
    own_s: float = 0.0
    result: Result | None = None
    twin: "Task | None" = None

    @property
    def outcome(self) -> Result | None:
        return (self.twin or self).result


class Queue(abc.ABC):
    """Solves tasks, several at once if it can."""

    #: Why the tasks may be slow.
    notice: str | None = None

    @abc.abstractmethod
    def add(self, tasks: list[Task]) -> None: ...

    @abc.abstractmethod
    def collect(self) -> None:
        """Wait until some tasks have finished, or for a few seconds, and set their results.
        A fault raises, once the results that came with it have been set."""

    def slots(self) -> int:
        """How many tasks it can solve at once."""
        return 1


class InTurn(Queue):
    """Evaluates one task at a time, in this process."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._waiting: deque[Task] = deque()

    def add(self, tasks: list[Task]) -> None:
        self._waiting.extend(tasks)

    def collect(self) -> None:
        task = self._waiting.popleft()
        [task.result] = self._target.evaluate(task.design[None], task.fidelity)
