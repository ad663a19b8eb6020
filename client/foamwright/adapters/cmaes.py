"""CMA-ES from the `cmaes` package, through plain ask and tell.

optimiser = CMA(**cma_arguments(problem), seed=0)
points = ask(optimiser, problem)
results = problem.evaluate_many(to_designs(problem, points))
optimiser.tell(list(zip(points, ranks(problem, results))))

The search runs in the unit cube, so that one step size suits variables of any range.
"""

from typing import Any, Protocol

import numpy as np

from foamwright.adapters.aims import Aims
from foamwright.designs import Design
from foamwright.model import Floats
from foamwright.problem import Problem
from foamwright.results import Results

_REDRAWS = 100


class Asks(Protocol):
    @property
    def population_size(self) -> int: ...

    def ask(self) -> Floats: ...


def cma_arguments(
    problem: Problem, start: Design | None = None, sigma: float = 0.2
) -> dict[str, Any]:
    """Arguments for `CMA`. It starts at the problem's example unless `start` is given."""
    problem.require_one_objective()
    design = problem.to_array([problem.example if start is None else start])[0]
    mean = (design - problem.lower) / (problem.upper - problem.lower)
    return {"mean": mean, "sigma": sigma, "bounds": np.tile([0.0, 1.0], (len(mean), 1))}


def to_designs(problem: Problem, points: Floats) -> Floats:
    designs = problem.lower + np.asarray(points) * (problem.upper - problem.lower)
    return np.clip(designs, problem.lower, problem.upper)


def ask(optimiser: Asks, problem: Problem) -> Floats:
    """A generation, (population, d). Points that break a known constraint are drawn again."""
    points = np.array([optimiser.ask() for _ in range(optimiser.population_size)])
    for _ in range(_REDRAWS):
        admissible = problem.admissible(to_designs(problem, points))
        if admissible.all():
            break
        points[~admissible] = [optimiser.ask() for _ in range((~admissible).sum())]
    return points


def ranks(problem: Problem, results: Results) -> Floats:
    """What to tell CMA-ES, which goes only by the order of a generation.

    Feasible designs come first, by their loss. Those that break limits follow, by how far, with
    each limit scaled by its worst breach. Failures come last.
    """
    losses = problem.losses(results, penalty=problem.sign * np.inf)
    aims = Aims(problem)
    violations = np.array([aims.violations(each) for each in results]).clip(min=0)
    has_failed = violations[:, 0] > 0
    breaches = np.where(has_failed[:, None], 0.0, violations[:, 1:])
    worst = breaches.max(axis=0)
    distances = (breaches / np.where(worst > 0, worst, 1.0)).sum(axis=1)
    order = np.lexsort([losses, distances, has_failed])
    return np.argsort(order).astype(float)
