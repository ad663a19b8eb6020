"""Problems whose scripts or entries once gave a wrong answer, or none."""

import tempfile

import pytest

from foamwright_service.errors import Fault
from foamwright_service.foam import installation
from tests.failing.cases import build
from tests.support.problems import artefact, edit, solve, write

HEAD = '#!/bin/sh\ncd "${0%/*}" || exit\n. "$WM_PROJECT_DIR/bin/tools/RunFunctions"\n'
HEADER = "FoamFile { version 2.0; format ascii; class dictionary; object dict; }\n"
AT_ONE_TENTH = pytest.approx(0.123334, rel=5e-3)


@pytest.fixture
def allrun(tmp_path):
    """The channel, with these lines as its Allrun."""

    def make(lines, **files):
        folder = build("allrun-as-solver", tmp_path)
        write(folder / "case", {"Allrun": HEAD + lines, **files})
        return folder

    return make


def decomposition(ranks):
    text = f"numberOfSubdomains {ranks}; method simple; coeffs {{ n ({ranks} 1 1); }}"
    return {"system/decomposeParDict": HEADER + text}


@pytest.mark.parametrize(
    "name",
    [
        "allrun-as-solver",
        "python-step",
        "crlf-script",
        "empty-folder-dropped",
        "entry-in-dead-branch",
    ],
)
def test_case_runs_as_it_is(name, tmp_path):
    assert solve(build(name, tmp_path), [0.1]).objective == AT_ONE_TENTH


def test_space_in_tmpdir_changes_nothing(tmp_path, monkeypatch):
    (tmp_path / "my files").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "my files"))
    outcome = solve(build("tmpdir-space", tmp_path), [0.11])
    assert outcome.objective == pytest.approx(0.136081529, rel=5e-3)


def test_mesher_that_fails_in_a_script_is_not_hidden_by_an_old_mesh(tmp_path):
    folder = build("allmesh-fails-old-mesh", tmp_path)
    assert solve(folder, [-0.05]).reason == "bad_mesh"
    assert solve(folder, [0.1]).feasible


def test_solver_in_a_script_is_stopped_early_and_the_script_goes_on(allrun, tmp_path):
    folder = allrun("blockMesh | cat\nsimpleFoam | tee log.mine > /dev/null\ntail -3 log.mine")
    outcome = solve(folder, [0.1])
    assert outcome.objective == AT_ONE_TENTH
    assert outcome.iterations < 200
    assert b"End" in artefact(outcome, "log", tmp_path).split(b"==>")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("runApplication setFields", "setFields exited with 1.*setFieldsDict"),
        ("python3 -c 'import absent'", "No module named 'absent'"),
        ("./helper", "helper exited with 3"),
        ("runApplication ./helper", "helper exited with 3"),
        ("cp absent.stl constant", "cannot stat 'absent.stl'"),
        ("absentMesher", "absentMesher: not found"),
        ("runApplication absentMesher", "absentMesher: not found"),
        ("foamDictionary absent -entry a -set 1", "foamDictionary exited with 1"),
        ("cp /bin/false tool\n./tool -x \\\n  $(pwd) > log.tool 2>&1 # why", "tool exited with 1"),
        ("cp /bin/false tool\nrunApplication ./tool", "tool exited with 1"),
        ('here=/bin\n"$here"/false 2>/dev/null', "false exited with 1"),
        ("make absent", "make exited with 2"),
        ("exit 0", "without running a solver"),
    ],
)
def test_failure_inside_a_script_fails_the_attempt(allrun, line, message):
    folder = allrun(f"blockMesh\n{line}\nrunApplication simpleFoam", helper="#!/bin/sh\nexit 3")
    with pytest.raises(Fault, match=message):
        solve(folder, [0.1])


def test_failure_that_the_script_expects_is_left_to_it(allrun):
    lines = "if ./helper; then exit 1; fi\ncp absent . || true\nblockMesh\nsimpleFoam"
    assert solve(allrun(lines, helper="#!/bin/sh\nexit 3"), [0.1]).objective == AT_ONE_TENTH


def test_paths_that_are_no_calls_are_left_as_they_are(allrun):
    lines = """cat > list <<EOF
./a
EOF
echo '
./b
' >> list
echo \\
  ./c >> list
false ||
  /bin/false ||
  [ "$(echo $(cat list))" = "./a ./b ./c" ] || exit
blockMesh
simpleFoam"""
    assert solve(allrun(lines), [0.1]).objective == AT_ONE_TENTH


