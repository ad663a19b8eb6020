"""Limits and several objectives through HTTP, Python, the command line, exports and adapters."""

import csv
import runpy
import subprocess

import numpy as np
import optuna
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from scipy.optimize import differential_evolution

import foamwright
from foamwright.adapters.optuna import Objective
from foamwright.adapters.pymoo import PymooProblem
from foamwright.adapters.scipy import evolution_arguments
from tests.support import problems

# Two on the front, one that they beat, one that breaks the limit, and a failure.
DESIGNS = [[0.5, 0.1], [0.5, 0.2], [0.75, 0.1], [0.25, 0.2], [0.5, 0]]
LIMIT = "lift[climb] >= 0.8"


def test_http(gateway):
    described = gateway.http.get("/v1/problems/traded").json()
    assert described["objectives"] == [
        {"expression": "drag[cruise]", "sense": "minimise"},
        {"expression": "thickness", "sense": "maximise"},
    ]
    assert (described["subject_to"], described["points"]) == ([LIMIT], ["cruise", "climb"])
    [unmet] = gateway.finished(gateway.submit("limited", [[0.25, 0.2]], tag="http"))
    assert (unmet["feasible"], unmet["objective"]) == (False, None)
    assert unmet["margins"] == {LIMIT: pytest.approx(-0.1)}
    assert gateway.search(reason="unmet_constraint", tag="http") == [unmet]


def test_python(client):
    problem = client.problem("traded")
    results = problem.evaluate_many(DESIGNS)
    assert problem.front(results) == results[:2]
    assert results.objectives[0] == pytest.approx([0.26, 0.1])
    assert np.isnan(results.objectives[3:]).all()
    assert problem.losses(results)[[0, 3]].ravel() == pytest.approx([0.26, -0.1, np.inf, np.inf])
    with pytest.raises(foamwright.RequestError, match="2 objectives"):
        problem(DESIGNS[0])
    with pytest.raises(foamwright.RequestError, match="no one penalty"):
        problem.losses(results, penalty=1)
    assert client.problem("limited")(DESIGNS[3]) == np.inf


def test_command_line_and_export(gateway, tmp_path):
    command = ["foamwright", "evaluate", "traded", "--url", gateway.url]
    command += [f"--design={camber},{thickness}" for camber, thickness in DESIGNS]
    table = tmp_path / "results.csv"
    said = subprocess.check_output([*command, "--output", table], text=True)
    assert "1 unmet_constraint" in said
    assert "On the front: 1, 2." in said
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [row["objective.2"] for row in rows] == ["0.1", "0.2", "0.1", "0.2", ""]
    assert float(rows[3][f"margin of {LIMIT}"]) == pytest.approx(-0.1)
    values = subprocess.check_output([*command, "--value"], text=True).splitlines()
    assert values[2:] == ["0.35 0.1", "inf -inf", "inf -inf"]


def test_umbridge(gateway):
    def call(operation, **given):
        return gateway.http.post(f"/umbridge/{operation}", json={"name": "traded", **given}).json()

    assert call("OutputSizes") == {"outputSizes": [3]}
    assert call("Evaluate", input=[DESIGNS[2]]) == {"output": [[0.35, 0.1, 1]]}
    assert call("Evaluate", input=[DESIGNS[3]]) == {"output": [[1e30, -1e30, 0]]}


def test_pymoo_gets_every_objective_and_margin(client):
    problem = PymooProblem(client.problem("traded"))
    losses, violations = problem.evaluate(np.array(DESIGNS[2:]))
    assert losses[:2].ravel() == pytest.approx([0.35, -0.1, 0.29, -0.2])
    assert violations.ravel() == pytest.approx([0, -0.1, 0, 0.1, 1, np.inf])
    assert minimize(problem, NSGA2(pop_size=10), ("n_gen", 3), seed=0).X[:, 0].min() >= 0.5


def test_optuna_gets_every_objective_and_margin(client):
    objective = Objective(client.problem("traded"))
    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=0)
    study = optuna.create_study(directions=objective.directions, sampler=sampler)
    for camber, thickness in DESIGNS:
        study.enqueue_trial({"camber": camber, "thickness": thickness})
    study.optimize(objective, n_trials=8)
    assert study.trials[3].constraints[LIMIT] == pytest.approx(0.1)
    assert {0, 1} <= {trial.number for trial in study.best_trials}
    assert min(trial.params["camber"] for trial in study.best_trials) >= 0.5


def test_scipy_finds_the_limit_from_a_population_that_breaks_it(client):
    start = np.random.default_rng(0).uniform([0, 0], [0.45, 0.2], (8, 2))
    arguments = evolution_arguments(client.problem("limited"))
    found = differential_evolution(**arguments, init=start, maxiter=15, rng=0)
    assert found.fun == pytest.approx(0.314, abs=0.03)


def test_cmaes_finds_the_limit(client):
    optimise = runpy.run_path(str(problems.EXAMPLES.parent / "with_cmaes.py"))["optimise"]
    _, objective = optimise(client.problem("limited"), 20)
    assert objective == pytest.approx(0.314, abs=0.03)
