"""A user's own methods in a study, and what a failed call is worth to a method."""

import math
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from foamwright_optimisers import (
    FunctionTarget,
    SettingError,
    Settings,
    Space,
    cheap_problem,
    drive,
)
from foamwright_optimisers.own_loop import OwnLoop
from foamwright_optimisers.penalty import failure_score
from foamwright_optimisers.study import UnfinishedRuns, finished_runs, load_study, run_study
from tests.support.problems import EXAMPLES, edit

SPACE = Space([0, 0], [1, 1])
WALK = """
import numpy as np
from steps import STEP

def search(f, space, budget, seed, start=0.0):
    x = np.full(space.dimension, start)
    while True:
        f(x)
        x = x + STEP * np.random.rand(space.dimension)
"""


def study_of(folder, code=WALK, methods='"mine.py:search"', seeds=2):
    (folder / "mine.py").write_text(textwrap.dedent(code))
    (folder / "steps.py").write_text("STEP = 0.5\n")
    text = f'problems = "ackley-2"\nmethods = [{methods}]\nseeds = {seeds}\nbudget = 6\n'
    (folder / "study.toml").write_text(text)
    return load_study(folder / "study.toml")


def designs(run):
    return [record.design for record in run.records]


def driven(search, function=np.sum, space=SPACE, sense="minimise", **settings):
    settings = Settings(**{"budget": 6} | settings)
    target = FunctionTarget("f", function, space, sense)
    return drive(target, settings, optimiser=OwnLoop(search, space, settings.budget))


def test_the_examples_class_and_its_scipy_optuna_and_pymoo_loops_spend_the_same_budget(tmp_path):
    study = replace(load_study(EXAMPLES.parent / "studies/own.toml", tmp_path), seeds=[1])
    runs = run_study(study)
    assert [run.label for run in runs][:4] == ["HillClimber", "SciPy DE", "Optuna TPE", "pymoo GA"]
    assert [run.spent for run in runs] == [60] * 5
    assert all(run.best.objective < run.records[0].objective for run in runs)


def test_a_function_resumes_to_the_same_end_though_it_draws_from_the_global_generator(tmp_path):
    study = study_of(tmp_path, methods='{ method = "mine.py:search", options.start = 2.0 }')
    first, second = run_study(study)
    assert designs(first)[0] == [2, 2]
    assert designs(first) != designs(second)
    path = study.jobs()[0].path
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:4]))
    assert designs(run_study(study)[0]) == designs(first)
    assert not list(path.parent.glob("*.old"))


@pytest.mark.parametrize("method", ["mine.py:search", "mine:search"])
def test_an_edit_to_the_code_or_its_neighbour_runs_it_afresh_and_a_comment_does_not(
    tmp_path, method
):
    study = study_of(tmp_path, methods=f'"{method}", "random"', seeds=1)
    before = run_study(study)
    edit(tmp_path / "mine.py", "while True:", "while True:  # until the budget ends")
    assert run_study(study) == before
    edit(tmp_path / "steps.py", "0.5", "2.0")
    after = run_study(study)
    assert designs(after[0])[1] == pytest.approx(4 * np.array(designs(before[0])[1]))
    assert after[1] == before[1]
    assert len(list(study.results.rglob("search.0.jsonl.*.old"))) == 1


@pytest.mark.parametrize(
    ("statement", "jobs", "said"),
    [
        ("np.linalg.inv(np.zeros((2, 2)))", 2, "LinAlgError: Singular matrix"),
        ("raise SystemExit(3)", 1, "SystemExit: 3"),
        ("f([1, 2, 3])", 1, r"f was given the shape \(3,\)"),
        ("f([np.nan, 0])", 1, "f was given nan"),
    ],
)
def test_an_exception_stops_only_its_run_and_names_the_line(tmp_path, statement, jobs, said):
    code = WALK.replace("        f(x)\n", f"        f(x)\n        if seed == 0: {statement}\n")
    study = study_of(tmp_path, code, '"mine.py:search", "random"')
    place = r"search on ackley-2, seed 0: \S*mine.py, line 9, in search"
    with pytest.raises(UnfinishedRuns, match=f"(?s)1 of 4 runs.*{place}: {said}"):
        run_study(study, jobs=jobs)
    assert len(finished_runs(study)) == 3


