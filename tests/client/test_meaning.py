"""A design or a value is never quietly taken to mean something else."""

import numpy as np
import pandas
import pytest

import foamwright
from foamwright.designs import to_rows
from foamwright.model import Variable, Variables
from tests.client.fixtures import FAULTY
from tests.support import problems

SHUFFLED = pandas.DataFrame({"count": [1], "material": [2], "length": [3.0]})


@pytest.mark.parametrize(
    "designs",
    [SHUFFLED.to_records(), SHUFFLED.to_records(index=False), list(SHUFFLED.itertuples())],
)
def test_records_with_field_names_are_read_by_name(client, designs):
    problem = client.problem("mixed")
    assert problem.to_array(designs).tolist() == [[3, 1, 2]]
    assert problem.named(designs[0]) == {"length": 3, "count": 1, "material": "=glass"}


def test_table_with_two_columns_for_a_variable_is_refused(quick):
    with pytest.raises(foamwright.RequestError, match="more than one column for x"):
        quick.evaluate_many(pandas.DataFrame([[1, 2, 3]], columns=["x", "y", "x"]))


def test_table_with_levels_of_columns_is_not_read_by_position(quick):
    frame = pandas.concat({"design": pandas.DataFrame({"y": [1], "x": [2]})}, axis=1)
    with pytest.raises(foamwright.RequestError, match="several levels"):
        quick.evaluate_many(frame)


def test_named_number_that_spells_another_option_is_refused():
    cores = Variables([Variable("cores", "categorical", 0, 2, ("1", "2", "4"))])
    with pytest.raises(foamwright.DesignError, match="name as text, '2'"):
        to_rows(pandas.DataFrame({"cores": [2]}), cores)
    assert to_rows([{"cores": "2"}, {"cores": 0}, [2]], cores) == [["2"], ["1"], ["4"]]


def test_single_precision_bound_is_the_bound():
    x = Variables([Variable("x", "continuous", 0.7, 5.3)])
    table = np.array([[0.7], [5.3]], np.float32)
    assert to_rows(table, x) == to_rows(pandas.DataFrame(table), x) == [[0.7], [5.3]]
    assert to_rows([[np.array(1.5)]], x) == [[1.5]]
    with pytest.raises(foamwright.DesignError, match=r"x is 5\.3000"):
        to_rows(np.nextafter(table[1:], np.float32(9)), x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda problem: problem(np.ones((1, 2))), r"table of the shape \(1, 2\)"),
        (lambda problem: problem(pandas.DataFrame({"x": [1], "y": [1]})), "evaluate_many"),
        (lambda problem: problem.evaluate_many({"x": [1], "y": [1]}), "or a DataFrame"),
        (lambda problem: problem.sample(1e2), "whole number"),
    ],
)
def test_wrong_shape_is_named(quick, call, message):
    with pytest.raises(foamwright.RequestError, match=message):
        call(quick)


def test_best_refuses_the_results_of_another_problem(client, quick):
    with pytest.raises(foamwright.RequestError, match="is of quick, not mixed"):
        client.problem("mixed").best(quick.evaluate_many([[1, 2]]))


def test_penalty_that_beats_a_feasible_design_is_warned_of_once(client, caplog):
    assert client.problem("mixed", penalty=-99).loss([2, 3, "steel"]) == -10
    assert caplog.messages == []
    problem = client.problem("mixed", penalty=1e6)
    assert [problem.loss([2, 3, "steel"]) for _ in range(2)] == [-10, -10]
    [message] = caplog.messages
    assert "is to maximise, so the penalty 1e+06 ranks an infeasible design above" in message


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("turned", "minimise", "maximise"), ("swapped", "{a}\n{b}", "{b}\n{a}")],
)
def test_problem_held_across_an_edit_never_misreads_a_design(client, folder, name, old, new):
    lines = {key: f"variables.{key} = {{ lower = 0, upper = 9 }}" for key in "ab"}
    toml = "{a}\n{b}\nobjective.minimise = 'a - b'".format(**lines)
    path = problems.write(folder / name, {"problem.toml": toml}) / "problem.toml"
    held = client.problem(name)
    problems.edit(path, "a - b", "a - 2 * b")
    assert held({"a": 1, "b": 3}) == -5
    problems.edit(path, old.format(**lines), new.format(**lines))
    with pytest.raises(foamwright.RequestError, match="Get the problem again"):
        held.loss({"a": 1, "b": 3})
    assert client.problem(name)({"a": 1, "b": 3}) == -5


def test_a_fault_is_never_labelled_infeasible(client):
    results = client.problem("mixed").evaluate_many([[2, 3, 1], FAULTY, [8, 8, 1]], check=False)
    with pytest.raises(foamwright.EvaluationFailed, match="neither feasible nor infeasible"):
        _ = results.feasible
    assert results.done.feasible.tolist() == [True, False]
    assert results.to_dataframe()["feasible"].isna().tolist() == [False, True, False]
