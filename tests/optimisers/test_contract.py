"""The promises of `Optimiser`, kept by every registered method."""

import functools
import json
import math
import sys

import numpy as np
import pytest

from foamwright_optimisers import (
    METHODS,
    Answer,
    FunctionTarget,
    OptimiserError,
    SettingError,
    Settings,
    Space,
    create,
    drive,
)

pytestmark = [
    pytest.mark.parametrize("method", METHODS),
    pytest.mark.filterwarnings("error", "default::ResourceWarning"),
]

BOX = Space([-2, 10, 0], [1, 14, 0.1])
# Enough to get well past each method's initial sample.
BUDGETS = {"default": 24, "ms-mto": 24, "bis-saha": 30, "gors-sslpso": 35, "sapso": 300}
BUDGETS |= {"ssl-a-pso": 80, "samso": 70}


def budget_of(method):
    return BUDGETS.get(method, 125)


def bowl(x):
    return float(np.sum(((x - BOX.lower) / BOX.span - [0.7, 0.2, 0.4]) ** 2))


def converse(optimiser, n=4, until=math.inf):
    """Answers each batch backwards, and gives the points in the order proposed."""
    points = []
    while len(points) < until and (proposals := optimiser.ask(n)):
        assert len(proposals) <= n
        points += [proposal.x.tolist() for proposal in proposals]
        for proposal in reversed(proposals):
            optimiser.tell(proposal, bowl(proposal.x))
    return points


@functools.cache
def usual_points(method):
    return converse(create(method, BOX, budget_of(method), seed=1))


def test_it_spends_exactly_its_budget_inside_the_box_and_repeats_nothing(method):
    points = np.array(usual_points(method))
    assert len(np.unique(points, axis=0)) == len(points) == budget_of(method)
    assert np.all((points >= BOX.lower) & (points <= BOX.upper))


def test_another_seed_gives_other_points(method):
    assert converse(create(method, BOX, budget_of(method), 2), until=4) != usual_points(method)[:4]


def test_a_run_saved_with_proposals_pending_goes_on_as_if_never_stopped(method):
    first, second = (create(method, BOX, budget_of(method), seed=1) for _ in range(2))
    points = converse(first, until=budget_of(method) - 9)
    first.ask(4)
    pending = second.restore(json.loads(json.dumps(first.save(), allow_nan=False)))
    for proposal in reversed(pending):
        second.tell(proposal, bowl(proposal.x))
    assert points + [each.x.tolist() for each in pending] + converse(second) == usual_points(method)


def test_it_keeps_several_workers_busy_and_waits_rather_than_overspend(method):
    optimiser = create(method, BOX, 20)
    first, second = optimiser.ask(3), optimiser.ask(2)
    assert (len(first), len(second)) == (3, 2)
    assert len(optimiser.ask(1000)) <= 15
    optimiser.tell(second[0], 1.0)
    with pytest.raises(OptimiserError, match="not pending"):
        optimiser.tell(second[0], 1.0)


def test_a_method_with_generations_proposes_the_same_to_any_number_of_workers(method):
    optimiser = create(method, BOX, budget_of(method), seed=1)
    points = converse(optimiser, n=1)
    assert len(points) == budget_of(method)
    assert points == usual_points(method) or not optimiser.generational


def test_it_maximises_among_known_constraints_failures_and_discrete_variables(method):
    def hill(x):
        assert x[0] + x[1] <= 9
        assert x[1] in range(-3, 10)
        assert x[2] in range(4)
        return None if x[0] < 1 else -((x[0] - 3) ** 2 + (x[1] - 5) ** 2 + [2, 0, 3, 1][int(x[2])])

    kinds = ["continuous", "integer", "categorical"]
    space = Space([0, -3, 0], [5, 9, 3], kinds, lambda xs: xs[:, 0] + xs[:, 1] <= 9)
    target = FunctionTarget("hill", hill, space, "maximise")
    run = drive(target, Settings(method=method, budget=budget_of(method), batch=3))
    paid = [record for record in run.records if record.cost]
    assert len({tuple(record.design) for record in paid}) == run.spent == budget_of(method)
    assert {record.reason for record in paid} == {"converged", "diverged"}
    assert run.best.objective == max(r.objective for r in paid if r.feasible) > -3


@pytest.mark.parametrize("value", [None, 7.0])
def test_it_finishes_when_every_answer_is_infeasible_or_the_same(method, value):
    budget = int(0.9 * budget_of(method))
    run = drive(
        FunctionTarget("flat", lambda x: value, BOX), Settings(method=method, budget=budget)
    )
    assert run.spent == budget


def test_it_survives_a_function_that_reports_failure_as_the_largest_float(method):
    target = FunctionTarget("cliff", lambda x: sys.float_info.max if x[0] > 0 else bowl(x), BOX)
    budget = int(0.9 * budget_of(method))
    run = drive(target, Settings(method=method, budget=budget))
    assert (run.spent, run.best.objective < 1) == (budget, True)


def test_it_works_in_one_dimension_and_with_a_budget_of_one(method):
    target = FunctionTarget("line", lambda x: abs(x[0] - 0.3), Space([0], [1]))
    assert drive(target, Settings(method=method, budget=1)).spent == 1
    budget = int(0.9 * budget_of(method))
    run = drive(target, Settings(method=method, budget=budget))
    assert run.spent == budget
    assert run.best.objective < 0.05


def test_it_ends_early_once_a_small_discrete_space_is_exhausted(method):
    space = Space([0, 0], [2, 1], ["categorical", "integer"])
    run = drive(FunctionTarget("six", sum, space), Settings(method=method, budget=12))
    assert sorted(r.design for r in run.records) == [[a, b] for a in range(3) for b in range(2)]


def test_it_never_proposes_a_design_that_it_has_observed(method):
    optimiser = create(method, Space([0, 0], [2, 1], ["categorical", "integer"]), 12)
    optimiser.observe([0, 0], 1.0)
    optimiser.observe([2, 1], None)
    proposed = []
    while proposals := optimiser.ask():
        proposed.append(optimiser.space.snap(proposals[0].x).tolist())
        optimiser.tell(proposals[0], sum(proposed[-1]))
    assert sorted(proposed) == [[0, 1], [1, 0], [1, 1], [2, 0]]
    assert optimiser.spent == 4


def test_an_extended_run_with_limits_and_known_designs_is_restored(method):
    space = Space(BOX.lower, BOX.upper, limits=1)
    first, second = (create(method, space, 6) for _ in range(2))
    first.observe([0, 11, 0], Answer.of([1.0], [0.0]), cost=1)
    for budget in (6, 9):
        first.extend(budget)
        while proposals := first.ask(2):
            for each in proposals:
                first.tell(each, Answer.of([bowl(each.x)], [each.x[0] + 1]))
        assert first.spent == budget
    second.restore(json.loads(json.dumps(first.save(), allow_nan=False)))
    assert second.save() == first.save()


def test_it_takes_several_objectives_or_says_that_it_cannot(method):
    space = Space([0], [1], objectives=2)
    if method in ("default", "random"):
        optimiser = create(method, space, 5)
        with pytest.raises(SettingError, match=r"Answer\.of"):
            optimiser.tell(optimiser.ask()[0], 1.0)
    else:
        with pytest.raises(SettingError, match="takes one objective, and this problem has 2"):
            create(method, space, 5)
