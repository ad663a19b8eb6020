"""Each verdict, from real OpenFOAM."""

import csv
import io
import subprocess

import pytest

from foamwright_service.errors import Fault
from foamwright_service.foam import installation
from tests.support.problems import artefact, edit, extend, solve, write

DESIGN = [0.1, 0.01]


def unrelax(channel):
    edit(channel / "case/system/fvSolution", "consistent yes", "consistent no")
    edit(channel / "case/system/fvSolution", "U 0.9", "U 0.99")


def test_converged_flow_has_poiseuilles_pressure_drop(channel):
    outcome = solve(channel, DESIGN)
    assert outcome.reason == "converged"
    assert outcome.outputs["pressure_drop"] == pytest.approx(12 * 0.01 * 0.01 * 2 / 0.1**3, 0.02)
    assert outcome.objective == outcome.outputs["pressure_drop"] + 1
    assert outcome.iterations < 200
    assert 0 < outcome.mesh_cpu_s < outcome.cpu_s


def test_same_design_gives_the_same_bits_after_others_and_in_any_locale(channel, monkeypatch):
    first = solve(channel, DESIGN)
    assert solve(channel, [0.2, 0.02]).objective != first.objective
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    again = solve(channel, DESIGN)
    assert (again.objective, again.iterations) == (first.objective, first.iterations)


def test_stopping_early_agrees_with_running_on(channel):
    extend(channel, "[fidelities.reference]\nconvergence.stop = false")
    edit(channel / "case/system/controlDict", "endTime         2000", "endTime 400")
    full = solve(channel, DESIGN, fidelity="reference")
    assert full.iterations == 400
    assert solve(channel, DESIGN).objective == pytest.approx(full.objective, 1e-4)


@pytest.mark.parametrize("trap", ["true", "false"])
def test_divergence_is_stopped_when_it_shows(channel, trap):
    unrelax(channel)
    extend(channel, f'[environment]\nFOAM_SIGFPE = "{trap}"')
    outcome = solve(channel, DESIGN)
    assert (outcome.reason, outcome.objective, outcome.outputs) == ("diverged", None, {})
    assert outcome.iterations < 50
    assert f"iteration {outcome.iterations}" in outcome.evidence


def test_a_retry_with_gentler_settings_rescues_a_design(channel, tmp_path):
    expected = solve(channel, DESIGN)
    edit(channel / "case/system/fvSolution", "consistent yes", "consistent {{careful}}")
    edit(channel / "problem.toml", "steps =", "retries = [{ careful = true }]\nsteps =")
    extend(channel, "[settings]\ncareful = false")
    outcome = solve(channel, DESIGN)
    assert outcome.objective == expected.objective
    assert outcome.iterations > expected.iterations
    assert artefact(outcome, "log", tmp_path).count(b"==> log.simpleFoam") == 2


def test_iteration_limit_is_not_converged(channel):
    edit(channel / "case/system/controlDict", "endTime         2000", "endTime 25")
    outcome = solve(channel, DESIGN)
    assert (outcome.reason, outcome.objective, outcome.iterations) == ("not_converged", None, 25)
    assert "0.5% is allowed" in outcome.evidence


def test_cpu_limit_is_timed_out(channel):
    edit(channel / "case/system/blockMeshDict", "(20 16 1)", "(200 60 1)")
    outcome = solve(channel, DESIGN, timeout_s=0.6)
    assert (outcome.reason, outcome.objective) == ("timed_out", None)
    assert outcome.cpu_s >= 0.55


def test_failing_mesher_is_bad_mesh(channel):
    edit(channel / "problem.toml", "lower = 0.05", "lower = -0.3")
    outcome = solve(channel, [-0.1, 0.01])
    assert outcome.reason == "bad_mesh"
    assert "inside-out" in outcome.evidence


def test_negative_volumes_are_bad_mesh_although_checkmesh_exits_with_0(channel):
    bulge = "edges (arc 0 1 (1 0.4 0) arc 4 5 (1 0.4 0.01));\nboundary\n"
    edit(channel / "case/system/blockMeshDict", "boundary\n", bulge)
    edit(channel / "problem.toml", '"blockMesh",', '"blockMesh", "checkMesh",')
    outcome = solve(channel, DESIGN)
    assert outcome.reason == "bad_mesh"
    assert outcome.evidence.startswith("checkMesh")


def test_missing_field_is_a_fault(channel):
    (channel / "case/0/p").unlink()
    with pytest.raises(Fault, match=r"cannot find file.*0/p"):
        solve(channel)


def test_mistyped_mesh_dictionary_is_a_fault_not_a_bad_mesh(channel):
    edit(channel / "case/system/blockMeshDict", "vertices", "vertexes")
    with pytest.raises(Fault, match="vertices"):
        solve(channel)


def test_case_that_fills_its_disk_is_a_fault(channel):
    edit(channel / "case/system/controlDict", "writeInterval   2000", "writeInterval 1")
    edit(channel / "case/system/controlDict", "endTime         2000", "endTime 1e9")
    extend(channel, "[limits]\ndisk_mb = 2\n[convergence]\nstop = false")
    with pytest.raises(Fault, match="wrote more than 2 MB"):
        solve(channel)


def test_artefacts_hold_the_history_and_a_case_that_runs_by_hand(channel, tmp_path):
    edit(channel / "case/system/controlDict", "endTime         2000", "endTime 200")
    outcome = solve(channel, DESIGN)
    rows = list(csv.DictReader(io.StringIO(artefact(outcome, "residuals.csv", tmp_path).decode())))
    assert len(rows) == outcome.iterations
    assert float(rows[-1]["residual_p"]) < 1e-3 * float(rows[0]["residual_p"])

    (tmp_path / "by_hand").mkdir()
    archive = artefact(outcome, "case.tar.gz", tmp_path)
    subprocess.run(["tar", "xz"], input=archive, cwd=tmp_path / "by_hand", check=True)
    case = tmp_path / "by_hand/case"
    assert (case / "case.foam").exists()
    assert len(list(case.glob("[1-9]*/U"))) == 1
    environment = dict(installation.default().environment)
    subprocess.run([case / "Allrun"], env=environment, check=True, capture_output=True)
    last = next(case.glob("postProcessing/*/0/*.dat")).read_text().split()[-1]
    assert float(last) == pytest.approx(outcome.outputs["pressure_drop"], 1e-4)


@pytest.mark.parametrize("method", ["method simple; coeffs { n (2 1 1); }", "method scotch;"])
def test_mpi_run_agrees_with_the_serial_one(channel, tmp_path, method):
    serial = solve(channel, DESIGN)
    header = "FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }"
    write(channel, {"case/system/decomposeParDict": f"{header} numberOfSubdomains 2; {method}"})
    steps = '"decomposePar", { run = "simpleFoam", cores = 2 }, "reconstructPar -latestTime"'
    edit(channel / "problem.toml", '"simpleFoam"', steps)
    extend(channel, "[convergence]\nwindow = 8")
    outcome = solve(channel, DESIGN)
    assert outcome.objective == pytest.approx(serial.objective, 2e-3)
    assert b"nProcs : 2" in artefact(outcome, "log", tmp_path)
