"""pymoo's genetic algorithm, with parallel generations and infeasibility as a constraint."""

from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize

import foamwright
from foamwright.adapters.pymoo import PymooProblem


def optimise(problem, generations=5):
    algorithm = GA(pop_size=12, sampling=problem.sample(12, seed=0))
    found = minimize(PymooProblem(problem), algorithm, ("n_gen", generations), seed=0)
    return found.X, problem.sign * found.F[0]


if __name__ == "__main__":
    with foamwright.local() as client:
        print(*optimise(client.problem("pitzdaily", fidelity="coarse")))
