"""CMA-ES through plain ask and tell."""

from cmaes import CMA

import foamwright
from foamwright.adapters.cmaes import ask, cma_arguments, ranks, to_designs


def optimise(problem, generations=6):
    optimiser, history = CMA(**cma_arguments(problem), seed=0), []
    for _ in range(generations):
        points = ask(optimiser, problem)
        results = problem.evaluate_many(to_designs(problem, points))
        optimiser.tell(list(zip(points, ranks(problem, results), strict=True)))
        history += results
    best = problem.best(history)
    return best.design, best.objective


if __name__ == "__main__":
    with foamwright.local() as client:
        print(*optimise(client.problem("pitzdaily", fidelity="coarse")))
