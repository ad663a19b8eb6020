"""GORS-SSLPSO: surrogate-assisted SL-PSO with generation-based optimal restarts."""

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Floats, Space
from foamwright_optimisers.toolkit.search import Search, Steps
from foamwright_optimisers.toolkit.swarms import SocialSwarm


class GORSSSLPSO(Search):
    """Yu, Tan, Sun and Zeng, Knowledge-Based Systems 163:14–25, 2019.

    SL-PSO runs 30 generations on a cubic RBF, one particle is evaluated, and the swarm restarts
    from the best evaluated points.

    Above 30 dimensions the model holds only the particles' neighbours. The authors' code has that
    branch but ships with it off; `whole_archive=True` does as it does.
    """

    def __init__(
        self, space: Space, budget: float, seed: int = 0, *, whole_archive: bool = False
    ) -> None:
        super().__init__(space, budget, seed)
        if not isinstance(whole_archive, bool):
            raise SettingError(f"whole_archive is {whole_archive!r}. Give true or false.")
        self.whole_archive = whole_archive or self.d <= 30

    def start(self) -> Steps[None]:
        yield from self.initial_sample(5 * self.d if self.d <= 30 else 100 + self.d // 10)
        self.swarm = SocialSwarm(self.rng, self.archive.x, self.box)

    def iterate(self, t: int) -> Steps[None]:
        swarm = self.swarm
        best = self.archive.best(len(swarm.x))
        swarm.x = self.archive.x[best]
        scores = self.archive.y[best]
        for _ in range(30):
            swarm.learn(scores)
            scores = self._predict(swarm.x)
        yield from self.evaluate(swarm.x[self.lowest_new(swarm.x, scores)])

    def _predict(self, x: Floats) -> Floats:
        among = None if self.whole_archive else self.archive.around(x, 2 * (self.d + 1))
        return self.archive.model("cubic", among)(x)
