"""Methods of a user's own, for own.toml: one class, and three libraries that own their loops."""

import numpy as np

from foamwright_optimisers import Optimiser, Proposal


class HillClimber(Optimiser):
    def __init__(self, space, budget, seed, *, step=0.05):
        super().__init__(space, budget, seed)
        self.step = step * space.span
        self.best = None
        self.lowest = np.inf

    def _ask(self, n):
        if self.best is None:
            return [Proposal(x) for x in self.space.sample(self.rng, n)]
        return [Proposal(self.space.clip(self.rng.normal(self.best, self.step))) for _ in range(n)]

    def _tell(self, proposal, answer):
        if answer.feasible and answer.value < self.lowest:
            self.best = proposal.x
            self.lowest = answer.value


def scipy_de(f, space, budget, seed):
    from scipy.optimize import differential_evolution

    bounds = list(zip(space.lower, space.upper, strict=True))
    differential_evolution(f, bounds, popsize=3, tol=0, polish=False, rng=seed)


def optuna_tpe(f, space, budget, seed):
    import optuna

    def objective(trial):
        return f([trial.suggest_float(v.name, v.lower, v.upper) for v in space.variables])

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective)


def pymoo_ga(f, space, budget, seed):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Box(Problem):
        def _evaluate(self, designs, out):
            out["F"] = f(designs)  # A whole generation is solved side by side.

    box = Box(n_var=space.dimension, xl=space.lower, xu=space.upper)
    minimize(box, GA(pop_size=15), ("n_gen", budget), seed=seed)
