"""Stand-in solvers, for what OpenFOAM does too seldom to order."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from foamwright_service.errors import Cancelled, Fault
from tests.support import problems
from tests.support.problems import artefact, edit, extend, solve, write
from tests.support.processes import running_under, until

ITERATE = """
mkdir -p postProcessing/score/0
iterate() {
    echo "Time = $1"
    echo "GAMG:  Solving for p, Initial residual = $2, Final residual = $2, No Iterations 1"
    echo "$1 $3" >> postProcessing/score/0/score.dat
    echo "ExecutionTime = 0 s"
}
"""


@pytest.fixture
def stand_in(tmp_path):
    def build(script, role="solve"):
        toml = f"""
            openfoam = "none"
            case = "case"
            steps = [{{ run = "./solver {{{{x}}}}", role = "{role}" }}]
            variables.x = {{ lower = 0, upper = 1 }}
            outputs.score = {'{ function = "score" }' if role == "solve" else '"x"'}
            objective.minimise = "score"
        """
        files = {"problem.toml": toml, "case/solver": f"#!/bin/bash\n{ITERATE}{script}\n"}
        return write(tmp_path / "stand-in", files)

    return build


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("exit 0", "does not show a finished run"),
        ("iterate 1 0.1 5", "does not show a finished run"),
        ("iterate 1 0.1 5; kill -KILL $$", "signal 9"),
        ("iterate 1 0.1 5; kill -SEGV $$", "signal 11"),
        ("echo 'Time = 1'; echo End", "has no rows"),
        ("kill -FPE $$", "signal 8"),
    ],
)
def test_our_failure_is_a_fault_never_a_score(stand_in, script, message):
    with pytest.raises(Fault, match=message):
        solve(stand_in(script))


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("for i in {1..60}; do iterate $i 0.5 1e12; done; echo End", "not_converged"),
        ("for i in {1..60}; do iterate $i 1e-6 7e46; done; echo End", "diverged"),
        ("iterate 1 1e-6 inf; echo End", "diverged"),
        ("iterate 1 nan 1; sleep 1000", "diverged"),
        ("for i in {1..9}; do iterate $i 1e$i 1; done; sleep 1000", "diverged"),
        ("iterate 1 0.1 1; kill -FPE $$", "diverged"),
    ],
)
def test_unsound_run_is_infeasible(stand_in, script, reason):
    outcome = solve(stand_in(script))
    assert (outcome.reason, outcome.objective) == (reason, None)


def test_hung_solver_that_ignores_sigterm_times_out_with_all_its_children(stand_in):
    folder = stand_in("trap '' TERM; setsid sleep 1000 & env -i sleep 1000 & sleep 1000")
    extend(folder, "limits.wall_s = 0.5")
    outcome = solve(folder)
    assert outcome.reason == "timed_out"
    assert "hung" in outcome.evidence


def test_waiting_does_not_count_against_the_cpu_limit(tmp_path):
    assert solve(problems.sleeper(tmp_path), [0.6, 1], timeout_s=0.3).feasible


def test_endless_python_times_out(tmp_path):
    folder = problems.quick(tmp_path)
    edit(folder / "hooks.py", '    if values["y"]', '    while True: pass\n    if values["y"]')
    assert solve(folder, timeout_s=0.1).reason == "timed_out"


def test_cancel_during_meshing_leaves_nothing(stand_in, scratch):
    cancel = threading.Event()
    with ThreadPoolExecutor() as pool:
        attempt = pool.submit(solve, stand_in("sleep 1000", role="mesh"), cancel=cancel)
        until(lambda: "sleep" in running_under(scratch))
        cancel.set()
        with pytest.raises(Cancelled):
            attempt.result(60)


def test_a_case_never_sees_the_workers_secrets(stand_in, monkeypatch, tmp_path):
    monkeypatch.setenv("FOAMWRIGHT_WORKER_TOKEN", "hush")
    log = artefact(solve(stand_in("env", role="other")), "log", tmp_path)
    assert b"LC_ALL=C" in log
    assert b"hush" not in log


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_real_solver_does_not_outlive_its_killed_worker(channel, scratch, how):
    edit(channel / "case/system/controlDict", "endTime         2000", "endTime 1e9")
    extend(channel, "[convergence]\nstop = false")
    script = "import sys, pathlib, tests.support.problems as p; p.solve(pathlib.Path(sys.argv[1]))"
    with subprocess.Popen([sys.executable, "-c", script, channel]) as worker:
        try:
            until(lambda: "simpleFoam" in running_under(scratch))
        finally:
            worker.send_signal(how)
    until(lambda: not running_under(scratch) and not any(scratch.iterdir()))
