"""Each fitting, alone in a straight duct, against theory."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.esp_variants import FOLDER, solve, variant

FIDELITIES = ["reference", "standard", "coarse"]
SPEED, DENSITY, THICKNESS = 7.92, 1.2, 0.03


@pytest.fixture(scope="module")
def duct(tmp_path_factory):
    folder = shutil.copytree(FOLDER, tmp_path_factory.mktemp("duct") / "esp")
    shutil.copy(Path(__file__).with_name("duct.py"), folder / "hooks.py")

    def fitted(fitting, fidelity):
        problem = variant(fidelity, stop=True, iterations=500, folder=folder, fitting=fitting)
        return solve(problem, problem.example, fidelity)

    return fitted


@pytest.mark.parametrize("fidelity", FIDELITIES)
@pytest.mark.parametrize("inertia", [146, 99, 66.4, 44, 28])
def test_plate_loses_the_pressure_that_theory_gives(duct, inertia, fidelity):
    outcome = duct(f"plate{inertia:.0f}", fidelity).outcome
    theory = 0.5 * DENSITY * inertia * THICKNESS * SPEED**2
    assert outcome.outputs["pressure_loss"] == pytest.approx(theory, rel=0.02)


@pytest.mark.parametrize("fidelity", FIDELITIES)
@pytest.mark.parametrize(("way", "angle"), [("upwards", 30), ("downwards", -30)])
def test_angled_baffle_turns_a_uniform_flow_by_thirty_degrees(duct, way, angle, fidelity):
    leaving = duct(way, fidelity).field("U")[-9:]
    assert np.degrees(np.arctan2(leaving[:, 2], leaving[:, 0])) == pytest.approx(angle, abs=5)
