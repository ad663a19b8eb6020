"""One search for one optimum: its answers, its models and its trust region."""

from collections import deque

import numpy as np

from foamwright_optimisers.default.acquisition import Acquisition
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.parts import Parts
from foamwright_optimisers.default.process import Process
from foamwright_optimisers.default.region import Region, Trust
from foamwright_optimisers.default.search import promising
from foamwright_optimisers.space import Floats

#: The models see this many points, the nearest to the best, which bounds the cost of a step.
_MOST_MODELLED, _LEAST_MODELLED = 200, 3
#: Gains, as shares of `_scale`: one that widens the region, and one that counts as progress.
_GAIN, _PROGRESS = 1e-3, 1e-2
#: Progress is judged over this many steps for each variable.
_WINDOW = 10
#: Every second step roams at first, and one in one more after each so many that gained nothing.
_FRUITLESS = 20
#: Among interchangeable parts, one roaming step in so many tries a corner.
_CORNER_EVERY = 2


class Climb:
    """Evaluates its opening points, and then steps from its best one.

    A local step maximises the expected improvement in the trust region. A roaming step looks for
    the most optimistic prediction anywhere in the box, which takes it to corners and along the
    known constraints. No model foresees a sharp gain in a corner, so some just try one.
    """

    def __init__(self, cube: Cube, opening: Floats) -> None:
        self._cube, self._opening, self._opening_size = cube, deque(opening), len(opening)
        d = len(cube.options)
        #: A failure's value is inf.
        self.points, self.values = np.empty((0, d)), np.empty(0)
        self._trust = Trust(patience=min(max(2 * d, 6), 20))
        self._objective, self._verdicts = Process(cube.options), Process(cube.options, warp=False)
        self._parts: Parts | None = None
        self._since_roaming = self._roamed = self._fruitless = 0

    @property
    def best(self) -> float:
        return float(self.values.min(initial=np.inf))

    @property
    def is_modelling(self) -> bool:
        return not self._opening and np.isfinite(self.values).sum() >= _LEAST_MODELLED

    @property
    def is_slow(self) -> bool:
        earlier = self.values[: -_WINDOW * self.points.shape[1]]
        if len(earlier) < self._opening_size or np.isfinite(earlier).sum() < _LEAST_MODELLED:
            return False
        return float(earlier.min()) - self.best <= _PROGRESS * self._scale()

    def propose(
        self, rng: np.random.Generator, pending: Floats, parts: Parts | None
    ) -> tuple[str, Floats]:
        """The kind of step, and points for it, best first; none if it has no idea."""
        if not self.is_modelling:
            return "opening", self._opening.popleft()[None] if self._opening else pending[:0]
        if parts and not self._parts:
            self._parts = parts
            self._objective = Process(np.zeros(parts.view_size, np.intp), view=parts.view)
        cube, centre = self._cube, self.points[self.values.argmin()]
        acquisition, even = self._acquisition(centre, pending), np.ones(len(centre))
        self._since_roaming += 1
        if self._since_roaming >= 2 + self._fruitless // _FRUITLESS and len(cube.continuous):
            self._since_roaming, self._roamed = 0, self._roamed + 1
            found = promising(
                rng, acquisition.optimism, Region(cube, centre, 1.0, even, parts), cube
            )
            if parts and self._roamed % _CORNER_EVERY == 0:
                cornered = parts.cornered(centre, self._roamed // _CORNER_EVERY)[None]
                found = np.vstack([cornered[cube.admissible(cornered)], found])
            return "roaming", found
        region = Region(
            cube, centre, self._trust.radius, even if parts else self._objective.lengths
        )
        return "local", promising(rng, acquisition.improvement, region, cube)

    def learn(self, step: str, point: Floats, value: float) -> None:
        if step in ("local", "roaming"):
            gained = value < self.best - _GAIN * self._scale()
            if gained or step == "local":
                self._trust.update(gained)
            if step == "roaming":
                self._fruitless = 0 if gained else self._fruitless + 1
        self.points, self.values = np.vstack([self.points, point]), np.append(self.values, value)

    def _scale(self) -> float:
        """What a gain is measured against: all that was gained so far, or the best value itself
        where that is less, so that a search towards zero goes on."""
        first = self.values[np.isfinite(self.values)][: self._opening_size]
        return min(abs(self.best), float(np.sort(first)[len(first) // 2]) - self.best)

    def _acquisition(self, centre: Floats, pending: Floats) -> Acquisition:
        points, is_feasible = self.points, np.isfinite(self.values)
        places = self._objective.coordinates(np.vstack([centre, points]))
        order = np.square(places[1:] - places[0]).sum(1).argsort(kind="stable")
        near, feasible = order[:_MOST_MODELLED], order[is_feasible[order]][:_MOST_MODELLED]
        failed = near[~is_feasible[near]]
        self._objective.learn(points[feasible], self.values[feasible])
        objective = self._objective.posterior(np.vstack([pending, points[failed]]))
        verdicts = None
        if len(failed):
            self._verdicts.learn(points[near], np.where(is_feasible[near], 1.0, -1.0))
            verdicts = self._verdicts.posterior(pending[:0])
        return Acquisition(objective, objective(np.vstack([centre, pending]))[0].min(), verdicts)
