"""`new` on cases that we did not write: the draft runs, and its variable changes the answer."""

import shutil
import tomllib

import pytest

from foamwright_service.drafting import trial
from tests.failing.cases import build
from tests.support import problems
from tests.support.openfoam import tutorial
from tests.support.problems import edit, solve, write


def drafted(foamwright, case, tmp_path):
    status, said = foamwright("new", case, "--output", tmp_path / "problem")
    assert status == 0, said
    return tomllib.loads((tmp_path / "problem/problem.toml").read_text())


def test_draft_of_several_regions_is_steady_and_reads_the_regions_function(foamwright, tmp_path):
    drafted(foamwright, build("new-multi-region", tmp_path) / "case", tmp_path)
    outcome = solve(tmp_path / "problem")
    assert outcome.outputs == {"hot": pytest.approx(350, rel=5e-3)}
    assert outcome.iterations < 200
    assert solve(tmp_path / "problem", [420]).outputs["hot"] == pytest.approx(360, rel=5e-3)


@pytest.mark.parametrize(
    ("name", "ends", "output"),
    [
        ("incompressible/SRFPimpleFoam/rotor2D", "0.0006", "mean_speed"),  # m4
        ("incompressible/shallowWaterFoam/squareBump", "0.3", "mean_speed"),  # an indented log
        ("incompressible/icoFoam/elbow", "0.15", "pressure_drop"),  # a mesh from the resources
        ("basic/overPotentialFoam/cylinder", None, "mean_speed"),  # two cases in one
        ("incompressible/icoFoam/cavityMappingTest", None, "mean_speed"),  # stops at nextWrite
    ],
)
def test_draft_follows_the_allrun(foamwright, tmp_path, name, ends, output):
    case = tutorial(name, tmp_path)
    if ends:
        control = case / "system/controlDict"
        control.write_text(f"{control.read_text()}\nendTime {ends};\n")
    assert output in drafted(foamwright, case, tmp_path)["outputs"]
    status, said = foamwright("check", tmp_path / "problem")
    assert status == 0, said
    assert "changes nothing" not in said


@pytest.mark.parametrize(
    ("between", "run"),
    [
        ("foamDictionary system/controlDict -entry startFrom -set latestTime", 2),
        ("foamDictionary constant/transportProperties -entry nu -set 1", 1),
    ],
)
def test_draft_takes_the_last_solver_run_that_builds_on_the_first(
    foamwright, tmp_path, between, run
):
    case = problems.channel(tmp_path) / "case"
    write(
        case, {"Allrun": f"#!/bin/sh\nblockMesh\nsimpleFoam\n{between}\nsimpleFoam\nabsentPlotter"}
    )
    assert drafted(foamwright, case, tmp_path)["steps"][0]["solver_run"] == run


def test_script_written_for_bash_makes_the_mesh_that_its_author_meant(tmp_path):
    case = tutorial("heatTransfer/buoyantSimpleFoam/circuitBoardCooling", tmp_path)
    with trial.inspected(case) as found:
        assert any(name.startswith("baffleFaces") for name in found.patches())


def test_draft_of_an_adjoint_case_solves_only_its_flow(foamwright, tmp_path):
    family = "incompressible/adjointOptimisationFoam/shapeOptimisation"
    case = tutorial(f"{family}/sbend/laminar/opt/unconstrained/losses/BFGS", tmp_path)
    edit(case / "system/optimisationDict", "nIters 3000", "nIters 2")
    entries = drafted(foamwright, case, tmp_path)["entries"]
    assert entries["system/controlDict"]["application"] == "simpleFoam"
    outcome = solve(tmp_path / "problem")
    assert (outcome.reason, outcome.iterations) == ("not_converged", 2)


def test_draft_leaves_out_function_objects_that_give_nothing(foamwright, tmp_path):
    case = problems.channel(tmp_path) / "case"
    probes = "type probes; libs (sampling); fields (p); writeInterval 50; probeLocations"
    functions = f"""functions {{
        none {{ {probes} (); }}
        outside {{ {probes} ((9 9 9)); }}
        inside {{ {probes} ((0.5 0.05 0.005)); }}
        copied {{ type yPlus; libs (fieldFunctionObjects); patches (otherCasesWall); }}
    }}"""
    control = case / "system/controlDict"
    control.write_text(control.read_text() + functions)
    assert list(drafted(foamwright, case, tmp_path)["outputs"]) == ["inletPressure", "inside_p"]
    assert solve(tmp_path / "problem").feasible


def test_allrun_that_only_meshes_is_followed_by_the_solver(foamwright, tmp_path):
    case = write(problems.channel(tmp_path) / "case", {"Allrun": "#!/bin/sh\nblockMesh"})
    drafted(foamwright, case, tmp_path)
    assert solve(tmp_path / "problem").feasible


def test_case_whose_steps_fail_is_drafted_with_the_cause(foamwright, tmp_path):
    case = problems.channel(tmp_path) / "case"
    write(case, {"Allrun": "#!/bin/sh\nabsentMesher\nsimpleFoam"})
    status, said = foamwright("new", case)
    assert status == 0
    assert "absentMesher: not found" in said


def test_draft_and_kept_case_are_as_private_as_the_case(foamwright, tmp_path):
    case = shutil.move(problems.channel(tmp_path) / "case", tmp_path / "secret")
    edit(case / "system/controlDict", "2000;", "20;")
    case.chmod(0o700)
    drafted(foamwright, case, tmp_path)
    foamwright("check", "problem", "--keep", "solved.tar.gz")
    assert not any(
        (tmp_path / name).stat().st_mode & 0o077 for name in ("problem", "solved.tar.gz")
    )
