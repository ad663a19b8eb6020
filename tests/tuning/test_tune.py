import json
import shutil

import pytest

from foamwright_service.catalogue import load_problem
from foamwright_service.cli.entry import main
from tests.support import problems

FRESH = [0.27, 0.007]


def slow_channel(parent):
    """With the timid relaxation that many cases have."""
    folder = problems.channel(parent)
    problems.edit(folder / "case/system/fvSolution", "consistent yes;", "")
    problems.edit(folder / "case/system/fvSolution", "p 1;", "p 0.15;")
    problems.edit(folder / "case/system/fvSolution", "U 0.9;", "U 0.3;")
    problems.edit(folder / "case/system/blockMeshDict", "(20 16 1)", "(40 32 1)")
    return folder


def tune(folder, *options):
    with pytest.raises(SystemExit) as ended:
        main(["tune", str(folder), "--workers", "2", *options])
    return ended.value.code


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The tuned folder, and a fresh design's outcome from before. The first sitting is cut off."""
    folder = slow_channel(tmp_path_factory.mktemp("tuned"))
    before = problems.solve(folder, FRESH)
    assert tune(folder, "--cpu-s", "0.1") == 1
    assert not (folder / "tuned").exists()
    # On a busy machine one sitting may not be enough.
    assert any(tune(folder, "--cpu-s", str(10 * before.cpu_s)) == 0 for _ in range(4))
    assert (folder / "tuned").is_dir()
    return folder, before


@pytest.fixture
def before(original):
    return original[1]


@pytest.fixture
def tuned(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "channel")


def test_standard_is_fast_and_right_and_reference_is_the_case_as_written(tuned, before):
    fast = problems.solve(tuned, FRESH)
    assert fast.iterations < before.iterations / 4
    assert fast.outputs == pytest.approx(before.outputs, rel=0.015)
    assert problems.solve(tuned, FRESH).outputs == fast.outputs
    assert problems.solve(tuned, FRESH, fidelity="reference").outputs == before.outputs


def test_tuning_again_only_repeats_what_it_found(tuned, capsys):
    recipe = (tuned / "tuned/recipe.json").read_text()
    assert tune(tuned) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("already", "start fields", "less CPU", "pays after"))
    assert (tuned / "tuned/recipe.json").read_text() == recipe


def test_stale_tuning_is_never_used(tuned, before):
    revision = load_problem(tuned).revision
    problems.edit(tuned / "problem.toml", "10 * height", "12 * height")
    assert load_problem(tuned).tuning

    problems.edit(tuned / "problem.toml", "12 * height", "10 * height")
    problems.edit(tuned / "case/0/U", "boundaryField", "// edited\nboundaryField")
    assert load_problem(tuned).revision != revision
    assert problems.solve(tuned, FRESH).outputs == before.outputs


@pytest.mark.parametrize(
    "spoilt",
    [
        {"iterations": 1},
        {"solution": ["solvers { p { solver unheardOf; } }"]},
        {"solution": ["relaxationFactors { fields { p 30; } }"], "iterations": 500},
    ],
    ids=["unsettled", "fault", "diverged"],
)
def test_design_that_fails_on_the_fast_recipe_gets_the_cases_own_answer(tuned, before, spoilt):
    path = tuned / "tuned/recipe.json"
    recipe = json.loads(path.read_text())
    recipe["settings"] |= spoilt
    path.write_text(json.dumps(recipe, indent=2))
    outcome = problems.solve(tuned, FRESH)
    assert outcome.outputs == before.outputs
    assert problems.artefact(outcome, "log", tuned.parent).count(b"==> log.simpleFoam") == 2


def test_problem_that_cannot_gain_is_left_as_it_is(tmp_path, capsys):
    folder = problems.channel(tmp_path)
    problems.extend(folder, "[convergence]\ntransient = true\n")
    files = sorted(folder.rglob("*"))
    assert tune(folder) == 0
    assert "nothing was changed" in capsys.readouterr().out
    assert sorted(folder.rglob("*")) == files
