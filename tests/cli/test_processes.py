"""The commands as processes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.processes import running_under, until
from tests.support.servers import FOAMWRIGHT, environment, is_alive

DOCKER_CALL = Path(__file__).parents[2] / "docker/dockerCall.sh"
CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *FOAMWRIGHT[1:], "--help"]
    run = subprocess.run(command, check=True, **CAPTURED)
    assert "evaluate" in run.stdout
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert not imported & {"numpy", "httpx", "fastapi", "sqlalchemy", "scipy", "matplotlib"}


def test_ctrl_c_in_an_embedded_run_cancels_and_leaves_nothing_running(tmp_path, folder):
    (scratch := tmp_path / "scratch").mkdir()
    where = ["--data-dir", tmp_path / "data", "--problems", folder]
    command = [*FOAMWRIGHT, "evaluate", "sleeper", "--workers", "1", "--json", *where]
    command += ["--design=0,1", "--design=3000,2", "--design=3000,3"]
    env = environment(TMPDIR=scratch)
    with subprocess.Popen(command, env=env, start_new_session=True, **CAPTURED) as process:
        try:
            assert json.loads(process.stdout.readline())["objective"] == 1
            until(lambda: "sleep" in running_under(scratch))
            family = psutil.Process(process.pid).children(recursive=True)
        finally:
            os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out) == (130, "")
    assert "Traceback" not in err
    until(lambda: not any(map(is_alive, family)))
    stored = subprocess.check_output([*FOAMWRIGHT, "export", "--json", *where], text=True)
    states = [json.loads(line)["state"] for line in stored.splitlines()]
    assert states == ["done", "cancelled", "cancelled"]


def test_sigterm_cancels_on_a_shared_server(gateway):
    command = [*FOAMWRIGHT, "evaluate", "sleeper", "--design=3000,9", "--tag=term"]
    with subprocess.Popen([*command, "--url", gateway.url]) as process:
        try:
            [queued] = until(lambda: gateway.search(tag="term"))
        finally:
            process.terminate()
    assert gateway.get(queued)["state"] == "cancelled"


@pytest.fixture
def docker_call(gateway):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = environment(url=gateway.url, fidelity="coarse", PATH=path)
    return lambda *arguments: subprocess.run([DOCKER_CALL, *arguments], env=env, **CAPTURED)


def test_docker_call_prints_only_the_objective(client, docker_call):
    problem = client.problem("pitzdaily", fidelity="coarse")
    run = docker_call("PitzDaily", ",".join(f"{value:>9}" for value in problem.example))
    assert (float(run.stdout), run.stderr, run.returncode) == (problem(problem.example), "", 0)


def test_docker_call_prints_1_for_a_failure(docker_call):
    outside = docker_call("PitzDaily", ",".join(["-0.01,0.014"] * 5))
    assert (outside.stdout, outside.stderr, outside.returncode) == ("1\n", "", 0)
    wrong = docker_call("ESP", "1,2")
    assert (wrong.stdout, wrong.returncode) == ("1\n", 2)
    assert "Give 49" in wrong.stderr
