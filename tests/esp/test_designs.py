"""Whole designs, solved as a worker solves them."""

import functools

import numpy as np
import pytest

from benchmarks.esp_variants import solve, variant
from foamwright_service.worker.attempt import run_attempt
from tests.known_answers.samples import ESP_REFERENCE, SLOTS

INFLOW = 7.92 * 1.45 * 3


@pytest.fixture(scope="module")
def esp():
    return variant("standard")


@pytest.fixture(scope="module")
def solved(esp):
    return functools.cache(lambda fidelity: solve(esp, SLOTS, fidelity))


@pytest.mark.parametrize("fidelity", ["standard", "coarse"])
def test_flow_through_the_plane_is_the_inflow(solved, fidelity):
    velocity = np.array(solved(fidelity).outcome.outputs["velocity"])
    assert velocity.mean() * 2.9 * 9 == pytest.approx(INFLOW, rel=0.005)


def test_reference_runs_300_iterations_from_rest_and_standard_soon_agrees(solved):
    """One test, so that two test processes do not each solve `reference`."""
    reference = solved("reference")
    assert (reference.outcome.reason, reference.outcome.iterations) == ("converged", 300)
    assert "case/log.createBaffles" in reference.files
    assert b"nonuniform" not in reference.files["case/0/U"]
    ESP_REFERENCE.require_on_record(reference.outcome)
    flow = np.mean(reference.outcome.outputs["velocity"]) * 2.9 * 9
    assert flow == pytest.approx(INFLOW, rel=0.005)

    standard, reference = solved("standard").outcome, reference.outcome
    assert standard.iterations < 100
    assert standard.objective == pytest.approx(reference.objective, rel=0.01)
    for name in ("pressure_loss", "variation"):
        assert standard.outputs[name] == pytest.approx(reference.outputs[name], rel=0.01)


def test_outputs_follow_from_the_velocity_field(solved):
    outcome = solved("standard").outcome
    assert outcome.outputs.keys() == {"deviation", "pressure_loss", "variation", "velocity"}
    velocity = np.array(outcome.outputs["velocity"])
    target = 1.32 * np.linspace(0.8, 1.2, 37)[1::2, None]
    assert velocity.shape == (18, 18)
    assert outcome.objective == pytest.approx(np.sqrt(np.mean((velocity - target) ** 2)))
    assert outcome.outputs["variation"] == pytest.approx(velocity.std() / velocity.mean())


def test_a_repeated_design_gives_the_same_bits(esp, solved):
    again = solve(esp, SLOTS, "standard").outcome
    assert again.outputs == solved("standard").outcome.outputs


def test_eight_options_in_the_jet_give_eight_objectives(esp):
    design = dict(zip(esp.spec.variables, esp.example, strict=True))
    designs = [(design | {"Y1Z08": option}).values() for option in range(8)]
    values = np.sort([solve(esp, each, "standard").outcome.objective for each in designs])
    # Further apart than stopping early could put them.
    assert (values[1:] / values[:-1] > 1.005).all()


def test_velocity_rows_rise_from_the_floor_and_columns_follow_the_plate_rows(esp):
    design = ["blocked" if "Y0Z00" <= name <= "Y0Z07" else 2 for name in esp.spec.variables]
    design[:9] = ["open"] * 9
    velocity = np.array(solve(esp, design, "coarse").outcome.outputs["velocity"])
    shadow = velocity[:9, :6].mean()
    assert shadow < 0.7 * min(velocity[9:, :6].mean(), velocity[:9, 12:].mean())


@pytest.mark.parametrize("vanes", [0, 1, 7])
def test_sealed_duct_is_infeasible_without_a_solve(esp, vanes):
    outcome = run_attempt(esp, [vanes] * 9 + [1] * 40)
    assert (outcome.reason, outcome.cpu_s, outcome.archive) == ("out_of_region", 0, None)
    assert "sealed" in outcome.evidence


@pytest.mark.parametrize("option", ["open", "plate146", "angled"])
def test_one_slot_left_unblocked_is_solved(esp, option):
    design = [0] * 9 + [1] * 40
    design[33] = option
    outcome = solve(esp, design, "coarse").outcome
    print(outcome.iterations, outcome.evidence)
    assert outcome.feasible, outcome.evidence
    assert np.mean(outcome.outputs["velocity"]) == pytest.approx(1.32, rel=0.005)


def test_a_run_that_diverges_is_solved_again_from_rest(solved):
    rash = solve(variant("coarse", damping=0, jump_relaxation=5), SLOTS, "coarse")
    assert rash.files["artefacts/log"].count(b"Starting time loop") == 2
    assert rash.outcome.objective == pytest.approx(solved("coarse").outcome.objective, rel=0.1)
