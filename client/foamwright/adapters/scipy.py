"""SciPy's minimisers.

differential_evolution(**evolution_arguments(problem), maxiter=10)
minimize(problem.loss, x0, bounds=bounds(problem), method="Nelder-Mead")
"""

from typing import Any

import numpy as np

from foamwright.adapters.aims import Aims
from foamwright.errors import require_extra
from foamwright.model import Floats
from foamwright.problem import Problem

require_extra("scipy", "The SciPy adapter", "scipy")

from scipy.optimize import Bounds, NonlinearConstraint  # noqa: E402


def bounds(problem: Problem) -> Bounds:
    return Bounds(problem.lower, problem.upper)


def evolution_arguments(problem: Problem) -> dict[str, Any]:
    """Arguments for `differential_evolution` that evaluate each generation in parallel.

    Designs that break a known constraint are never sent, and other infeasible ones lose to any
    feasible one, whatever the problem's penalty. Polishing is off: finite differences of a
    solver's output are mostly noise. Limits on outputs are constraints too, so the search can
    find its way from a population in which no design is feasible.
    """
    problem.require_one_objective()

    def designs(population: Floats) -> Floats:
        """SciPy gives (d, n) or (d,), and its scaling can land one bit outside the bounds."""
        return np.clip(np.atleast_2d(population.T), problem.lower, problem.upper)

    def losses(population: Floats) -> Floats:
        results = problem.evaluate_many(designs(population))
        return problem.losses(results, penalty=problem.sign * np.inf)

    def violation(population: Floats) -> Floats:
        broken = (~problem.admissible(designs(population))).astype(float)
        return broken[None] if population.ndim == 2 else broken

    def broken_limits(population: Floats) -> Floats:
        """(constraints, n) or (constraints,). `losses` then finds these answers stored."""
        results = problem.evaluate_many(designs(population))
        broken = np.array([Aims(problem).violations(each) for each in results]).T
        return broken if population.ndim == 2 else broken[:, 0]

    constraints = [NonlinearConstraint(violation, -np.inf, 0)]
    if problem.subject_to:
        constraints.append(NonlinearConstraint(broken_limits, -np.inf, 0))
    return {
        "func": losses,
        "bounds": bounds(problem),
        "constraints": constraints,
        "integrality": [variable.kind != "continuous" for variable in problem.variables],
        "vectorized": True,
        "updating": "deferred",
        "polish": False,
    }
