"""From an existing case to a checked problem, by the command line."""

import shutil
import subprocess
import tarfile

import pytest

from foamwright_service.catalogue import load_problem
from foamwright_service.drafting import trial
from foamwright_service.foam import installation
from tests.support import problems
from tests.support.problems import EXAMPLES, edit


def content(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    "source", [EXAMPLES / "channel/case", "incompressible/icoFoam/cavity/cavity"]
)
def test_draft_runs_as_it_stands_and_the_case_is_never_changed(foamwright, tmp_path, source):
    case = shutil.copytree(installation.default().tutorials / source, tmp_path / "my case")
    before = content(case)
    assert foamwright("new", case)[0] == 0
    status, said = foamwright("check", "my case-problem", "--keep", "solved.tar.gz")
    assert status == 0, said
    assert "my-case: speed = 1.0\nconverged" in said
    assert content(case) == before
    with tarfile.open("solved.tar.gz") as solved:
        assert "case/constant/polyMesh/points" in solved.getnames()


def test_new_never_overwrites_a_problem(foamwright, tmp_path):
    folder = problems.channel(tmp_path)
    before = content(folder)
    status, said = foamwright("new", folder / "case", "--output", folder)
    assert status == 2
    assert "exists already" in said
    assert content(folder) == before


def test_new_says_when_a_folder_is_not_a_case(foamwright):
    status, said = foamwright("new", EXAMPLES / "channel")
    assert status == 2
    assert "Give the folder that holds 0, constant and system" in said


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("case/0/U", "noSlip", "noslip", ["case/0/U, line 10", "names that OpenFOAM lists"]),
        ("case/0/p", "walls ", "wals ", ["case/0/p, line 8", "under boundaryField"]),
        ("case/system/fvSolution", "    U {", "    V {", ["fvSolution, line 5", "Add that entry"]),
        ("case/system/controlDict", "2000;", "20;", ["not_converged", "Raise endTime"]),
        ("problem.toml", '"blockMesh", ', "", ['Add "blockMesh" to `steps`']),
        ("case/system/controlDict", "(p)", "(P)", ["Check the `fields` of inletPressure"]),
        ("problem.toml", "simpleFoam", "simplefoam", ["problem.toml, line 4", "role"]),
        ("problem.toml", "simpleFoam", "SimpleFoam", ["Cannot run SimpleFoam"]),
        ("problem.toml", "inletPressure", "inletpressure", ["Did you mean inletPressure?"]),
    ],
)
def test_check_explains_a_mistake(foamwright, tmp_path, file, old, new, expected):
    folder = problems.channel(tmp_path)
    edit(folder / file, old, new)
    status, said = foamwright("check", folder)
    assert status in (1, 2)
    for words in expected:
        assert words in said


@pytest.mark.parametrize(
    "tutorial",
    [
        "incompressible/simpleFoam/motorBike",  # its report template has braces of its own
        "compressible/rhoCentralFoam/shockTube",  # no inflow and no viscosity to vary
        "multiphase/interFoam/laminar/damBreak/damBreak",
    ],
)
def test_draft_of_a_tutorial_loads(foamwright, tmp_path, tutorial, monkeypatch):
    monkeypatch.setattr(trial, "_PATIENCE_CPU_S", 0.5)
    case = installation.default().tutorials / tutorial
    assert foamwright("new", case, "--output", "drafted")[0] == 0
    problem = load_problem(tmp_path / "drafted")
    standard = problem.fidelities["standard"]
    design = problem.variables.numbered(problem.canonical([problem.example])[0])
    standard.write_case(tmp_path / "case", standard.values(design))
    assert "{{" not in (tmp_path / "case/system/controlDict").read_text()
    for report in case.glob("system/*.md"):
        assert (tmp_path / "case/system" / report.name).read_bytes() == report.read_bytes()


@pytest.fixture
def solved_by_hand(foamwright, tmp_path):
    """The draft for a case that has its mesh, and both 0.orig and 0."""
    assert foamwright("check", EXAMPLES / "channel", "--keep", "solved.tar.gz")[0] == 0
    subprocess.run(["tar", "xzf", "solved.tar.gz"], check=True)
    (tmp_path / "case/Allrun").unlink()
    shutil.copytree(tmp_path / "case/0", tmp_path / "case/0.orig")
    assert foamwright("new", "case", "-o", "drafted")[0] == 0
    return tmp_path / "drafted/problem.toml"


def test_geometry_variable_is_refused_until_a_step_makes_the_mesh(foamwright, solved_by_hand):
    problems.extend(solved_by_hand.parent, '[entries."system/blockMeshDict"]\nheight = "{{h}}"')
    edit(solved_by_hand, "[variables]", "[variables]\nh = { lower = 0.1, upper = 0.2 }")
    status, said = foamwright("check", "drafted")
    assert status == 2
    assert 'blockMeshDict: h has no effect here, since no step reads this file. Add "block' in said
    edit(solved_by_hand, "steps = [", 'steps = ["blockMesh", ')
    assert foamwright("check", "drafted")[0] == 0


def test_variable_in_0_orig_is_refused_while_0_hides_it(foamwright, solved_by_hand, tmp_path):
    edit(tmp_path / "case/0.orig/p", "uniform 0;\n\n", "uniform {{speed}};\n\n")
    status, said = foamwright("check", "drafted")
    assert status == 2
    assert "0.orig/p: speed has no effect here, since the case also has 0," in said
    shutil.copy(tmp_path / "case/0.orig/p", tmp_path / "case/0/p")
    assert foamwright("check", "drafted")[0] == 0
    shutil.rmtree(tmp_path / "case/0")
    assert foamwright("check", "drafted")[0] == 0


def test_check_says_when_there_is_no_mesh(foamwright, solved_by_hand, tmp_path):
    shutil.rmtree(tmp_path / "case/constant/polyMesh")
    assert "The case has no mesh" in foamwright("check", "drafted")[1]


def test_check_refuses_wrong_paths_before_it_solves(foamwright, tmp_path):
    folder = problems.channel(tmp_path)
    other = shutil.copy(folder / "problem.toml", folder / "fine.toml")
    assert foamwright("check", other) == (
        2,
        f"Error: {other}: only a file named problem.toml is read. Rename it.\n",
    )
    status, said = foamwright("check", folder, "--keep", "absent/solved.tar.gz")
    assert status == 2
    assert said.startswith("Error: Cannot write absent/solved.tar.gz")
