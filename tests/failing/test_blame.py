"""What the machine or the case lacks is a fault, and is never stored against a design."""

import pytest

from foamwright_service.errors import Fault, Infeasible
from foamwright_service.foam import failures
from tests.failing.cases import build
from tests.support.problems import edit, solve, write


def limited(folder, limit, program):
    """Runs the program under a shell's limit. Called by its path, it is not intercepted."""
    script = f'#!/bin/sh\nulimit {limit}\nexec "$FOAM_APPBIN/{program}"\n'
    write(folder, {"case/limited": script})
    edit(folder / "problem.toml", f'"{program}"', '{ run = "./limited", role = "mesh" }')
    return folder


@pytest.mark.parametrize(
    ("limit", "message"),
    [("-d 100000", "ran out of memory"), ("-v 100000", "ran out of memory|shared libraries")],
)
def test_mesher_out_of_memory_is_a_fault(tmp_path, limit, message):
    folder = limited(build("mesher-out-of-memory", tmp_path), limit, "blockMesh")
    with pytest.raises(Fault, match=message):
        solve(folder)


def test_mesher_that_may_not_write_its_files_is_a_fault(tmp_path):
    with pytest.raises(Fault, match=r"size of a file|disk space"):
        solve(limited(build("forces-column", tmp_path), "-f 8", "blockMesh"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("hex (", "hex (("),
        ("type wall;", "type wall"),
        ("vertices", '#include "absent"\nvertices'),
        ("vertices", "scale $absent;\nvertices"),
        ("vertices", "scale #eval{ 1 + };\nvertices"),
        ("vertices", "geometry 1;\nvertices"),
        ("hex", "hexx"),
    ],
)
def test_unreadable_mesh_dictionary_is_a_fault(tmp_path, old, new):
    folder = build("forces-column", tmp_path)
    edit(folder / "case/system/blockMeshDict", old, new)
    with pytest.raises(Fault):
        solve(folder)


@pytest.mark.parametrize(
    "step", ["blockMesh -dict absent", "blockMesh -absent", "gmshToFoam absent"]
)
def test_mesher_with_a_wrong_path_or_option_is_a_fault(tmp_path, step):
    folder = build("forces-column", tmp_path)
    edit(folder / "problem.toml", '"blockMesh"', f'"{step}"')
    with pytest.raises(Fault, match=step.split()[0]):
        solve(folder)


@pytest.mark.parametrize(
    ("status", "log"),
    [
        (-6, "terminate called after throwing an instance of 'std::bad_alloc'"),
        (-9, "Creating cells"),
        (137, "Killed"),
        (-11, "Creating cells"),
        (-7, "Creating cells"),
        (-24, "Creating cells"),
        (9, "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Killed (signal 9)"),
        (9, "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   EXIT CODE: 9"),
        (1, "mpirun noticed that process rank 1 with PID 7 on node a exited on signal 9 (Killed)."),
        (1, "numpy._core._exceptions._ArrayMemoryError: Unable to allocate 74.5 GiB"),
        (1, "OSError: [Errno 28] No space left on device"),
        (1, "cp: error writing 'points': Disk quota exceeded"),
        (1, "OSError: [Errno 24] Too many open files"),
        (2, "./mesh: 3: Cannot fork"),
        (1, "Error   : Unable to open file 'wing.geo'"),
        (1, "ModuleNotFoundError: No module named 'gmsh'"),
        (1, "mkdir: cannot create directory 'constant': Permission denied"),
    ],
)
def test_every_shortage_of_a_mesher_is_a_fault(status, log):
    assert isinstance(failures.of_mesher("mesher", status, log), Fault)


@pytest.mark.parametrize(
    ("status", "log"),
    [
        (1, "Error   : Invalid boundary mesh (overlapping facets) on surface 3"),
        (1, "--> FOAM FATAL ERROR:\nPoint (1 2 3) is not inside the mesh or on a face or edge."),
        (-8, "#1  Foam::sigFpe::sigHandler(int)"),
    ],
)
def test_mesher_that_gives_up_on_the_geometry_is_bad_mesh(status, log):
    assert failures.of_mesher("mesher", status, log).reason == "bad_mesh"


def test_crash_after_the_end_is_no_failure_but_one_before_it_is():
    finished = "Exec   : a\nTime = 1\nEnd\n\ndouble free or corruption\n"
    assert failures.of_solver("a", -6, finished, 1) is None
    assert isinstance(failures.of_solver("b", -11, f"{finished}Exec   : b\nTime = 1\n", 1), Fault)


def test_earlier_solver_that_diverges_without_a_crash_is_a_verdict():
    solve_line = (
        "GAMG:  Solving for p, Initial residual = nan, Final residual = nan, No Iterations 1"
    )
    failure = failures.of_unwatched_solver("a", 0, f"Time = 1\n{solve_line}\nEnd\n")
    assert isinstance(failure, Infeasible)


@pytest.mark.parametrize(
    "solving",
    [
        "runApplication simpleFoam",
        "export FOAM_SIGFPE=false; simpleFoam > log 2>&1 || true",
        "runApplication decomposePar; ls processor1; runParallel simpleFoam",
        "runApplication -s first simpleFoam; runApplication -s second simpleFoam",
    ],
)
def test_solver_that_diverges_inside_a_script_is_a_verdict(tmp_path, solving):
    folder = build("forces-column", tmp_path)
    edit(folder / "case/system/fvSolution", "p 0.3; } equations { U 0.7", "p 1; } equations { U 1")
    header = "FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }"
    files = {
        "case/Allrun": f"#!/bin/sh\n. $WM_PROJECT_DIR/bin/tools/RunFunctions\n{solving}\nexit 0",
        "case/system/decomposeParDict": f"{header} numberOfSubdomains 2; method scotch;",
    }
    edit(
        write(folder, files) / "problem.toml",
        '"simpleFoam"',
        '{ run = "./Allrun", role = "solve" }',
    )
    assert solve(folder).reason == "diverged"
