"""The turbofan: its physics, and its verdicts through a worker's own code."""

from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import root

from foamwright_cases.engine import cycle, maps, matching, rig
from foamwright_service.catalogue import load_problem
from foamwright_service.worker.attempt import run_attempt


@pytest.fixture(scope="module")
def engine():
    return load_problem(Path(rig.__file__).parent)


@pytest.fixture(scope="module")
def truth():
    return matching.match(rig.TRUTH, rig.FLIGHT, rig.THROATS).measurements


def uniform(engine, n):
    return np.random.default_rng(0).uniform(engine.variables.lower, engine.variables.upper, (n, 27))


def test_it_has_the_papers_size_and_needs_no_openfoam(engine, truth):
    assert len(engine.spec.variables) == 27
    assert np.shape(list(truth.values())) == (15, 33)
    assert engine.openfoam is None


def test_the_known_parameters_score_zero_and_each_of_them_matters(engine):
    best = np.array([rig.TRUTH[name] for name in engine.spec.variables])
    assert run_attempt(engine, best).objective == 0
    for nudge in np.diag(0.002 * (engine.variables.upper - engine.variables.lower)):
        assert run_attempt(engine, best + nudge).objective > 1e-6


def test_the_objective_is_the_relative_rms_error(engine, truth):
    design = dict(zip(engine.spec.variables, engine.example, strict=True))
    measured = matching.match(design, rig.FLIGHT, rig.THROATS).measurements
    errors = np.array([measured[name] / truth[name] - 1 for name in truth])
    assert run_attempt(engine, engine.example).objective == pytest.approx(np.mean(errors**2) ** 0.5)


def test_30_to_70_percent_of_uniform_designs_do_not_converge(engine):
    failed = [o for o in (run_attempt(engine, x) for x in uniform(engine, 150)) if not o.feasible]
    assert 0.3 < len(failed) / 150 < 0.7
    assert {each.reason for each in failed} <= {"not_converged", "diverged"}
    assert all("fan speed" in each.evidence and "Newton" in each.evidence for each in failed)


def test_another_solver_finds_the_same_states_and_none_where_newton_fails(engine):
    verdicts = set()
    for x in uniform(engine, 12):
        design = dict(zip(engine.spec.variables, x, strict=True))
        ours = matching.match(design, rig.FLIGHT, rig.THROATS)
        point = ours.mismatch.argmax()
        flight = cycle.Flight(*(column[point] for column in rig.FLIGHT))

        def errors(unknowns, design=design, flight=flight):
            return cycle.gas_path(design, flight, unknowns)[0] * rig.THROATS - 1

        with np.errstate(all="ignore"):
            theirs = root(errors, cycle.first_guess(flight), tol=1e-12)
        verdicts.add(is_matched := ours.mismatch[point] <= matching.TOLERANCE)
        assert (np.abs(theirs.fun).max() < 1e-8) == is_matched
        if is_matched:
            thrust = cycle.gas_path(design, flight, theirs.x)[1]["thrust"]
            assert thrust == pytest.approx(ours.measurements["thrust"][point])
    assert verdicts == {True, False}


def test_the_fuels_heat_leaves_by_the_jets_and_the_offtake(truth):
    inflow = (288.15 - 0.0065 * rig.FLIGHT.altitude_m) * (1 + 0.2 * rig.FLIGHT.mach**2)
    core = truth["air_flow"] / (1 + truth["bypass_ratio"])
    booster = core / (1 - rig.TRUTH["handling_bleed"] * (1 - rig.FLIGHT.fan_speed))
    fan_air = (truth["air_flow"] - booster) * (truth["t13"] - inflow)
    spilt_air = (booster - core) * (truth["t25"] - inflow)
    hot = (core + truth["fuel_flow"]) * maps.BURNT.cp * (truth["t5"] - 288.15)
    carried = maps.AIR.cp * (fan_air + spilt_air - core * (inflow - 288.15)) + hot
    released = 43.1e6 * rig.TRUTH["burner_efficiency"] * truth["fuel_flow"]
    # The cooling air joins the hot gas with its enthalpy counted from 0 K, not from 288 K.
    datum = core * rig.TRUTH["cooling_bleed"] * (maps.BURNT.cp - maps.AIR.cp) * 288.15
    np.testing.assert_allclose(carried + datum + 1e3 * rig.TRUTH["offtake"], released, rtol=1e-9)


def test_it_behaves_like_an_airliners_engine(truth):
    thrust, fuel = (truth[name].reshape(3, 11) for name in ("thrust", "fuel_flow"))
    assert np.all(np.diff(thrust) > 0)
    assert np.all(np.diff(thrust[:, -1]) < 0)
    assert 90e3 < thrust[0, -1] < 140e3
    assert 14 < 1e6 * fuel[2, -1] / thrust[2, -1] < 24  # mg/(N s) at cruise