def test_solver_that_is_called_by_its_path_and_diverges_is_a_verdict(allrun):
    unstable = (
        "echo 'relaxationFactors { fields { p 5; } equations { U 1; } }' >> system/fvSolution"
    )
    folder = allrun(f"{unstable}\nblockMesh\n$FOAM_APPBIN/simpleFoam\necho done")
    assert solve(folder, [0.1]).reason == "diverged"


def test_m4_gives_each_design_its_own_text_without_its_messages(allrun):
    lines = """m4 note.m4 > note; m4 < note.m4 | m4 >> note
        [ "$(echo $(cat note))" = "$(cat speed) $(cat speed)" ] || exit
        blockMesh; simpleFoam"""
    folder = allrun(lines, **{"note.m4": "errprint(warning)include(speed)", "speed": "{{speed}}\n"})
    assert [solve(folder, [speed]).feasible for speed in (0.1, 0.2, 0.1)] == [True] * 3


def test_program_that_a_script_compiles_is_its_own_and_is_watched(allrun):
    files = {
        "tool/Make/files": "tool.C\nEXE = $(FOAM_USER_APPBIN)/ownTool",
        "tool/Make/options": "EXE_INC = -I$(LIB_SRC)/finiteVolume/lnInclude",
        "tool/tool.C": '#include "foamVersion.H"\nint main() { return Foam::foamVersion::api; }',
    }
    folder = allrun("wmake tool\nrunApplication ownTool\nblockMesh\nsimpleFoam", **files)
    with pytest.raises(Fault, match="ownTool exited with 108"):  # 2412, as a byte
        solve(folder, [0.1])
    assert not (installation.default().folder / "bin/ownTool").exists()


def test_script_may_clean_its_case_first(allrun):
    clean = '#!/bin/sh\n. "$WM_PROJECT_DIR/bin/tools/CleanFunctions"\ncleanCase'
    folder = allrun("./Allclean\nrunApplication blockMesh\nsimpleFoam", Allclean=clean)
    assert solve(folder, [0.1]).objective == AT_ONE_TENTH


def test_script_that_sets_up_its_authors_openfoam_gets_ours(allrun):
    lines = "module load openfoam/2212\n. /opt/cluster/OpenFOAM/etc/bashrc\nblockMesh\nsimpleFoam"
    assert solve(allrun(lines), [0.1]).objective == AT_ONE_TENTH


def test_mesher_that_is_not_openfoams_gives_a_verdict(allrun, tmp_path):
    folder = allrun("gmsh -3 body.geo\nblockMesh\nsimpleFoam")
    write(tmp_path, {"bin/gmsh": "#!/bin/sh\necho 'Error: curves intersect' >&2; exit 1"})
    path = f"{tmp_path}/bin:{installation.default().environment['PATH']}"
    edit(folder / "problem.toml", "steps =", f'environment.PATH = "{path}"\nsteps =')
    outcome = solve(folder, [0.1])
    assert outcome.reason == "bad_mesh"
    assert "curves intersect" in outcome.evidence


def test_last_of_several_solvers_gives_the_answer(allrun):
    folder = allrun(
        "runApplication blockMesh\n"
        "cp system/controlDict whole\n"
        "foamDictionary system/controlDict -entry endTime -set 3\n"
        "foamDictionary constant/transportProperties -entry nu -set 0.01\n"
        "runApplication -s viscous simpleFoam\n"
        "mv whole system/controlDict\n"
        "foamDictionary constant/transportProperties -entry nu -set 0.001\n"
        "runApplication simpleFoam"
    )
    assert solve(folder, [0.1]).objective == AT_ONE_TENTH


def test_script_ends_at_the_solver_run_that_is_named(allrun):
    folder = allrun("blockMesh\nsimpleFoam\nabsentPlotter")
    edit(folder / "problem.toml", 'role = "solve"', 'role = "solve", solver_run = 1')
    assert solve(folder, [0.1]).objective == AT_ONE_TENTH


def test_script_that_calls_the_solver_by_its_path_is_watched_whole(allrun):
    folder = allrun('runApplication blockMesh\nexec "$FOAM_APPBIN/simpleFoam"')
    assert solve(folder, [0.1]).objective == AT_ONE_TENTH


@pytest.mark.parametrize(("handling", "ranks"), [("", 1), ("ls processor7", 8)])
def test_case_for_eight_ranks_runs_on_any_machine(allrun, tmp_path, handling, ranks):
    lines = f"blockMesh\nrunApplication decomposePar\n{handling}\nrunParallel simpleFoam\n"
    outcome = solve(allrun(lines + "runApplication reconstructPar", **decomposition(8)), [0.1])
    assert outcome.objective == AT_ONE_TENTH
    assert f"nProcs : {ranks}".encode() in artefact(outcome, "log", tmp_path)
