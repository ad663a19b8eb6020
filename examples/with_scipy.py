"""SciPy's differential evolution, a generation at a time in parallel."""

from scipy.optimize import differential_evolution

import foamwright
from foamwright.adapters.scipy import evolution_arguments


def optimise(problem, generations=5):
    found = differential_evolution(
        **evolution_arguments(problem),
        init=problem.sample(12, seed=0),
        maxiter=generations,
        seed=0,
    )
    return found.x, problem.sign * found.fun


if __name__ == "__main__":
    with foamwright.local() as client:
        print(*optimise(client.problem("pitzdaily", fidelity="coarse")))
