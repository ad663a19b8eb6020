"""TL-SSLPSO: truncation-learning surrogate-assisted social-learning PSO."""

import math

import numpy as np

from foamwright_optimisers.toolkit.local import clip
from foamwright_optimisers.toolkit.search import Search, Steps
from foamwright_optimisers.toolkit.swarms import SocialSwarm, social_velocity


class TLSSLPSO(Search):
    """Yu, Kang, Tan, Sun and Zeng, Applied Soft Computing 97:106812, 2020.

    The swarm is cut into three levels, each learning from a better one, under a cubic RBF of the
    particles' neighbours. This is the variant that is active in the authors' code, "R": the level
    to learn from is drawn at random.
    """

    def start(self) -> Steps[None]:
        yield from self.initial_sample(100 + self.d // 10)
        self.swarm = SocialSwarm(self.rng, self.archive.x, self.box)
        self.scores = self.archive.y

    def iterate(self, t: int) -> Steps[None]:
        swarm = self.swarm
        archive = self.archive
        if t == 1:
            swarm.learn(self.scores)
        else:
            self._learn_by_levels()
        scores = archive.model("cubic", archive.around(swarm.x, 2 * (self.d + 1)))(swarm.x)
        below = np.flatnonzero(scores < archive.best_y)
        chosen = below[self.is_new(swarm.x[below])].tolist() or self.lowest_new(swarm.x, scores)
        scores[chosen] = yield from self.evaluate(swarm.x[chosen])
        self.scores = scores

    def _learn_by_levels(self) -> None:
        swarm = self.swarm
        rng = self.rng
        swarm.rank(self.scores)
        size = math.ceil(len(swarm.x) / 3)
        for level in (2, 1):
            members = slice(level * size, (level + 1) * size)
            x = swarm.x[members]
            v = swarm.v[members]
            teachers = size * rng.integers(level, size=self.d) + rng.integers(size, size=x.shape)
            v[:] = social_velocity(rng, x, v, np.take_along_axis(swarm.x, teachers, axis=0))
            x[:] = clip(x + v, self.box)
