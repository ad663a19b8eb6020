"""SHPSO: surrogate-assisted hierarchical particle swarm optimisation."""

import numpy as np

from foamwright_optimisers.toolkit.local import Stall
from foamwright_optimisers.toolkit.rbf import Rbf
from foamwright_optimisers.toolkit.search import Search, Steps
from foamwright_optimisers.toolkit.swarms import Swarm, social_minimum


class SHPSO(Search):
    """Yu, Tan, Zeng, Sun and Jin, Information Sciences 454:59–72, 2018.

    SL-PSO finds the minimum of a Gaussian RBF of the best points, which then screens a PSO step.

    Quirk kept: the model's minimum is archived only if it beats all the earlier ones.
    Departure: the sizes for D = 100 also serve above it, where the authors give none.
    """

    stall_tolerance = 1e-6
    archives_every_minimum = False

    def sizes(self) -> tuple[int, int]:
        """Of the initial sample, and of the model."""
        return (100, 100) if self.d < 100 else (200, 150)

    def model(self, size: int | None = None) -> Rbf:
        return self.archive.model("gaussian", self.archive.best(size or self.sizes()[1]))

    def start(self) -> Steps[None]:
        yield from self.initial_sample(self.sizes()[0])
        best = self.archive.best(50)
        self.swarm = Swarm(self.rng, self.archive.x[best], self.archive.y[best], self.box)
        self.best_minimum: float | None = None

    def iterate(self, t: int) -> Steps[None]:
        swarm = self.swarm
        space = self.space
        model = self.model()
        x = social_minimum(self.rng, model, model.box, Stall(20, self.stall_tolerance))
        y = yield from self.evaluate_one(x, archive_below=self.best_minimum)
        if not self.archives_every_minimum and (self.best_minimum is None or y < self.best_minimum):
            self.best_minimum = y
        leader = swarm.leader
        if y < swarm.best_y[leader]:
            swarm.best_x[leader] = x
            swarm.best_y[leader] = y

        swarm.fly()
        inset = self.rng.random(swarm.x.shape) * space.span / 4
        swarm.x = np.where(swarm.x < space.lower, space.lower + inset, swarm.x)
        swarm.x = np.where(swarm.x > space.upper, space.upper - inset, swarm.x)
        promising = np.flatnonzero(self.model()(swarm.x) < swarm.best_y)
        values = yield from self.evaluate(swarm.x[promising])
        swarm.remember(promising, values)
