"""Optuna's TPE, with options as categories and infeasibility as a constraint."""

import optuna

import foamwright
from foamwright.adapters.optuna import Objective


def optimise(problem, trials=30):
    objective = Objective(problem)
    sampler = optuna.samplers.TPESampler(seed=0)
    study = optuna.create_study(directions=objective.directions, sampler=sampler)
    study.enqueue_trial(problem.named(problem.example))
    study.optimize(objective, n_trials=trials)  # n_jobs=4 would run four solves at once.
    return study.best_params, study.best_value


if __name__ == "__main__":
    with foamwright.local() as client:
        print(*optimise(client.problem("esp", fidelity="coarse")))
