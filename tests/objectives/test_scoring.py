"""Objectives, limits and operating points in `problem.toml`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foamwright_service.catalogue import load_problem
from foamwright_service.errors import Fault, ProblemError
from foamwright_service.problems.expressions import Expression, Limit
from tests.support import problems


def test_outputs_are_arrays_over_the_points_and_a_points_name_is_its_index(shelf):
    result = problems.solve(shelf / "limited", [0.75, 0.1])
    assert result.outputs == {"lift": [0.5, 0.9], "drag": pytest.approx([0.35, 0.91])}
    assert result.objective == pytest.approx(0.7 * 0.35 + 0.3 * 0.91)
    assert result.margins == {"lift[climb] >= 0.8": pytest.approx(0.1)}


def test_a_design_that_breaks_a_limit_has_no_score_but_keeps_its_outputs(shelf):
    result = problems.solve(shelf / "limited", [0.25, 0.1])
    assert (result.feasible, result.reason, result.objective) == (False, "unmet_constraint", None)
    assert result.outputs["lift"] == [0.3, 0.7]
    assert result.margins == {"lift[climb] >= 0.8": pytest.approx(-0.1)}
    assert result.evidence.startswith("It misses lift[climb] >= 0.8 by 0.1.")


def test_several_objectives_keep_their_own_signs(shelf):
    result = problems.solve(shelf / "traded", [0.75, 0.1])
    assert (result.feasible, result.objective) == (True, None)
    assert result.objectives == pytest.approx([0.35, 0.1])


def test_a_limit_on_an_array_must_hold_at_every_point(wing, tmp_path):
    aims = 'minimise = "mean(drag)"\nsubject_to = ["0.4 <= lift <= 0.85", "attack[climb] < 10"]'
    margins = problems.solve(wing(tmp_path, aims), [0.75, 0.1]).margins
    assert list(margins.values()) == pytest.approx([-0.05, 1])


@settings(derandomize=True)
@given(st.integers(-2, 2), st.integers(-2, 2), st.sampled_from(["<", "<=", ">", ">="]))
def test_a_margin_is_negative_just_where_its_limit_is_false(a, b, sign):
    text, values = f"a {sign} b {sign} 0", {"a": a, "b": b}
    assert (Limit(text)(values) >= 0) == Expression(text)(values)


def test_a_limit_that_is_no_number_is_never_met(wing, tmp_path):
    folder = wing(tmp_path, 'minimise = "drag[0]"\nsubject_to = "sqrt(lift[cruise] - 9) <= 1"')
    assert problems.solve(folder).reason == "diverged"


def test_a_failure_names_its_point(shelf):
    result = problems.solve(shelf / "limited", [0.5, 0])
    assert (result.reason, result.objectives, result.margins) == ("diverged", [], {})
    assert result.evidence == "At operating point cruise: It was too thin."


@pytest.mark.parametrize(
    ("aims", "message"),
    [
        ('minimise = "drag[clim]"', "clim is not defined .* climb"),
        ('minimise = "drag[0]"\nsubject_to = "lift[0] - 1"', "subject_to: .* not an inequality"),
        ('minimise = "drag[0]"\nsubject_to = "lift[0] == 1"', "give a band"),
        ('minimise = "drag[0]"\nmaximise = ["drag[0]"]', r"drag\[0\] is given twice"),
        ('subject_to = "lift[0] > 1"', "give minimise, maximise or both"),
        ('minimise = "drag[0]"\n[points.lift]', "this name is taken"),
        ('minimise = "drag[0]"\n[points.dive]\nspeed = 2', "points.cruise: speed is not set"),
        ("calibrate = [{ targets = { lift = 1 } }]", "a calibration has its own"),
    ],
)
def test_a_mistake_is_named(wing, tmp_path, aims, message):
    with pytest.raises(ProblemError, match=message):
        load_problem(wing(tmp_path, aims))


def test_an_objective_must_say_which_point_it_means(wing, tmp_path):
    with pytest.raises(Fault, match=r"2 values, not one. .* as in drag\[cruise\]"):
        problems.solve(wing(tmp_path, 'minimise = "drag"'))


def test_a_hook_cannot_call_a_design_converged(tmp_path):
    folder = problems.quick(tmp_path)
    problems.edit(folder / "hooks.py", '"diverged"', '"converged"')
    with pytest.raises(Fault, match="Give one of: out_of_region, bad_mesh"):
        problems.solve(folder, [0, -5])
