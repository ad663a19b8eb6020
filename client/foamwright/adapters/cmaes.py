"""CMA-ES from the `cmaes` package, through plain ask and tell.

optimiser = CMA(**cma_arguments(problem), seed=0)
points = ask(optimiser, problem)
results = problem.evaluate_many(to_designs(problem, points))
optimiser.tell(list(zip(points, problem.losses(results))))

The search runs in the unit cube, so that one step size suits variables of any range.
"""

from typing import Any, Protocol

import numpy as np

from foamwright.designs import Design
from foamwright.model import Floats
from foamwright.problem import Problem

_REDRAWS = 100


class Asks(Protocol):
    @property
    def population_size(self) -> int: ...

    def ask(self) -> Floats: ...


def cma_arguments(
    problem: Problem, start: Design | None = None, sigma: float = 0.2
) -> dict[str, Any]:
    """Arguments for `CMA`. It starts at the problem's example unless `start` is given."""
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
        if (admissible := problem.admissible(to_designs(problem, points))).all():
            break
        points[~admissible] = [optimiser.ask() for _ in range((~admissible).sum())]
    return points
