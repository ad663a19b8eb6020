"""One search for one optimum: its answers, its models and its trust region."""

from collections import deque

import numpy as np

from foamwright_optimisers.contract import Answer
from foamwright_optimisers.default.acquisition import Acquisition, Gain, Improvement, NoGain
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.findings import Findings
from foamwright_optimisers.default.models import Models
from foamwright_optimisers.default.parts import Parts
from foamwright_optimisers.default.region import Region, Trust
from foamwright_optimisers.default.search import promising
from foamwright_optimisers.space import Floats, Ints

_LEAST_MODELLED = 3
#: Gains, as shares of `_scale`: one that widens the region, and one that counts as progress.
_GAIN = 1e-3
_PROGRESS = 1e-2
#: Progress is judged over this many steps for each variable.
_WINDOW = 10
#: Among interchangeable parts, one roaming step in so many tries a corner.
_CORNER_EVERY = 2
_MOST_LEADERS = 8


class Climb:
    """Evaluates its opening points, and then steps from its best one. Until a design is feasible,
    the best is the one that comes nearest to meeting the limits.

    A local step maximises the expected improvement in the trust region. A roaming step looks for
    the most optimistic prediction anywhere in the box, which takes it to corners and along the
    known constraints. No model foresees a sharp gain in a corner, so some just try one.
    """

    #: Every second step roams at first, and one in one more after each so many that gained nothing.
    _ROAMING_PATIENCE = 20

    def __init__(self, cube: Cube, opening: Floats) -> None:
        self.findings = Findings(cube.space)
        self._cube = cube
        self._opening = deque(opening)
        self._models = Models(cube)
        self._trust = Trust(patience=min(max(2 * cube.space.dimension, 6), 20))
        self._parts: Parts | None = None
        #: How many of the findings are where the climb began: its opening, or what was known.
        self._start_size = len(opening)
        self._steps_since_roaming = 0
        self._roaming_steps = 0
        self._fruitless_roaming_steps = 0

    @property
    def best(self) -> float:
        return float(self.findings.scores.min(initial=np.inf))

    @property
    def best_index(self) -> int:
        return int(self._standings().argmin())

    @property
    def is_modelling(self) -> bool:
        return not self._opening and self.findings.solved.sum() >= _LEAST_MODELLED

    @property
    def is_slow(self) -> bool:
        earlier = len(self.findings) - _WINDOW * self._cube.space.dimension
        if earlier < self._start_size or self.findings.solved[:earlier].sum() < _LEAST_MODELLED:
            return False
        standings = self._standings()
        gain = float(standings[:earlier].min()) - float(standings.min())
        return gain <= _PROGRESS * self._scale(standings)

    def leaders(self) -> Floats:
        """The best point, and ever worse ones to give a model some spread."""
        order = self._best_first()
        places = np.geomspace(1, len(order), _MOST_LEADERS).astype(int) - 1
        return np.asarray(self.findings.points[order[np.unique(places)]])

    def propose(
        self, rng: np.random.Generator, pending: Floats, parts: Parts | None
    ) -> tuple[str, Floats]:
        """The kind of step, and points for it, best first; none if it has no idea."""
        if not self.is_modelling:
            return "opening", self._opening.popleft()[None] if self._opening else pending[:0]
        if parts and not self._parts:
            self._parts = parts
            self._models.see_as(parts)
        is_roaming = self._is_time_to_roam()
        centre, acquisition = self._prepare(rng, pending, is_roaming)
        if not is_roaming:
            region = self._local_region(centre)
            return "local", promising(rng, acquisition, acquisition.improvement, region)
        region = Region(self._cube, centre, 1.0, parts=parts)
        found = promising(rng, acquisition, acquisition.optimism, region)
        if parts and self._roaming_steps % _CORNER_EVERY == 0:
            cornered = parts.cornered(centre, self._roaming_steps // _CORNER_EVERY)[None]
            found = np.vstack([cornered[self._cube.admissible(cornered)], found])
        return "roaming", found

    def learn(self, step: str, point: Floats, answer: Answer) -> None:
        self.findings.add(point, answer)
        if step in ("local", "roaming"):
            gained = self._has_just_gained(step)
            if gained or step == "local":
                self._trust.update(gained)
            if step == "roaming":
                self._fruitless_roaming_steps = 0 if gained else self._fruitless_roaming_steps + 1

    def observe(self, point: Floats, answer: Answer) -> None:
        """Take a design that was known. If it was solved, it spares one of the opening."""
        self.findings.add(point, answer)
        self._start_size = max(self._start_size, len(self.findings))
        if self._opening and answer.objectives:
            self._opening.pop()

    def _is_time_to_roam(self) -> bool:
        self._steps_since_roaming += 1
        period = 2 + self._fruitless_roaming_steps // self._ROAMING_PATIENCE
        if self._steps_since_roaming < period or not len(self._cube.continuous):
            return False
        self._steps_since_roaming = 0
        self._roaming_steps += 1
        return True

    def _prepare(
        self, rng: np.random.Generator, pending: Floats, is_roaming: bool
    ) -> tuple[Floats, Acquisition]:
        """Bring the models up to date. Gives the centre of the next step, and its scores."""
        centre = self.findings.points[self.best_index]
        self._models.learn(self.findings, centre, pending)
        feasibility = self._models.feasibility()
        # A step must beat the best design, and each pending one that is likely to be feasible.
        rivals = pending[feasibility.is_likely(pending)]
        if self.findings.feasible.any():
            rivals = np.vstack([centre, rivals])
        gain: Gain = NoGain()
        if len(rivals):
            objective = self._models.objective()
            gain = Improvement(objective, objective(rivals)[0].min())
        return centre, Acquisition(gain, feasibility)

    def _local_region(self, centre: Floats) -> Region:
        lengths = None if self._parts else self._models.lengths
        return Region(self._cube, centre, self._trust.radius, lengths)

    def _standings(self) -> Floats:
        """What the climb is lowering: the objective, or the shortfall until one is feasible."""
        if self.findings.feasible.any():
            return self.findings.scores[:, 0]
        return self.findings.shortfalls()

    def _best_first(self) -> Ints:
        """The solved designs: the feasible ones by objective, then the others by shortfall."""
        order = np.lexsort([self.findings.scores[:, 0], self.findings.shortfalls()])
        return order[: self.findings.solved.sum()]

    def _has_just_gained(self, step: str) -> bool:
        standings = self._standings()
        earlier = standings[:-1]
        if np.isinf(earlier).all():
            return True  # It is the first feasible design.
        return float(standings[-1]) < float(earlier.min()) - _GAIN * self._scale(earlier)

    def _scale(self, standings: Floats) -> float:
        """What a gain is measured against: all that was gained so far, or the best value itself
        where that is less, so that a search towards zero goes on."""
        best = float(standings.min())
        first = np.sort(standings[np.isfinite(standings)][: self._start_size])
        return min(abs(best), float(first[len(first) // 2]) - best)
