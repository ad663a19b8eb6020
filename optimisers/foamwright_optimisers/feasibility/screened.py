"""Any optimiser behind a screen."""

from typing import Any

import numpy as np

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.feasibility.screens import Screen
from foamwright_optimisers.space import Floats


class Screened(Optimiser):
    """Passes on the proposals that the screen accepts, and answers the rest as infeasible, free.

        optimiser = Screened(create("sapso", space, budget=2700), OnlineScreen(space))

    A design that breaks a known constraint is passed on unjudged, and is never a label.
    """

    takes_several_objectives = True  # The inner method has had its say.

    def __init__(self, inner: Optimiser, screen: Screen) -> None:
        super().__init__(inner.space, inner.budget, inner.seed)
        self.inner = inner
        self.screen = screen
        self.generational = inner.generational
        self.revision = inner.revision
        self._accepted: list[Proposal] = []

    def measures(self) -> dict[str, Any]:
        return self.inner.measures() | {"screen": self.screen.measures()}

    def extend(self, budget: float) -> None:
        super().extend(budget)
        self.inner.extend(budget)

    def _ask(self, n: int) -> list[Proposal]:
        if self.generational:
            # A whole generation at a time, so that what the screen knows does not depend on n.
            while not (self._accepted or self.pending) and self._judge(self.screen.generation):
                pass
        else:
            while len(self._accepted) < n and self._judge(n - len(self._accepted)):
                pass
        chosen = self._accepted[:n]
        del self._accepted[:n]
        return chosen

    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        if answer.cost:
            self.screen.tell(proposal.x, answer)
        self.inner.tell(proposal, answer)

    def _observe(self, design: Floats, answer: Answer) -> None:
        self.inner.observe(design, answer, answer.cost)

    def _judge(self, n: int) -> bool:
        """Screen up to n more proposals. False if the method has none."""
        proposals = self.inner.ask(n)
        if not proposals:
            return False
        designs = np.array([proposal.x for proposal in proposals])
        admissible = self.space.admissible(designs)
        keep = ~admissible
        keep[admissible] = self.screen.select(designs[admissible])
        for proposal, is_kept in zip(proposals, keep, strict=True):
            if is_kept:
                self._accepted.append(proposal)
            else:
                self.inner.tell(proposal, Answer.infeasible("screened", cost=0))
        return True
