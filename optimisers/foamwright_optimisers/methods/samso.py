"""SAMSO: surrogate-assisted multiswarm optimisation."""

import numpy as np
from scipy.spatial.distance import cdist

from foamwright_optimisers.space import Bools, Floats, latin_hypercube
from foamwright_optimisers.toolkit.differential import partners
from foamwright_optimisers.toolkit.local import clip, quasi_newton
from foamwright_optimisers.toolkit.search import Search, Steps
from foamwright_optimisers.toolkit.swarms import Swarm


class SAMSO(Search):
    """Li, Cai, Gao and Shen, IEEE Trans. Cybernetics 51(3):1390–1402, 2021.

    The minimum of a cubic RBF is evaluated, and the model then screens two swarms. Members pass
    from the one that learns from peers to a PSO as the budget runs down.

    Departures: the model is minimised by L-BFGS-B, with as many exact gradients as the authors'
    3,000 interior-point calls would buy by differences. Their uncounted calls to the function,
    made while drawing velocities, are left out.
    """

    def start(self) -> Steps[None]:
        size = 40 if self.d <= 50 else 80
        yield from self.initial_sample(size if self.d <= 50 else 2 * self.d)
        best = self.archive.best(size)
        self.swarm = Swarm(self.rng, self.archive.x[best], self.archive.y[best], self.box)
        self.swarm.v = 0.25 * latin_hypercube(self.rng, len(best), *self.box)

    def iterate(self, t: int) -> Steps[None]:
        swarm = self.swarm
        archive = self.archive
        size = len(self.swarm.x)
        gradients = max(1, 3000 // (self.d + 1))
        x = quasi_newton(archive.model("cubic"), archive.best_x, self.box, gradients)[None]
        yield from self.evaluate(x[self._is_far(x)])

        flying = max(0, size - 3 - round(size * (self.budget - self.spent) / self.budget))
        [peers] = partners(self.rng, size, 1)
        # A learner moves towards a better peer, and away from a worse one.
        away = np.where(swarm.best_y[peers] < swarm.best_y, -1, 1)[:, None]
        x = swarm.x + away * self.rng.random(swarm.x.shape) * (swarm.x - swarm.x[peers])
        x[:flying] = swarm.x[:flying] + self._velocities(flying)
        swarm.x = clip(x, self.box)

        predicted = archive.model("cubic")(x)
        is_far = self._is_far(x)
        chosen = np.flatnonzero(is_far & (predicted < swarm.best_y))
        if not len(chosen):
            chosen = np.lexsort((predicted, ~is_far))[:1]
        values = yield from self.evaluate(x[chosen])
        swarm.remember(chosen, values)
        swarm.x[flying:] = swarm.best_x[flying:]

    def _velocities(self, flying: int) -> Floats:
        swarm = self.swarm
        rng = self.rng
        x = swarm.x[:flying]
        to_bests = np.array([swarm.best_x[:flying] - x, self.archive.best_x - x])
        # Half of the particles draw their random weights along the elite's principal axes.
        elite = self.archive.x[self.archive.best(2 * self.d)]
        axes = np.linalg.eigh(np.atleast_2d(np.cov(elite.T)))[1]
        r = rng.random(to_bests.shape)
        is_rotated = rng.random((flying, 1)) < 0.5
        rotated = (r * (to_bests @ axes)) @ axes.T
        attraction = np.where(is_rotated, rotated, r * to_bests).sum(axis=0)
        swarm.v[:flying] = clip(0.729 * swarm.v[:flying] + 1.491 * attraction, swarm.speed_limits)
        return swarm.v[:flying]

    def _is_far(self, xs: Floats) -> Bools:
        least = np.sqrt(self.d) * min(0.001, 0.00005 * self.space.span.min())
        return np.asarray(cdist(xs, self.archive.x).min(axis=1) > least)
