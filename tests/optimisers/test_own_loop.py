"""A caller's own loop round our methods, and a caller's own method in our loop."""

import json
import pickle

import numpy as np
import pytest

from foamwright_optimisers import (
    METHODS,
    Answer,
    FunctionTarget,
    Optimiser,
    OptimiserError,
    Proposal,
    SettingError,
    Settings,
    Space,
    create,
    drive,
    read_run,
)
from foamwright_optimisers.registry import label_of

SPACE = Space([0, 0], [1, 7], kinds=["continuous", "integer"])
TARGET = FunctionTarget("slope", lambda x: x[:1], SPACE)  # an array of one is a number
FIVE = Settings(budget=5)


class Mine(Optimiser):
    def _ask(self, n):
        return [Proposal(list(self.space.uniform(self.rng, 1)[0]), notes={"k": np.int64(3)})]

    def _tell(self, proposal, answer):
        pass


def test_caller_cannot_change_what_a_method_learns_from():
    [proposal] = create("default", SPACE, 20).ask()
    with pytest.raises(ValueError, match="read-only"):
        proposal.x[0] *= 100


def test_state_is_json_though_the_caller_uses_numpy():
    optimiser = create("random", SPACE, 9)
    first, second, third = optimiser.ask(np.int64(3))
    optimiser.tell(first, Answer(np.float32(1.5), np.True_, cost=np.int64(1)))
    optimiser.tell(second, np.array([2.5]))
    state = json.loads(json.dumps(optimiser.save()))
    assert [call["answer"]["value"] for call in state["calls"][1:]] == [1.5, 2.5]
    [pending] = create("random", SPACE, 9).restore(state)
    assert pending.x.tolist() == third.x.tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda o, asked: o.tell(asked, [1, 2]), "on its own"),
        (lambda o, asked: o.tell(asked[0].x, 1), "not a copy or its x"),
        (lambda o, asked: o.tell(asked[0], np.ones(2)), "Give one number"),
        (lambda o, asked: o.ask(2.5), "whole number"),
        (lambda o, asked: create("de", SPACE, 9, seed=None), "The seed is None"),
        (lambda o, asked: pickle.dumps(o), r"DE cannot be pickled.*save\(\)"),
    ],
)
def test_mistake_in_a_loop_is_named_and_loses_nothing(call, message):
    optimiser = create("de", SPACE, 40)
    asked = optimiser.ask(2)
    with pytest.raises(OptimiserError, match=message):
        call(optimiser, asked)
    assert list(optimiser.pending) == asked


@pytest.mark.parametrize("constraint", [lambda xs: xs[:, 1] - 2.5, lambda x: x[0] < x[1]])
def test_constraint_that_is_not_a_condition_on_each_row_is_refused(constraint):
    with pytest.raises(SettingError, match="True or False for each row"):
        Space([0, 0], [1, 7], constraint=constraint).sample(np.random.default_rng(0), 5)


@pytest.mark.parametrize("method", METHODS)
def test_method_goes_by_its_label(method):
    assert label_of(create(method, SPACE, 200)) == METHODS[method][0]


def test_small_budget_warning_names_the_label(caplog):
    create("ssl-a-pso", SPACE, 7.5).ask()
    assert caplog.messages[0].startswith("SSL-A-PSO begins with 50 random designs")


def test_own_method_is_stored_under_its_own_name(tmp_path):
    path = tmp_path / "run.jsonl"
    run = drive(TARGET, FIVE, optimiser=Mine(SPACE, 5), path=path)
    assert (read_run(path).label, read_run(path).best.notes) == ("Mine", {"k": 3})
    assert drive(TARGET, FIVE, optimiser=Mine(SPACE, 5), path=path).best == run.best
    with pytest.raises(SettingError, match="a run of Mine, not of Default"):
        drive(TARGET, FIVE, path=path)
    with pytest.raises(SettingError, match="a run of Mine, not of RS"):
        drive(TARGET, FIVE, optimiser=create("random", SPACE, 5), path=path)


@pytest.mark.parametrize(
    ("optimiser", "message"),
    [
        (Mine, "Give an instance"),
        (Mine(SPACE, 50), "budget is 50, but that of the settings is 5"),
        (Mine(Space([0], [1]), 5), "other variables"),
        (Mine(Space([0, 0], [1, 7]), 5), "other kinds"),
        (Mine(Space([0, 0], [2, 7], SPACE.kinds), 5), "wider bounds"),
    ],
)
def test_own_method_must_suit_the_run(optimiser, message):
    with pytest.raises(SettingError, match=message):
        drive(TARGET, FIVE, optimiser=optimiser)


def test_own_method_serves_one_run():
    drive(TARGET, FIVE, optimiser=(optimiser := Mine(SPACE, 5)))
    with pytest.raises(SettingError, match="has been used"):
        drive(TARGET, FIVE, optimiser=optimiser)


@pytest.mark.parametrize("proposed", [np.zeros(2), Proposal(np.zeros(1))])
def test_own_method_must_give_proposals_of_the_right_shape(proposed):
    optimiser = Mine(SPACE, 5)
    optimiser._ask = lambda n: [proposed]
    with pytest.raises(OptimiserError, match=r"Mine._ask gave .* shape \(2,\)"):
        optimiser.ask()
