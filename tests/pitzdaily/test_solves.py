"""Real OpenFOAM, against the published values and against itself."""

import io
import re
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial import KDTree

from foamwright_service.catalogue import BUILT_IN
from foamwright_service.foam import installation
from foamwright_service.worker.attempt import run_attempt
from tests.known_answers.samples import PITZDAILY_NARROW, PITZDAILY_REFERENCE
from tests.pitzdaily.designs import BEST, NARROW, QUICKEST, RANDOM, RECORDED_DIVERGED
from tests.support.problems import artefact, edit, solve

HARD_TO_COARSEN = {
    "best": BEST,
    "steep": [0.0036, 0.0003, 0.0697, -0.0247, 0.0853, -0.0256, 0.2195, -0.0228, 0.2199, -0.022],
    "gentle": [0.0358, -0.0048, 0.1116, -0.026, 0.1333, -0.0461, 0.1537, -0.0356, 0.182, -0.0466],
    "notch": [-0.0005, -0.022, 0.0061, 0.0001, 0.0121, -0.0014, 0.0943, -0.0356, 0.2249, -0.0141],
}


@pytest.fixture
def folder(tmp_path):
    """A copy of the problem to edit."""
    return shutil.copytree(BUILT_IN / "pitzdaily", tmp_path / "pitzdaily")


def change(folder, **settings):
    path = folder / "problem.toml"
    for name, value in settings.items():
        edit(path, re.search(rf"(?m)^{name} = .*", path.read_text())[0], f"{name} = {value}")


def unpack(outcome, folder):
    folder.mkdir(exist_ok=True)
    with tarfile.open(fileobj=io.BytesIO(artefact(outcome, "case.tar.gz", folder))) as archive:
        archive.extractall(folder, filter="data")
    return folder / "case"


def mesh_points(case):
    content = (case / "constant/polyMesh/points").read_bytes()
    found = re.search(rb"\n(\d+)\s*\(", content)
    return np.frombuffer(content, "<f8", 3 * int(found[1]), found.end()).reshape(-1, 3)


def test_reference_gives_the_published_value_and_standard_has_its_mesh(solved, tmp_path):
    """One test, so that two test processes do not each solve `reference`."""
    reference = solved(RANDOM[QUICKEST], "reference")
    assert reference.objective == pytest.approx(QUICKEST, 3e-4)
    PITZDAILY_REFERENCE.require_on_record(reference)

    ours, theirs = (
        mesh_points(unpack(solved(RANDOM[QUICKEST], fidelity), tmp_path / fidelity))
        for fidelity in ("standard", "reference")
    )
    distances, _ = KDTree(theirs).query(ours)
    assert len(ours) == len(theirs)
    assert np.percentile(distances, 99) < 2e-5
    assert distances.max() < 2e-4


def test_standard_is_close_to_the_published_values(solved):
    errors = [abs(solved(design).objective / zeta - 1) for zeta, design in RANDOM.items()]
    assert np.median(errors) < 0.01
    assert max(errors) < 0.03


def test_the_best_published_design_is_accurate_and_starts_close(solved):
    outcome = solved(BEST)
    assert outcome.objective == pytest.approx(0.07913, 3e-3)  # what `reference` gives
    assert outcome.iterations < 65  # A `start.npz` that does not suit the code takes about 100.


def test_coarse_ranks_designs_as_published(solved):
    assert sorted(RANDOM, key=lambda key: solved(RANDOM[key], "coarse").objective) == sorted(RANDOM)


@pytest.mark.parametrize("design", HARD_TO_COARSEN.values(), ids=HARD_TO_COARSEN)
def test_coarse_is_close_to_standard_where_an_optimiser_would_exploit_it(solved, design):
    assert solved(design, "coarse").objective == pytest.approx(solved(design).objective, 0.05)


def test_coarse_resolves_a_hump_where_the_channel_narrows(solved):
    design = [0.05, -0.003, 0.09, -0.004, 0.11, -0.04, 0.19, -0.03, 0.22, 0.01]
    assert solved(design, "coarse").objective == pytest.approx(solved(design).objective, 0.1)


def test_same_bits_alone_beside_others_and_in_any_order_of_the_points(pitzdaily, solved):
    alone = solved(BEST)
    batch = [pitzdaily.example, BEST, BEST[4:] + BEST[:4]]
    with ThreadPoolExecutor(3) as pool:
        other, *again = pool.map(lambda design: run_attempt(pitzdaily, design), batch)
    assert other.objective != alone.objective
    for outcome in again:
        assert (outcome.outputs, outcome.iterations) == (alone.outputs, alone.iterations)


@pytest.mark.parametrize("design", [BEST, RANDOM[0.226952]])
def test_start_field_damping_and_early_stop_do_not_change_the_answer(solved, folder, design):
    change(folder, predict_start="false", damping="false", tolerance=2e-4)
    change(folder, relax_flow=0.92, relax_turbulence=0.9, iterations=2000)
    assert solved(design).objective == pytest.approx(solve(folder, design).objective, 5e-3)


@pytest.mark.parametrize(
    ("fidelity", "cap"), [("standard", "\niterations = 500"), ("coarse", "iterations = 120")]
)
def test_a_first_try_that_does_not_settle_is_followed_by_a_surer_one(
    solved, folder, tmp_path, fidelity, cap
):
    edit(folder / "problem.toml", cap, cap[:-2])
    outcome = solve(folder, BEST, fidelity=fidelity)
    assert outcome.objective == pytest.approx(solved(BEST).objective, 0.03)
    assert artefact(outcome, "log", tmp_path).count(b"==> log.simpleFoam") == 2


def test_a_narrow_channel_has_a_large_but_sound_loss(solved):
    assert solved(NARROW).objective == pytest.approx(5.144, 0.1)  # published for OpenFOAM 5
    PITZDAILY_NARROW.require_on_record(solved(NARROW))


def test_the_published_score_of_a_diverged_run_is_not_repeated(solved):
    outcome = solved(RECORDED_DIVERGED)
    assert outcome.reason == "converged"
    assert 0.1 < outcome.objective < 1  # published as 2.9e7


@pytest.mark.parametrize("design", [BEST, NARROW, RECORDED_DIVERGED])
def test_checkmesh_finds_one_sound_region(pitzdaily, solved, tmp_path, design):
    case = unpack(solved(design), tmp_path)
    environment = installation.require(pitzdaily).environment
    log = subprocess.check_output(["checkMesh", "-constant"], cwd=case, env=environment, text=True)
    for line in ("Upper triangular ordering OK", "regions: 1 (OK)", "Cell volumes OK"):
        assert line in log
    assert re.search(r"Max cell openness = \S+ OK", log)
