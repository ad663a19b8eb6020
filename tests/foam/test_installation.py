import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from foamwright_service.errors import Fault, Unavailable
from foamwright_service.foam import installation
from tests.support import problems
from tests.support.problems import edit, solve, write

INSTALL = """
import os, signal, sys
from foamwright_service.foam import installation

def on_progress(done, total):
    if sys.argv[1] == "die" and done > total / 10:
        os.kill(os.getpid(), signal.SIGKILL)

print(installation.default(on_progress).folder)
"""
# OpenFOAM compiles nothing for root, so root solves as the user nobody, once Python has loaded.
SOLVE_WITHOUT_ROOT = """
import os, pathlib, sys
from tests.support.problems import solve

plain, calculated = map(pathlib.Path, sys.argv[1:])
print(solve(plain, [0.1, 0.01]).objective)
if os.geteuid() == 0:
    for part in ("problems", "meshes"):
        os.chown(os.environ["FOAMWRIGHT_CACHE_DIR"] + "/" + part, 65534, 65534)
    os.setgid(65534)
    os.setuid(65534)
print(solve(calculated, [0.1, 0.01]).objective)
"""


@pytest.fixture
def public(monkeypatch):
    """An empty cache and scratch space that any user can reach, with no OpenFOAM sourced."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    folder.chmod(0o1777)
    monkeypatch.setenv("FOAMWRIGHT_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.delenv("WM_PROJECT_DIR", raising=False)
    yield folder
    shutil.rmtree(folder)


def test_interrupted_then_concurrent_install_gives_an_openfoam_that_compiles_calc(public):
    assert subprocess.run([sys.executable, "-c", INSTALL, "die"]).returncode == -9
    assert not installation.is_ready()
    command = [sys.executable, "-c", INSTALL, "live"]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    (folder,) = {process.communicate()[0].strip() for process in both}
    assert [process.returncode for process in both] == [0, 0]
    assert Path(folder).is_relative_to(public)

    plain, calculated = problems.channel(public), problems.channel(public, "calculated")
    edit(calculated / "case/constant/transportProperties", "0.01;", '#calc "0.02 / 2";')
    command = [sys.executable, "-c", SOLVE_WITHOUT_ROOT, plain, calculated]
    expected, found = subprocess.check_output(command, text=True).split()
    assert float(found) == float(expected)


def test_platform_without_a_build_is_told_what_to_do(monkeypatch):
    monkeypatch.delenv("WM_PROJECT_DIR", raising=False)
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    with pytest.raises(Unavailable, match=r"Darwin.*--url"):
        installation.default()


def test_problem_can_name_its_own_installation_but_never_gets_another_version(channel, tmp_path):
    environment = installation.default().environment | {"WM_PROJECT_VERSION": "ours"}
    write(tmp_path, {"bashrc": "".join(f"export {k}='{v}'\n" for k, v in environment.items())})
    edit(channel / "problem.toml", "steps =", f'installation = "{tmp_path}/bashrc"\nsteps =')
    with pytest.raises(Unavailable, match=r"names OpenFOAM v2412, but .* gives ours"):
        solve(channel)
    edit(channel / "problem.toml", "steps =", 'openfoam = "ours"\nsteps =')
    assert solve(channel).feasible


def test_cache_that_cannot_be_written_is_explained(monkeypatch):
    monkeypatch.delenv("WM_PROJECT_DIR", raising=False)
    monkeypatch.setenv("FOAMWRIGHT_CACHE_DIR", f"{os.devnull}/cache")
    with pytest.raises(Fault, match="set FOAMWRIGHT_CACHE_DIR"):
        installation.default()
