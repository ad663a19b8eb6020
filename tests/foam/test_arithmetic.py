"""The repair of conda-forge's build, and the self-test that every build must pass."""

import ctypes
import hashlib
import json
import mmap
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

from foamwright_service.errors import Fault, Unavailable
from foamwright_service.foam import installation, repair, self_test
from tests.failing.cases import build
from tests.support.problems import edit, extend, solve, write

PINNED = json.loads(repair.REPAIRS.read_text())
SYMMETRIC = [[0, 1, 2], [1, 3, 4], [2, 4, 5]]


def dot(vectors, symmetric):
    terms = symmetric[:, SYMMETRIC] * vectors[:, None, :]
    return terms[..., 0] + terms[..., 1] + terms[..., 2]


@pytest.mark.parametrize("size", [0, 1, 2, 7])
@pytest.mark.parametrize(
    ("name", "widths", "reused", "expected"),
    [
        ("transpose", (9, 9), 0, lambda a, _: a[:, [0, 3, 6, 1, 4, 7, 2, 5, 8]]),
        ("vector_dot_symmetric", (3, 6), 0, dot),
        ("symmetric_dot_vector", (6, 3), 1, lambda a, b: dot(b, a)),
        ("cross", (3, 3), 0, np.cross),
        ("cross", (3, 3), 1, np.cross),
        ("constant_cross", (3, 3), 1, lambda a, b: np.cross(a[0], b)),
    ],
)
def test_kernel_is_exact_when_its_result_is_an_operand(name, widths, reused, expected, size):
    memory = mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    memory.write(bytes.fromhex(PINNED["kernels"][name]))
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    kernel = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(address)
    random = np.random.default_rng(0)
    operands = [random.normal(size=(8, width)) for width in widths]
    right = operands[reused].copy()
    right[:size] = expected(*operands)[:size]
    field = np.array([0, size, operands[reused].ctypes.data])
    kernel(field.ctypes.data, *(operand.ctypes.data for operand in operands))
    assert np.array_equal(operands[reused], right)


def test_our_installation_has_the_pinned_checksums():
    folder = installation.default().folder
    for name, file in PINNED["files"].items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == file["after"]


@pytest.fixture
def small_prefix(tmp_path, monkeypatch):
    """Two files, each with two bytes to mend."""
    checksums = [hashlib.sha256(text).hexdigest() for text in (b"#!wrong\n", b"#!wrXYg\n")]
    file = {"before": checksums[0], "after": checksums[1], "places": {"4": "kernel"}}
    pinned = {"kernels": {"kernel": b"XY".hex()}, "files": {"bin/a": file, "bin/b": file}}
    write(tmp_path, {"repairs.json": json.dumps(pinned)})
    monkeypatch.setattr(repair, "REPAIRS", tmp_path / "repairs.json")
    return write(tmp_path / "prefix", {"bin/a": "#!wrong\n", "bin/b": "#!wrong\n"})


def test_interrupted_repair_is_finished_and_spares_hard_links(small_prefix, tmp_path):
    write(small_prefix, {"bin/a": "#!wrXYg\n", "bin/.b.draft": "half"})
    os.link(small_prefix / "bin/b", tmp_path / "in the package cache")
    repair.apply(small_prefix)
    assert [path.read_text() for path in (small_prefix / "bin").iterdir()] == ["#!wrXYg\n"] * 2
    assert stat.S_IMODE((small_prefix / "bin/b").stat().st_mode) == 0o755
    assert (tmp_path / "in the package cache").read_text() == "#!wrong\n"


def test_file_with_another_checksum_is_never_written(small_prefix):
    write(small_prefix, {"bin/b": "#!other\n"})
    for _ in range(2):
        with pytest.raises(Unavailable, match="not the file that conda-forge published"):
            repair.apply(small_prefix)
    assert (small_prefix / "bin/b").read_text() == "#!other\n"