@pytest.mark.parametrize(
    ("code", "method", "said"),
    [
        ("def search(:", "mine.py:search", "mine.py, line 1: SyntaxError"),
        ("\nimport absent", "mine.py:search", "mine.py, line 2.*No module named 'absent'"),
        (WALK, "mine.py:serch", "no class or function 'serch'. Did you mean search"),
        (WALK, "other.py:search", "There is no file"),
        ("def search(f): pass", "mine.py:search", r"must take \(f, space, budget, seed\)"),
        ("class Mine: pass", "mine.py:Mine", "Give a subclass"),
    ],
)
def test_a_method_that_cannot_start_is_found_before_any_run(tmp_path, code, method, said):
    study = study_of(tmp_path, code, f'"random", "{method}"')
    with pytest.raises(SettingError, match=said):
        run_study(study)
    assert not (study.results / "runs").exists()


def test_a_loop_is_ended_at_the_budget_whatever_it_catches_and_may_end_early():
    happened = []

    def stubborn(f, space, budget, seed):
        rng = np.random.default_rng(seed)
        while True:
            try:
                f(space.sample(rng, 4))
            except BaseException:
                happened.append("told to end")

    def counting(f, space, budget, seed):
        happened.append([f([0.125 * n, 0]) for n in range(budget)][-1])

    assert driven(stubborn).spent == driven(counting).spent == 6
    assert happened == ["told to end", 0.625]
    assert driven(lambda f, *_: f([0, 0])).spent == 1


def test_a_function_minimises_and_can_see_margins():
    seen = []

    def search(f, space, budget, seed):
        seen.extend([f([0.75, 0]).tolist(), f([0.25, 0]).tolist(), f.answer([0.125, 0]).margins])

    space = Space([0, 0], [1, 1], objectives=2, limits=1)
    driven(search, lambda x: ([x[0], 1], [x[0] - 0.5]), space, "maximise")
    assert seen == [[-0.75, -1], [math.inf, math.inf], (-0.375,)]


@pytest.mark.parametrize(
    ("sense", "value", "penalty", "told"),
    [
        ("maximise", 0.5, None, math.inf),
        ("minimise", 50.0, None, math.inf),
        ("maximise", 0.5, 1.0, math.inf),
        ("minimise", 50.0, 1.0, math.inf),
        ("maximise", 0.5, -2.0, 2.0),
        ("minimise", 50.0, 99.0, 99.0),
    ],
)
def test_a_failed_call_never_looks_good(sense, value, penalty, told):
    seen = []

    def search(f, space, budget, seed):
        seen.extend([f([0, 0]), f([1, 1])])

    driven(search, lambda x: None if x[0] else value, sense=sense, count="calls", penalty=penalty)
    assert seen[1] == told > seen[0]


def test_only_the_published_pitzdaily_scores_a_failure_one(client):
    problem = client.problem("pitzdaily").info
    assert [failure_score(problem, None, best) for best in (math.inf, 1.3, 0.08)] == [1.0] * 3
    namesake = replace(cheap_problem("ackley").description, name="pitzdaily")
    assert failure_score(namesake, None, 0.08) == math.inf


def test_a_bbob_problem_is_iohs_less_its_optimum():
    import ioh

    theirs = ioh.get_problem(8, 2, 3, ioh.ProblemClass.BBOB)
    target = cheap_problem("BBOB_f8_3d_i2")
    best, other = target.evaluate(np.array([theirs.optimum.x, [1, 2, 3]]), "standard")
    assert (target.description.name, best.objective) == ("bbob-f8-3-i2", 0)
    assert other.objective == theirs([1, 2, 3]) - theirs.optimum.y
    with pytest.raises(SettingError, match="f1 to f24"):
        cheap_problem("bbob-f25-3")
