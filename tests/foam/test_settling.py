"""The default rule, on histories whose limits are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foamwright_service.foam import settling
from foamwright_service.foam.controls import Controls
from foamwright_service.problems.spec import Convergence
from tests.support.problems import write

RULE = Convergence()
STEPS = np.arange(1, 6001)


def falling(time_constant):
    return {"p": 1e-3 * np.exp(-STEPS / time_constant)}


@settings(max_examples=40)
@given(
    slow=st.floats(5, 400),
    size=st.floats(-2, 2),
    fast_size=st.floats(-5, 5),
    period=st.sampled_from([np.inf, 7, 60, 500]),
)
def test_stop_is_within_the_tolerance_of_the_limit(slow, size, fast_size, period):
    """Two modes of opposite sign make the value turn, and stand still for a while."""
    slow_mode = size * np.exp(-STEPS / slow) * np.cos(2 * np.pi * STEPS / period)
    values = 1 + slow_mode + fast_size * np.exp(-4 * STEPS / slow)
    stop = settling.first_stop({"drag": values}, falling(slow), RULE)
    assert abs(values[stop - 1] - 1) <= RULE.tolerance


def test_slow_drift_that_a_window_would_pass_is_followed_to_its_end():
    values = 1 + 0.015 * np.exp(-STEPS / 1000)
    window = Convergence(rule="window", window=50, tolerance=1e-3)
    assert settling.flat(window, STEPS[:50].tolist(), {"T": values[:50]}, {}).has_settled
    assert values[settling.first_stop({"T": values}, falling(1000), RULE) - 1] < 1.005


def test_creep_that_never_slows_is_not_settled_while_the_residuals_are_high():
    """A room that warms by 3 K in all looks still beside its 300 K."""
    values = 300 + 3 * np.minimum(STEPS / 50_000, 1)
    assert settling.first_stop({"T": values}, {"k": np.full(6000, 1e-3)}, RULE) is None


def test_flat_output_waits_for_the_residuals():
    assert settling.first_stop({"T": np.full(6000, 300.0)}, {"p": np.full(6000, 0.2)}, RULE) is None


@pytest.mark.parametrize("start", [0, 300])
def test_output_that_a_front_has_yet_to_reach_is_not_settled(start):
    values = start + 50 / (1 + np.exp(np.clip((800 - STEPS) / 15, -700, 700)))
    front = np.minimum(1 / STEPS, np.exp(-STEPS / 130))
    residuals = falling(5) | {"U": falling(5)["p"], "T": front}
    stop = settling.first_stop({"outlet": values}, residuals, RULE)
    assert values[stop - 1] == pytest.approx(start + 50, RULE.tolerance)


def test_value_that_tends_to_zero_settles_as_zero():
    values = np.exp(-STEPS / 20) + 1e-9 * np.sin(STEPS)
    assert values[settling.first_stop({"imbalance": values}, falling(20), RULE) - 1] < 2e-5


@pytest.mark.parametrize(("amplitude", "has_settled"), [(1e-4, True), (0.02, False)])
def test_oscillation_matters_only_if_it_is_larger_than_the_tolerance(amplitude, has_settled):
    values = 1 + amplitude * np.sin(2 * np.pi * STEPS / 50)
    judgement = settling.judge({"lift": values}, {"p": np.full(6000, 1e-3)}, RULE, is_last=True)
    assert judgement.has_settled == has_settled
    assert has_settled or "oscillating by ±2% about every 50 iterations" in judgement.evidence


@pytest.mark.parametrize(
    ("program", "schemes", "expected"),
    [
        ("pimpleFoam", {"": "default CrankNicolson 0.9;"}, True),
        ("pimpleFoam", {"": "default localEuler;"}, False),
        ("pimpleFoam", {"": "default steadyState; // Euler"}, False),
        ("reactingFoam", {"": "default none; ddt(rho,U) bounded backward;"}, True),
        ("simpleFoam", {"": "default Euler;"}, False),
        ("dsmcFoam", {"": "default none;"}, True),
        ("foamMultiRun", {"": "default Euler;", "air": "default steadyState;"}, False),
        ("foamMultiRun", {"air": "default steadyState;", "wall": "default Euler;"}, True),
        ("ownFoam", {}, None),
    ],
)
def test_schemes_and_solver_say_whether_a_case_is_transient(tmp_path, program, schemes, expected):
    for region, text in schemes.items():
        write(tmp_path, {f"system/{region}/fvSchemes": f"ddtSchemes {{ {text}\n}}"})
    assert Controls(tmp_path, lambda path: None).is_transient(program) is expected


def test_output_without_a_history_needs_low_and_level_residuals_for_half_of_the_run():
    assert not settling.has_stayed_quiet(falling(1000)["p"].tolist())
    floored = np.maximum(falling(100)["p"], 5e-5).tolist()  # below 1e-4 from iteration 231
    assert not settling.has_stayed_quiet(floored[:400])
    assert settling.has_stayed_quiet(floored[:600])