@pytest.fixture
def own_build(tmp_path, monkeypatch):
    """Our OpenFOAM, behind a `simpleFoam` that the test writes."""
    environment = dict(installation.default().environment)
    real = shutil.which("simpleFoam", path=environment["PATH"])
    environment["PATH"] = f"{tmp_path}/bin:{environment['PATH']}"
    monkeypatch.setenv("FOAMWRIGHT_CACHE_DIR", str(tmp_path / "cache"))

    def with_solver(script):
        write(tmp_path, {"bin/simpleFoam": f"#!/bin/sh\n{script.format(real=real)}\n"})
        return installation.Installation("v2412", environment)

    return with_solver


def test_pass_is_remembered_until_the_build_changes(own_build, tmp_path, monkeypatch):
    counting = f"echo run >> '{tmp_path}/runs'; {{real}}"
    found = own_build(counting)
    for _ in range(2):
        monkeypatch.setattr(self_test, "_passed", set())
        installation.proven(found)
    assert (tmp_path / "runs").read_text().split() == ["run"]
    installation.proven(own_build(f"{counting}; true"))
    assert (tmp_path / "runs").read_text().split() == ["run", "run"]


def test_build_that_cannot_solve_the_test_is_a_fault(own_build):
    with pytest.raises(Fault, match=r"could not solve a small test case.*no such library"):
        installation.proven(own_build("echo no such library; exit 127"))


def test_faulty_build_of_the_users_own_gives_no_answer(own_build, channel, tmp_path):
    """The libraries get back a transpose that does nothing, which is wrong in one plane only."""
    ours = Path(own_build("").environment["WM_PROJECT_DIR"])
    name = "lib/libincompressibleTurbulenceModels.so"
    content = bytearray((ours / name).read_bytes())
    code = bytes.fromhex(PINNED["kernels"]["transpose"])
    swap_of_xz_and_zx = bytes.fromhex("f20f114810f20f114030")
    assert swap_of_xz_and_zx in code
    broken = code.replace(swap_of_xz_and_zx, b"\x90" * len(swap_of_xz_and_zx))
    (tmp_path / "broken.so").write_bytes(content.replace(code, broken))
    found = own_build(f"LD_PRELOAD='{tmp_path}/broken.so' {{real}}")
    exports = "".join(f"export {key}='{value}'\n" for key, value in found.environment.items())
    write(tmp_path, {"bashrc": exports})
    edit(channel / "problem.toml", "steps =", f'installation = "{tmp_path}/bashrc"\nsteps =')
    with pytest.raises(Unavailable, match=r"gets its arithmetic wrong.*setup --repair"):
        solve(channel)


def test_rotating_frame_gives_the_same_flow_in_the_xz_plane(tmp_path):
    outcome = solve(build("rotating-frame-xz", tmp_path), [0.1, 0.01])
    assert outcome.outputs["pressure_drop"] == pytest.approx(0.39540, 5e-3)


def test_moving_mesh_with_a_grad_function_gives_the_same_flow_in_both_planes(channel):
    edit(channel / "case/system/blockMeshDict", "(2 ", "(0.3 ")
    header = "FoamFile { version 2.0; format ascii; class dictionary; object dynamicMeshDict; }"
    moving = f"""{header} dynamicFvMesh dynamicMotionSolverFvMesh; motionSolver solidBody;
        solidBodyMotionFunction linearMotion; velocity (0 0 0);"""
    write(channel, {"case/constant/dynamicMeshDict": moving})
    gradient = "{ type grad; libs (fieldFunctionObjects); field U; }"
    extend(channel, f'[entries."system/controlDict"]\n"+functions/gradient" = "{gradient}"')
    flat = solve(channel, [0.1, 0.01])
    edit(channel / "problem.toml", '"blockMesh",', '"blockMesh", "transformPoints -rotate-x 90",')
    assert solve(channel, [0.1, 0.01]).objective == pytest.approx(flat.objective, 1e-6)
