"""The default method against Optuna's GP sampler, CMA-ES and LSADE on PitzDaily `coarse`.

Optuna's sampler needs `pip install torch`. No method pays for a design outside the polygon.
"""

import numpy as np
import optuna
from cmaes import CMA
from default_common import CASES, Attempts, mean_best, parser, run, runs_to_reach, show_progress

from foamwright_cases.pitzdaily import region
from foamwright_optimisers import Optimiser, Proposal, Space

BUDGET = 250


class OptunaGP(Optimiser):
    """It cannot be shown a constraint, only learn one from trials. So a control point outside the
    polygon is moved to the nearest place inside, and every trial is a solver run. It is told log ζ,
    since ζ's long tail would flatten its model, and a failure as the worst value so far."""

    def __init__(self, space, budget, seed):
        super().__init__(space, budget, seed)
        self._study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))
        self._worst = 0.0

    def _ask(self, n):
        self._trial, space = self._study.ask(), self.space
        unit = np.array([self._trial.suggest_float(f"x{i}", 0, 1) for i in range(space.dimension)])
        corners = (region.CORNERS.real - space.lower[0]) / space.span[0] + 1j * (
            region.CORNERS.imag - space.lower[1]
        ) / space.span[1]
        points, edges = unit.view(complex), np.roll(corners, -1) - corners
        feet = corners + ((points[:, None] - corners) / edges).real.clip(0, 1) * edges
        nearest = feet[np.arange(len(points)), abs(feet - points[:, None]).argmin(1)]
        is_inside = region.inside(space.lower + unit * space.span)
        moved = np.where(is_inside, points, nearest + 1e-9 * (corners.mean() - nearest))
        return [Proposal(space.lower + moved.view(float) * space.span)]

    def _tell(self, proposal, answer):
        value = np.log(answer.value) if answer.feasible else self._worst
        self._worst = max(self._worst, value)
        self._study.tell(self._trial, value)


class CMAES(Optimiser):
    """From a random admissible design, in the unit cube. It draws again until it is admissible."""

    def __init__(self, space, budget, seed):
        super().__init__(space, budget, seed)
        mean = (space.sample(self.rng, 1)[0] - space.lower) / space.span
        self._cma = CMA(mean, 0.2, np.tile([0.0, 1.0], (len(mean), 1)), seed=seed)
        self._generation = []

    def _ask(self, n):
        while True:
            self._point = self._cma.ask()
            design = self.space.lower + self._point * self.space.span
            if self.space.admissible(design[None])[0]:
                return [Proposal(design)]

    def _tell(self, proposal, answer):
        self._generation.append((self._point, answer.value))
        if len(self._generation) == self._cma.population_size:
            self._cma.tell(self._generation)
            self._generation = []


options = parser(__doc__, seeds=5).parse_args()
optuna.logging.set_verbosity(optuna.logging.ERROR)
target = Attempts(CASES / "pitzdaily", options.results)
space = Space.from_description(target.description, target.admissible)
by_seed = []
for seed in range(options.seeds):
    shared = {"budget": BUDGET, "seed": seed, "fidelity": "coarse", "confirm": False}
    by_seed.append(
        [
            run(target, **shared | {"budget": BUDGET // 2}),
            run(target, OptunaGP(space, BUDGET, seed), "Optuna GP", **shared),
            run(target, CMAES(space, BUDGET, seed), "CMA-ES", **shared),
            run(target, method="lsade", **shared),
        ]
    )
ours, *peers = zip(*by_seed, strict=True)
show_progress([ours, *peers], [50, 125, 250])
for peer in peers:
    needed = runs_to_reach(ours, mean_best(peer, BUDGET))
    print(f"Solver runs to reach {peer[0].label}'s {BUDGET}: {needed}")
