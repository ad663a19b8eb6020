"""ESA: an evolutionary sampling agent."""

import numpy as np

from foamwright_optimisers.space import Ints
from foamwright_optimisers.toolkit.differential import (
    crossover,
    current_to_best_1,
    jade_minimum,
    redraw,
)
from foamwright_optimisers.toolkit.local import Stall, full_crossover
from foamwright_optimisers.toolkit.rbf import Rbf
from foamwright_optimisers.toolkit.search import Search, Steps
from foamwright_optimisers.toolkit.swarms import swarm_minimum


class ESA(Search):
    """Zhen, Gong and Wang, IEEE Trans. Evolutionary Computation 27(3):716–727, 2023.

    Q-learning chooses among DE screening, a local search, a full crossover and a trust region.

    Quirk kept: the trust region is recentred before its step is measured, so it hardly ever grows.
    Departure: when the trust region finds nothing new, no prediction is archived as if true.
    """

    def start(self) -> Steps[None]:
        yield from self.initial_sample(100 if self.d < 100 else 150)
        #: By last action, its success, and next action.
        self.q = np.full((4, 2, 4), 0.25)
        self.state = 0, 0

    def iterate(self, t: int) -> Steps[None]:
        # A softmax of the Q values chooses the action.
        odds = np.exp(self.q[self.state])
        action = int(self.rng.choice(4, p=odds / odds.sum()))
        best = self.archive.best_y
        known = len(self.archive)
        actions = (self._screen, self._search_locally, self._cross, self._trust)
        yield from actions[action]()
        if len(self.archive) > known:
            found = self.archive.y[known:].min()
            reward = int(found <= best and found < np.inf)
            # Q ← (1 − α)·Q + α·(reward + γ·max Q′), with α = 0.1 and γ = 0.9.
            row = self.q[self.state]
            self.state = (action, reward)
            row[action] = 0.9 * row[action] + 0.1 * (reward + 0.9 * self.q[self.state].max())

    def _model(self, size: int) -> Rbf:
        return self.archive.model("gaussian", self.archive.best(size))

    def _screen(self) -> Steps[None]:
        rng = self.rng
        x = self.archive.x[self.archive.best(50)]
        trials = redraw(rng, crossover(rng, x, current_to_best_1(rng, x, x[0], 0.5), 0.9), self.box)
        yield from self.evaluate_one(trials[self._model(300)(trials).argmin()])

    def _search_locally(self) -> Steps[None]:
        model = self._model(min(25 + self.d, 60))
        x = jade_minimum(self.rng, model, model.box, 100 * self.d + 1000, Stall(10, 1e-20))
        yield from self.evaluate_one(x)

    def _cross(self) -> Steps[None]:
        x = full_crossover(self.rng, self._model(100), self.archive.best_x)
        yield from self.evaluate_one(x)

    def _trust(self) -> Steps[None]:
        archive = self.archive
        known = len(self.archive)
        pool = archive.best(100)
        lower = archive.x[pool].min(axis=0)
        upper = archive.x[pool].max(axis=0)
        centre = int(pool[0])
        half_width = None
        for _ in range(3):
            among = self._neighbours(centre, np.append(pool, np.arange(known, len(archive))))
            model = archive.model("cubic", among)
            x0 = archive.x[centre]
            if half_width is None:
                half_width = archive.distances[centre, among[archive.y[among].argmax()]] / 2
            box = np.maximum(lower, x0 - half_width), np.minimum(upper, x0 + half_width)
            x = swarm_minimum(self.rng, model, box, 50, 100, 0.532)
            size = len(archive)
            yield from self.evaluate_one(x)
            if len(archive) == size:
                return
            old, new = archive.finite(archive.y[[centre, size]])
            expected = old - model(x[None])[0]
            ratio = (old - new) / expected if expected else 0.0
            if archive.y[size] < archive.y[centre]:
                centre = size
            if ratio < 0.25:
                half_width /= 4
            elif ratio > 0.75 and np.abs(x - archive.x[centre]).max() >= half_width * (1 - 1e-9):
                half_width *= 2

    def _neighbours(self, centre: int, pool: Ints) -> Ints:
        """The centre and up to 5D points of the pool, nearest first, all over 0.01 apart."""
        distances = self.archive.distances
        chosen = [centre]
        left = pool[distances[centre, pool].argsort(kind="stable")]
        while len(chosen) <= 5 * self.d:
            left = left[distances[chosen[-1], left] > 0.01]
            if not len(left):
                break
            chosen.append(int(left[0]))
        return np.array(chosen)
