"""saPSO, the optimiser under the frameworks of Tong et al."""

import numpy as np

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Floats, Space, latin_hypercube
from foamwright_optimisers.toolkit.archive import LARGEST

_MOST_IDLE_GENERATIONS = 50


class SaPSO(Optimiser):
    """Self-adaptive particle swarm optimisation. **A stand-in, not the authors' algorithm.**

    Tong et al. ("Learning Boosts Optimisation: Surrogate-Assisted Real Engine Calibration") give
    only the population, and the description that they refer to is not available. Here
    v ← wv + 2r(pbest − x) + 2r(gbest − x), limited to a fifth of the range. The inertia w rises
    from 0.4 for the best particle to 0.9 for the mean one, and is 0.9 for the rest.

    Velocities start at zero. A particle that has never been feasible has no pull of its own, and
    the swarm is drawn afresh while none has been, or when it finds nothing new to evaluate.
    """

    generational = True

    def __init__(self, space: Space, budget: float, seed: int = 0, *, population: int = 90) -> None:
        super().__init__(space, budget, seed)
        if not isinstance(population, int) or population < 2:
            raise SettingError(f"population is {population!r}. Give a whole number, 2 or more.")
        self._x = np.zeros((population, space.dimension))
        self._velocity = self._x.copy()
        self._best_x = self._x.copy()
        self._best = np.full(population, np.inf)
        self._values: dict[bytes, float] = {}
        self._keys: list[bytes] = []
        self._waiting: list[Proposal] = []

    def _ask(self, n: int) -> list[Proposal]:
        for idle in range(_MOST_IDLE_GENERATIONS):
            if self._waiting or self.pending:
                break
            self._move(scatter=idle >= _MOST_IDLE_GENERATIONS // 5)
            self._keys = [design.tobytes() for design in self.space.snap(self._x)]
            places = dict(zip(self._keys, self._x, strict=True))
            self._waiting = [Proposal(x) for key, x in places.items() if key not in self._values]
        chosen = self._waiting[:n]
        self._waiting = self._waiting[n:]
        return chosen

    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        self._values[self.space.snap(proposal.x).tobytes()] = answer.value

    def _observe(self, design: Floats, answer: Answer) -> None:
        self._values[design.tobytes()] = answer.value

    def _move(self, scatter: bool) -> None:
        x = self._x
        space = self.space
        values = np.array([self._values[key] for key in self._keys] or self._best)
        better = values <= self._best
        self._best[better] = values[better]
        self._best_x[better] = x[better]
        if scatter or np.isinf(self._best).all():
            self._x = latin_hypercube(self.rng, len(x), space.lower, space.upper)
            return
        inertia = np.full(len(x), 0.9)
        finite = values[np.isfinite(values)].clip(-LARGEST, LARGEST)
        if len(finite):
            spread = max(finite.mean() - finite.min(), 1e-300)
            inertia = 0.4 + 0.5 * np.minimum(values - finite.min(), spread) / spread
        own, social = 2 * self.rng.random((2, *x.shape))
        attraction = own * (self._best_x - x) + social * (self._best_x[self._best.argmin()] - x)
        limit = 0.2 * space.span
        self._velocity = np.clip(inertia[:, None] * self._velocity + attraction, -limit, limit)
        self._x = space.clip(x + self._velocity)
