"""The examples, against the real libraries and a real server."""

import runpy
from pathlib import Path

import numpy as np
import optuna
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from scipy import optimize

import foamwright
from foamwright.adapters import scipy as for_scipy
from foamwright.adapters.optuna import Objective
from foamwright.adapters.pymoo import PymooProblem

EXAMPLES = Path(__file__).parents[2] / "examples"
LIBRARIES = {"scipy": 8, "pymoo": 8, "optuna": 60, "cmaes": 14}  # about 100 evaluations


def example(library):
    return runpy.run_path(str(EXAMPLES / f"with_{library}.py"))["optimise"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_example_minimises_past_infeasible_designs(client, quick, library):
    design, objective = example(library)(quick, LIBRARIES[library])
    assert objective == quick(design) < 0.3
    if library != "optuna":
        stored = client.evaluations(tag=quick.tag)
        assert len(stored) > 4 * len({each.batch for each in stored})  # It works in batches.


@pytest.mark.parametrize("library", LIBRARIES)
def test_example_maximises_a_mixed_problem(client, library):
    problem = client.problem("mixed")
    design, objective = example(library)(problem, LIBRARIES[library])
    assert objective == problem(design) > 8.5
    assert problem.named(design)["material"] == "steel"


def test_scipy_local_method(quick):
    bounds = for_scipy.bounds(quick)
    found = optimize.minimize(quick.loss, [3, -3.9], bounds=bounds, method="Nelder-Mead", tol=0.01)
    assert found.x == pytest.approx([0, 0], abs=0.05)


def test_pymoo_takes_outputs_as_objectives_and_infeasibility_as_a_constraint(client):
    problem = PymooProblem(client.problem("mixed"), {"gain": "maximise", "mass": "minimise"})
    losses, violations = problem.evaluate(np.array([[2.0, 3, 1], [8, 8, 1]]))
    assert (losses[0].tolist(), violations.tolist()) == ([-10, 6], [[0], [1]])
    front = minimize(problem, NSGA2(pop_size=12), ("n_gen", 4), seed=0).F
    assert len(front) > 1
    assert np.isfinite(front).all()
    with pytest.raises(foamwright.RequestError, match="gain, mass"):
        PymooProblem(client.problem("mixed"), {"weight": "minimise"})


def test_optuna_completes_an_infeasible_trial_with_a_broken_constraint(client):
    objective = Objective(client.problem("mixed"), {"gain": "maximise", "mass": "minimise"})
    study = optuna.create_study(directions=objective.directions)
    study.enqueue_trial({"length": 8, "count": 8, "material": "wood"})
    study.enqueue_trial({"length": 2, "count": 3, "material": "steel"})
    study.optimize(objective, n_trials=2)
    assert [trial.state.name for trial in study.trials] == ["COMPLETE"] * 2
    assert [trial.constraints["infeasible"] for trial in study.trials] == [1, 0]
    assert [trial.values for trial in study.best_trials] == [[10, 6]]


def test_scipy_ranks_a_failure_last_whatever_the_penalty(client):
    losses = for_scipy.evolution_arguments(client.problem("quick", penalty=1))["func"]
    assert losses(np.array([[1, 2], [0, -4.5]]).T).tolist() == [5, np.inf]


def test_optuna_study_in_the_wrong_direction_is_refused(client):
    objective = Objective(client.problem("mixed"))
    with pytest.raises(foamwright.RequestError, match=r"needs \['maximize'\]"):
        optuna.create_study().optimize(objective, n_trials=1)
    trial = optuna.trial.FixedTrial({"length": 2, "count": 3, "material": "steel"})
    assert objective(trial) == [10]


def test_objectives_without_aims_are_refused(client):
    with pytest.raises(foamwright.RequestError, match="each output with its aim"):
        Objective(client.problem("mixed"), ["gain", "mass"])
