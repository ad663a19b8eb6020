"""One search for one optimum: its answers, its models and its trust region."""

from collections import deque

import numpy as np

from foamwright_optimisers.default.acquisition import Acquisition
from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.process import Process
from foamwright_optimisers.default.region import Region, Trust
from foamwright_optimisers.default.search import promising
from foamwright_optimisers.space import Floats

#: The models see this many points, the nearest to the best, which bounds the cost of a step.
MOST_MODELLED = 200
_LEAST_MODELLED = 3
#: Gains, as shares of `_scale`: one that widens the region, and one that counts as progress.
_GAIN, _PROGRESS = 1e-3, 2e-2
_WINDOW, _YOUNG, _EVERY, _LATER, _BETA = 1.5, 5, 2, 5, 2.0


class Climb:
    """Evaluates its opening points, and then steps from its best one.

    Most steps maximise the expected improvement in the trust region. The others roam: they look
    for the lowest optimistic prediction anywhere in the box, which takes them to its corners and
    along the known constraints.
    """

    def __init__(self, cube: Cube, opening: Floats) -> None:
        self._cube, self._opening, self._opening_size = cube, deque(opening), len(opening)
        d = len(cube.options)
        #: A failure's value is inf.
        self.points, self.values = np.empty((0, d)), np.empty(0)
        self._trust = Trust(patience=min(max(d, 4), 15))
        self._objective, self._verdicts = Process(cube.options), Process(cube.options, warp=False)
        self._steps = 0

    @property
    def best(self) -> float:
        return float(self.values.min(initial=np.inf))

    @property
    def is_slow(self) -> bool:
        """Whether the latest steps, more of them the more variables there are, gained little."""
        earlier = self.values[: -max(10, round(_WINDOW * self.points.shape[1]))]
        if len(earlier) < self._opening_size or np.isfinite(earlier).sum() < _LEAST_MODELLED:
            return False
        return bool(earlier.min() / 2 - self.best / 2 <= _PROGRESS * self._scale() / 2)

    def propose(self, rng: np.random.Generator, pending: Floats) -> tuple[str, Floats]:
        """The kind of step, and points for it, best first; none if it has no idea."""
        if self._opening:
            return "opening", self._opening.popleft()[None]
        if np.isfinite(self.values).sum() < _LEAST_MODELLED:
            return "opening", pending[:0]
        self._steps += 1
        cube, centre = self._cube, self.points[self.values.argmin()]
        acquisition = self._acquisition(centre, pending)
        every = _EVERY if self._steps < _YOUNG * len(centre) else _LATER
        if self._steps % every == 0 and len(cube.continuous):
            region = Region(cube, centre, 1.0, np.ones(len(centre)))
            return "roaming", promising(rng, lambda p: acquisition.optimism(p, _BETA), region, cube)
        region = Region(cube, centre, self._trust.radius, self._objective.lengths)
        return "local", promising(rng, acquisition.improvement, region, cube)

    def learn(self, step: str, point: Floats, value: float) -> None:
        if step != "opening":
            gained = value < self.best - _GAIN * self._scale()
            if gained or step == "local":
                self._trust.update(gained)
        self.points, self.values = np.vstack([self.points, point]), np.append(self.values, value)

    def _scale(self) -> float:
        """What a gain is measured against: all that was gained so far, or the best value itself
        where that is less, so that a search towards zero goes on."""
        first = self.values[np.isfinite(self.values)][: self._opening_size]
        return min(abs(self.best), float(np.sort(first)[len(first) // 2]) - self.best)

    def _acquisition(self, centre: Floats, pending: Floats) -> Acquisition:
        points, is_feasible = self.points, np.isfinite(self.values)
        offsets = np.where(self._cube.options, points != centre, points - centre)
        order = np.square(offsets / self._objective.lengths).sum(1).argsort(kind="stable")
        near, feasible = order[:MOST_MODELLED], order[is_feasible[order]][:MOST_MODELLED]
        failed = near[~is_feasible[near]]
        self._objective.learn(points[feasible], self.values[feasible])
        objective, verdicts = self._objective.posterior(np.vstack([pending, points[failed]])), None
        if len(failed):
            self._verdicts.learn(points[near], np.where(is_feasible[near], 1.0, -1.0))
            verdicts = self._verdicts.posterior(pending[:0])
        return Acquisition(objective, objective(np.vstack([centre, pending]))[0].min(), verdicts)
