"""Which climb takes the next step, and at which fidelity."""

import numpy as np
from threadpoolctl import ThreadpoolController

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.default import opening
from foamwright_optimisers.default.climb import Climb
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.front_climb import FrontClimb
from foamwright_optimisers.default.parts import Parts
from foamwright_optimisers.default.shuffling import Shuffling
from foamwright_optimisers.space import Floats, Space
from foamwright_optimisers.visited import Visited

#: The share of the budget that is spent at a cheaper fidelity, where there is one.
_CHEAP_SHARE = 1 / 3
#: The first challenger takes this many steps for each of a slow champion's.
_FIRST_ODDS = 4
#: If so many random designs are all known, the space has been searched to the end.
_LAST_DRAWS = 2000
#: On matrices this small, threads only wait for each other: ten times longer beside a solver.
_LINEAR_ALGEBRA = ThreadpoolController()


class TrustRegionGP(Optimiser):
    """Bayesian optimisation in a trust region, after TuRBO (Eriksson et al., NeurIPS 2019) for
    numbers and Casmopolitan (Wan et al., ICML 2021) for options. Each objective and each limit
    has a model of its own.

    The best climb so far is the champion. While it makes progress it takes every step. While it
    is slow, it shares them with a challenger that starts afresh, and is dropped when it is slow in
    turn, unless it overtakes. Each challenger that loses leaves a smaller share to the next.

    If the space offers a cheaper fidelity, a third of the budget is spent there first, and the
    best designs found there open the search proper. Otherwise the steps do not depend on a budget
    of 100 or more, so a longer run begins with the shorter one, which the service has stored.

    It never proposes a design within rounding of one that it has proposed or observed.
    """

    takes_several_objectives = True

    def __init__(self, space: Space, budget: float, seed: int = 0) -> None:
        super().__init__(space, budget, seed)
        self._cube = Cube(space)
        self._new_climb = FrontClimb if space.objectives > 1 else Climb
        #: The cheaper fidelity, while the search is at it.
        self._fidelity = min(space.cheaper, key=space.cheaper.__getitem__, default=None)
        #: Observed designs that no climb has yet been given.
        self._observed: list[tuple[Floats, Answer]] = []
        #: The climb that made each pending proposal.
        self._origins: dict[Proposal, Climb] = {}
        self._champion: Climb | None = None
        self._challenger: Climb | None = None
        self._lost_challenges = 0
        #: The steps that a slow champion is owed.
        self._credit = 0.0
        self._shuffling = Shuffling(space)
        self._parts: Parts | None = None

    def _ask(self, n: int) -> list[Proposal]:
        with _LINEAR_ALGEBRA.limit(limits=1):
            return self._propose(n)

    def _propose(self, n: int) -> list[Proposal]:
        proposals: list[Proposal] = []
        while len(proposals) < n:
            promised = self.budget - self.remaining + sum(each.cost for each in proposals)
            cost = self._next_cost(promised)
            climb = self._next_climb()
            step, designs = self._step(climb)
            design = self._first_new(designs)
            if design is not None:
                self._cube.visited.add(design, None)
                proposal = Proposal(design, self._fidelity, cost, {"step": step})
                self._origins[proposal] = climb
                proposals.append(proposal)
            elif self._fidelity:
                self._leave_cheap_fidelity()
            else:
                break
        return proposals

    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        climb = self._origins.pop(proposal)
        step = proposal.notes["step"]
        climb.learn(step, self._cube.points(proposal.x), answer)
        if step == "shuffle":
            findings = climb.findings
            size = self._shuffling.tell(findings.outputs[-1])
            if size:
                self._parts = Parts(self.rng, self._cube, size, findings.points[findings.solved])
        if climb is self._challenger and self._champion:
            if climb.best < self._champion.best:
                self._champion = climb
                self._challenger = None
            elif climb.is_slow:
                self._challenger = None
                self._lost_challenges += 1

    def _observe(self, design: Floats, answer: Answer) -> None:
        self._observed.append((design, answer))

    def _step(self, climb: Climb) -> tuple[str, Floats]:
        """The kind of step, and designs for it, best first."""
        while self._shuffling.is_due and climb.is_modelling:
            shuffled = self._shuffling.ask(climb.findings, climb.best_index)
            designs = self._cube.designs(shuffled[None])
            if designs[0] not in self._cube.visited and self.space.admissible(designs)[0]:
                return "shuffle", designs
            self._shuffling.tell(None)
        pending = [each.x for each, origin in self._origins.items() if origin is climb]
        pending_points = self._cube.points(np.reshape(pending, (-1, self.space.dimension)))
        step, points = climb.propose(self.rng, pending_points, self._parts)
        return step, self._cube.designs(points)

    def _next_climb(self) -> Climb:
        if self._champion is None:
            points = opening.first(self.rng, self._cube, self.budget)
            self._champion = self._new_climb(self._cube, points)
        if not self._fidelity:
            self._hand_over_observed(self._champion)
        if not self._champion.is_slow:
            return self._champion
        if self._credit >= 1:
            self._credit -= 1
            return self._champion
        self._credit += (1 + self._lost_challenges) / _FIRST_ODDS
        if self._challenger is None:
            points = opening.spread(self.rng, self._cube, self.budget)
            self._challenger = self._new_climb(self._cube, points)
        return self._challenger

    def _hand_over_observed(self, climb: Climb) -> None:
        for design, answer in self._observed:
            if design not in self._cube.visited:
                self._cube.visited.add(design, None)
                climb.observe(self._cube.points(design), answer)
        self._observed = []

    def _next_cost(self, promised: float) -> float:
        cheaper = self.space.cheaper
        if self._fidelity and promised + cheaper[self._fidelity] > _CHEAP_SHARE * self.budget:
            self._leave_cheap_fidelity()
        return cheaper[self._fidelity] if self._fidelity else 1.0

    def _leave_cheap_fidelity(self) -> None:
        """Values of two fidelities do not compare, so only designs are carried over."""
        scout = self._champion
        self._fidelity = None
        self._champion = None
        self._challenger = None
        self._lost_challenges = 0
        self._cube.visited = Visited(self.space)
        if scout and scout.findings.solved.any():
            self._champion = self._new_climb(self._cube, scout.leaders())

    def _first_new(self, designs: Floats) -> Floats | None:
        """The first new one of the designs, or else a random one. None if there is none left."""
        for draws in (0, 1, _LAST_DRAWS):
            if draws:
                designs = self.space.snap(self.space.sample(self.rng, draws, latin=False))
            for design in designs:
                if design not in self._cube.visited:
                    return np.array(design)
        return None
