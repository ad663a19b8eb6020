"""A solved flow as the start of another case, and the rule that stops such a solve."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from foamwright_service.catalogue import load_problem
from foamwright_service.fast.recipe import FastRecipe
from foamwright_service.fast.stopping import Rule
from foamwright_service.tuning import fit_rule, samples
from foamwright_service.tuning.numerics import Numerics
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.trace import Trace
from foamwright_service.tuning.trials import Trials
from tests.support import problems

ROOM = Path(__file__).parents[2] / "benchmarks/problems/room"
DECOMPOSITION = """
    FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
    numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }
"""


def sample(flow=0.01, cells=20):
    return Sample({"height": 0.1, "flow": flow}, {"cells": cells})


@pytest.mark.parametrize("kind", ["same mesh", "finer mesh", "renumbered", "decomposed"])
def test_solve_starts_from_the_flow_but_keeps_its_own_boundary_conditions(tmp_path, kind):
    folder = problems.channel(tmp_path)
    problems.edit(folder / "case/system/blockMeshDict", "(20 16 1)", "({{cells}} 16 1)")
    problems.extend(folder, "[settings]\ncells = 20\n")
    problems.edit(folder / "case/system/controlDict", "   startTime;", "   latestTime;")
    if kind == "decomposed":
        problems.write(folder, {"case/system/decomposeParDict": DECOMPOSITION})
        steps = '"decomposePar", { run = "simpleFoam", cores = 2 }'
        problems.edit(folder / "problem.toml", '"simpleFoam"', steps)
    other = sample(flow=0.0104, cells=27 if kind == "finer mesh" else 20)

    with Trials(load_problem(folder), tmp_path / "journal", 1) as trials:
        solved = trials.as_written(sample())
        numerics = Numerics(renumber=kind == "renumbered")
        settings = numerics.settings(trials.survey(sample(), solved), 500)
        recipe = FastRecipe(settings, Rule(window=10, tolerance=2e-4), solved.flow.as_start())
        warm = trials.by_recipe("warm", other, recipe)
        cold = trials.as_written(other)

    assert warm.failure is None
    assert warm.errors(cold.answer)[-1] < 0.005 < solved.errors(cold.answer)[-1]
    assert warm.errors(cold.answer)[3] < cold.errors()[3] / 3


def test_buoyant_flow_goes_on_from_where_it_was(tmp_path):
    folder = shutil.copytree(ROOM, tmp_path / "room")
    control = '[entries."system/controlDict"]'
    problems.edit(folder / "problem.toml", control, f"{control}\nendTime = 100")
    problem = load_problem(folder)
    example = samples.baseline(problem)

    with Trials(problem, tmp_path / "journal", 1) as trials:
        solved = trials.as_written(example)
        settings = Numerics().settings(trials.survey(example, solved), 3)
        recipe = FastRecipe(settings, Rule(window=1, tolerance=1), solved.flow.as_start())
        warm = trials.by_recipe("warm", example, recipe)

    assert solved.stopped_short
    assert warm.errors(solved.answer)[0] < 0.03


def decaying(error, time_constant):
    steps = np.arange(1, 301)
    left = error * np.exp(-steps / time_constant)
    history = {"drag": 2 * (1 + left * np.cos(steps / 9))}
    return Trace(None, True, True, 3.0, history, abs(left), steps / 100, 0.1, 300, [], {}, None)


def test_fitted_rule_stops_a_live_run_where_it_stopped_the_replay_and_holds_on_fresh_ones():
    random = np.random.default_rng(0)
    traces = [decaying(random.normal(0, 0.04), random.uniform(15, 30)) for _ in range(60)]
    replays = [fit_rule.Replay(trace) for trace in traces]
    strictest = Rule(window=40, tolerance=1e-3)
    rule = fit_rule.fit(replays[:30], [], strictest, tolerance=0.005, bias=0).rule

    for replay in replays[30:]:
        drag = replay.trace.history["drag"]
        live = next(
            row
            for row, residual in enumerate(replay.trace.residuals)
            if rule.evidence({"drag": drag[: row + 1]}, {"p": residual})
        )
        assert live == replay.stop(rule) < replay.stop(strictest)
        assert abs(drag[live] / 2 - 1) < 0.02


def test_fitted_rule_does_not_stop_a_flow_that_only_looks_still():
    random = np.random.default_rng(0)
    replays = [fit_rule.Replay(decaying(random.normal(0, 0.004), 20)) for _ in range(20)]
    stalling = decaying(0.02, 20)
    stalling.history["drag"][:] += 0.002 * np.arange(300)
    stalling = fit_rule.Replay(stalling)
    strictest = Rule(window=40, tolerance=1e-3)

    assert stalling.stop(fit_rule.fit(replays, [], strictest, 0.005, bias=0).rule)
    assert not stalling.stop(fit_rule.fit(replays, [stalling], strictest, 0.005, bias=0).rule)
