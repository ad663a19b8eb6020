"""A function that owns its loop, as an ask/tell optimiser.

The function runs in a greenlet, which is paused inside each call of `f` until the answer comes.
Unlike a thread, that keeps its CPU time and its limit on BLAS threads with the caller's.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import greenlet
import numpy as np
from numpy.typing import ArrayLike

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Floats, Space


class BlackBox:
    """The `f` that such a function is given. Every value is to be minimised."""

    def __init__(self, space: Space, evaluate: Callable[[Floats], list[Answer]]) -> None:
        self._space = space
        self._evaluate = evaluate

    def __call__(self, designs: ArrayLike) -> Any:
        """The value of one design, or an array of values for (n, d) designs, solved side by side.

        An infeasible design gives inf, or the penalty where the protocol has one. With several
        objectives, each value is an array of them.
        """
        values = [self._value(answer) for answer in self._answers(designs)]
        return values[0] if np.ndim(designs) < 2 else np.array(values)

    def answer(self, designs: ArrayLike) -> Any:
        """The whole `Answer`, with its reason and margins; a list of them for (n, d) designs."""
        answers = self._answers(designs)
        return answers[0] if np.ndim(designs) < 2 else answers

    def _answers(self, designs: ArrayLike) -> list[Answer]:
        table = np.array(designs, float, ndmin=2)
        dimension = self._space.dimension
        if table.shape[1:] != (dimension,):
            raise SettingError(
                f"f was given the shape {np.shape(designs)}. Give {dimension} numbers, or an "
                f"(n, {dimension}) array."
            )
        if not np.isfinite(table).all():
            raise SettingError(f"f was given {table[~np.isfinite(table)][0]}. Give finite numbers.")
        return self._evaluate(table) if len(table) else []

    def _value(self, answer: Answer) -> float | Floats:
        if self._space.objectives == 1:
            return answer.value
        if answer.feasible:
            return np.array(answer.objectives)
        return np.full(self._space.objectives, math.inf)


class OwnLoop(Optimiser):
    """Calls `search(f, space, budget, seed)`, and ends it at its first call past the budget.

    def search(f, space, budget, seed):
        scipy.optimize.dual_annealing(f, list(zip(space.lower, space.upper)), rng=seed)

    run = drive(target, settings, optimiser=OwnLoop(search, space, budget=200), label="Annealing")
    """

    generational = True
    takes_several_objectives = True

    def __init__(
        self, search: Callable[..., object], space: Space, budget: float, seed: int = 0
    ) -> None:
        super().__init__(space, budget, seed)
        f = BlackBox(space, self._evaluate)
        self._search = greenlet.greenlet(lambda: search(f, space, budget, seed))
        self._unasked: deque[Proposal] = deque()
        self._answers: dict[Proposal, Answer] = {}

    def _ask(self, n: int) -> list[Proposal]:
        if not self._unasked and not self.pending:
            self._resume()
        return [self._unasked.popleft() for _ in range(min(n, len(self._unasked)))]

    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        self._answers[proposal] = answer
        if self.remaining < 1 and not self.pending:
            if not self._unasked:
                self._resume()  # A function that counts its own calls may now end by itself.
            # GreenletExit is no Exception. A function that swallows even that stays paused.
            self._search.throw()

    def _resume(self) -> None:
        """Let the function run until it calls `f` again, or ends."""
        if not self._search.dead:
            self._search.parent = greenlet.getcurrent()
            self._search.switch()

    def _evaluate(self, designs: Floats) -> list[Answer]:
        if greenlet.getcurrent() is not self._search:
            raise SettingError(
                "f was called from another thread, so the run could not be repeated. To solve "
                "designs side by side, give f an (n, d) array."
            )
        proposals = [Proposal(design) for design in designs]
        self._unasked.extend(proposals)
        self._search.parent.switch()
        return [self._answers.pop(proposal) for proposal in proposals]
