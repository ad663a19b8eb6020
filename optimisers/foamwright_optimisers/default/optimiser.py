"""Which climb takes the next step, and at which fidelity."""

import numpy as np

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.default import opening
from foamwright_optimisers.default.climb import Climb
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.parts import Parts
from foamwright_optimisers.default.shuffling import Shuffling
from foamwright_optimisers.space import Floats, Space

_CHEAP_SHARE = 1 / 3
_FIRST_ODDS = 4
_LAST_DRAWS = 2000


class TrustRegionGP(Optimiser):
    """Bayesian optimisation in a trust region, after TuRBO (Eriksson et al., NeurIPS 2019) for
    numbers and Casmopolitan (Wan et al., ICML 2021) for options.

    The best climb so far is the champion. While it makes progress it takes every step. While it
    is slow, it shares them with a challenger that starts afresh, and is dropped when it is slow in
    turn, unless it overtakes. Each challenger that loses leaves a smaller share to the next.

    If the space offers a cheaper fidelity, a third of the budget is spent there first, and the
    best designs found there open the search proper. Otherwise the steps do not depend on a budget
    of 100 or more, so a longer run begins with the shorter one, which the service has stored.
    """

    def __init__(self, space: Space, budget: float, seed: int = 0) -> None:
        super().__init__(space, budget, seed)
        self._cube = Cube(space)
        self._fidelity = min(space.cheaper, key=space.cheaper.__getitem__, default=None)
        self._seen: set[bytes] = set()
        self._origins: dict[Proposal, Climb] = {}
        self._champion: Climb | None = None
        self._challenger: Climb | None = None
        self._losers, self._credit = 0, 0.0
        self._shuffling = Shuffling(space)
        self._parts: Parts | None = None

    def _ask(self, n: int) -> list[Proposal]:
        proposals: list[Proposal] = []
        while len(proposals) < n:
            cost = self._next_cost(self.budget - self.remaining + sum(p.cost for p in proposals))
            climb = self._next_climb()
            step, designs = self._step(climb)
            if (design := self._unseen(designs)) is not None:
                proposals.append(Proposal(design, self._fidelity, cost, {"step": step}))
                self._origins[proposals[-1]] = climb
            elif self._fidelity:
                self._leave_cheap_fidelity()
            else:
                break
        return proposals

    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        # A penalty would wreck the model, so a failure teaches only that it failed.
        value = answer.value if answer.feasible else np.inf
        climb = self._origins.pop(proposal)
        climb.learn(proposal.notes["step"], self._cube.points(proposal.x), value)
        if proposal.notes["step"] == "shuffle" and (size := self._shuffling.tell(value)):
            self._parts = Parts(self.rng, self._cube, size, climb.points[np.isfinite(climb.values)])
        if climb is self._challenger and self._champion:
            if climb.best < self._champion.best:
                self._champion, self._challenger = climb, None
            elif climb.is_slow:
                self._challenger, self._losers = None, self._losers + 1

    def _step(self, climb: Climb) -> tuple[str, Floats]:
        """The kind of step, and designs for it, best first."""
        while self._shuffling.is_due and climb.is_modelling:
            designs = self._cube.designs(self._shuffling.ask(climb.points, climb.values)[None])
            if designs[0].tobytes() not in self._seen and self.space.admissible(designs)[0]:
                return "shuffle", designs
            self._shuffling.tell(np.inf)
        pending = [each.x for each, origin in self._origins.items() if origin is climb]
        pending_points = self._cube.points(np.reshape(pending, (-1, self.space.dimension)))
        step, points = climb.propose(self.rng, pending_points, self._parts)
        return step, self._cube.designs(points)

    def _next_climb(self) -> Climb:
        if self._champion is None:
            self._champion = Climb(self._cube, opening.first(self.rng, self._cube, self.budget))
        if not self._champion.is_slow:
            return self._champion
        if self._credit >= 1:
            self._credit -= 1
            return self._champion
        self._credit += (1 + self._losers) / _FIRST_ODDS
        if self._challenger is None:
            self._challenger = Climb(self._cube, opening.spread(self.rng, self._cube, self.budget))
        return self._challenger

    def _next_cost(self, promised: float) -> float:
        cheaper = self.space.cheaper
        if self._fidelity and promised + cheaper[self._fidelity] > _CHEAP_SHARE * self.budget:
            self._leave_cheap_fidelity()
        return cheaper[self._fidelity] if self._fidelity else 1.0

    def _leave_cheap_fidelity(self) -> None:
        """Values of two fidelities do not compare, so only designs are carried over."""
        scout = self._champion
        self._fidelity = self._champion = self._challenger = None
        self._seen, self._losers = set(), 0
        if scout and scout.best < np.inf:
            self._champion = Climb(self._cube, opening.ranked(scout.points, scout.values))

    def _unseen(self, designs: Floats) -> Floats | None:
        """The first new one of the designs, or else a random one. None if there is none left."""
        for draws in (0, 1, _LAST_DRAWS):
            if draws:
                designs = self.space.snap(self.space.sample(self.rng, draws, latin=False))
            for design in designs:
                if design.tobytes() not in self._seen:
                    self._seen.add(design.tobytes())
                    return np.array(design)
        return None
