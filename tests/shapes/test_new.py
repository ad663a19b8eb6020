"""`new --shape` picks an objective that suits the case."""

import tomllib

import pytest

from foamwright_service.cli.entry import main
from tests.shapes import bend
from tests.support import openfoam, problems


def new(case, shape, folder):
    with pytest.raises(SystemExit) as ended:
        main(["new", str(case), "--shape", shape, "--output", str(folder)])
    return ended.value.code


@pytest.mark.parametrize(
    ("tutorial", "shape", "objective"),
    [
        ("compressible/sonicFoam/RAS/prism", "prismWall", {"minimise": "drag"}),
        ("incompressible/pimpleFoam/RAS/TJunction", "defaultFaces", {"maximise": "flow_rate"}),
        ("incompressible/icoFoam/elbow", "wall-4, wall-8", {"minimise": "loss"}),
    ],
)
def test_the_objective_suits_the_case_and_can_be_solved(tmp_path, tutorial, shape, objective):
    case = openfoam.tutorial(tutorial, tmp_path)
    control = case / "system/controlDict"
    control.write_text(f"{control.read_text()}\nendTime #eval{{ 4 * $deltaT }};\n")
    assert new(case, shape, tmp_path / "problem") == 0
    assert tomllib.loads((tmp_path / "problem/problem.toml").read_text())["objective"] == objective
    assert len(list((tmp_path / "problem").glob("*-lattice.png"))) == 1
    design = bend.random_designs(tmp_path / "problem", 1, 1)[0]
    assert 6 <= len(design) <= 20
    outcome = problems.solve(tmp_path / "problem", design.tolist())
    assert outcome.feasible, outcome.evidence
    assert outcome.objective > 0


def test_an_unknown_patch_lists_the_others_and_writes_nothing(tmp_path, capsys):
    assert new(bend.CASE, "korner", tmp_path / "problem") == 2
    assert "Choose from: inlet, outlet, straight, corner" in capsys.readouterr().err
    assert not (tmp_path / "problem").exists()
