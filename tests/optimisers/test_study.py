"""Running studies: in parallel, on a cluster, killed, and through faults."""

import os
import signal
import subprocess

import psutil
import pytest

import foamwright
from foamwright_optimisers import OptimiserError, SettingError, read_run
from foamwright_optimisers.locks import lock
from foamwright_optimisers.study import finished_runs, load_study, run_study
from tests.support import problems
from tests.support.processes import until
from tests.support.servers import FOAMWRIGHT, cluster, embedded, environment, is_alive

STUDY = """
problems = ["quick", "ackley-2"]
methods = ["de", "gors-sslpso"]
seeds = 2
budget = 24
"""


def study_in(folder, text=STUDY):
    return load_study(problems.write(folder, {"study.toml": text}) / "study.toml")


def unwatched(path):
    """The path as Python's bytes. A file that a hook names as text is part of the problem."""
    return repr(bytes(path))


def answers(runs):
    return [[(record.design, record.objective) for record in run.records] for run in runs]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, gateway):
    with foamwright.connect(gateway.url) as client:
        runs = run_study(study_in(tmp_path_factory.mktemp("study")), client)
    assert [run.spent for run in runs] == [24] * 8
    return answers(runs)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_study_stopped_and_started_again_ends_with_the_same_result(
    tmp_path, undisturbed, command, number
):
    # The same problem, but it waits at its thirtieth solve for as long as there is a gate.
    hooks = problems.quick(tmp_path) / "hooks.py"
    (gate := tmp_path / "gate").touch()
    waiting = f"""def measure(values):
    import os, time
    with open("{gate}.count", "a") as count:
        count.write("x")
    while os.path.getsize("{gate}.count") >= 30 and os.path.exists({unwatched(gate)}):
        time.sleep(0.02)"""
    problems.edit(hooks, "def measure(values):", waiting)
    study, count = study_in(tmp_path), tmp_path / "gate.count"
    line = ["study", tmp_path / "study.toml", "--problems", hooks.parent, "--workers=2"]
    line += ["--data-dir", tmp_path / "data"]
    options = {"env": environment(), "start_new_session": True, "stderr": subprocess.PIPE}
    with subprocess.Popen([*FOAMWRIGHT, *line, "--jobs=2"], **options) as process:
        try:
            until(lambda: count.exists() and count.stat().st_size >= 30)
            family = psutil.Process(process.pid).children(recursive=True)
        finally:
            # A terminal sends Ctrl-C to the whole group; a kill may strike the parent alone.
            (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if number == signal.SIGINT else -number)
    until(lambda: not any(map(is_alive, family)))
    assert len(finished_runs(study)) < 8
    assert any(read_run(job.path).records for job in study.jobs()[:2])

    gate.unlink()
    assert "Report: " in command(*line, "--jobs=1").out
    assert answers(finished_runs(study)) == undisturbed


def test_a_study_on_a_cluster_gives_the_same_result(tmp_path, undisturbed):
    with (
        cluster(tmp_path / "site", [problems.quick(tmp_path)]) as site,
        foamwright.connect(site.gateway.url, site.gateway.token) as client,
    ):
        progress = []
        runs = run_study(
            study_in(tmp_path), client, jobs=2, on_progress=lambda *now: progress.append(now)
        )
        assert len(client.evaluations(tag="DE seed 1")) == 24
    assert answers(runs) == undisturbed
    assert progress[-1] == (8 * 24, 8 * 24)


def test_a_fault_is_no_verdict_and_stops_only_its_own_runs(tmp_path, undisturbed):
    hooks = problems.quick(tmp_path) / "hooks.py"
    (fault := tmp_path / "fault").touch()
    failing = f"""def measure(values):
    if values["x"] > 0 and __import__("os").path.exists({unwatched(fault)}):
        raise OSError("The disk is full.")"""
    problems.edit(hooks, "def measure(values):", failing)
    study = study_in(tmp_path)
    with (
        embedded(tmp_path / "site", [hooks.parent]) as site,
        foamwright.connect(site.gateway.url) as client,
    ):
        with pytest.raises(OptimiserError, match=r"(?s)4 of 8 runs did not.*disk is full"):
            run_study(study, client)
        assert [run.problem.name for run in finished_runs(study)] == ["ackley-2"] * 4
        fault.unlink()
        assert answers(run_study(study, client)) == undisturbed


def test_more_seeds_extend_a_study_and_another_budget_is_refused(tmp_path):
    text = STUDY.replace('"quick", ', "")
    before = run_study(study_in(tmp_path, text))
    after = run_study(study_in(tmp_path, text.replace("seeds = 2", "seeds = 3")))
    assert (after[:4], len(after)) == (before, 6)  # with the same CPU times: not run again
    changed = study_in(tmp_path, text.replace("24", "25"))
    with pytest.raises(SettingError, match="budget was 24 and is now 25"):
        run_study(changed)
    with pytest.raises(SettingError, match="other settings"):
        finished_runs(changed)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"ackley-2"', '"akley-2"', "akley-2.*cheap problems are ellipsoid"),
        ('"quick"', '"Ackley_2d"', "Ackley_2d is there 2 times, also as ackley-2"),
        ('"de"', '{ method = "de", options.seed = 9 }', "no option 'seed'"),
        ('"de"', '{ method = "de", options.popsize = 9 }', "'popsize'. Choose from population, f"),
        ('"de"', '{method="gors-sslpso", label="G", options.whole_archive="no"}', "true or false"),
        ('"gors-sslpso"', '{ method = "esa", options = { size = 3 } }', "'size'"),
        ('"gors-sslpso"', '{method="de", feasibility="online", feasibility_options.a=1}', "'a'"),
        ("seeds = 2", 'fidelity = "coarse"', "no fidelity 'coarse'"),
    ],
)
def test_a_mistake_in_the_last_run_is_found_before_the_first(tmp_path, client, old, new, message):
    study = study_in(tmp_path, STUDY.replace(old, new))
    with pytest.raises(foamwright.RequestError, match=message):
        run_study(study, client)
    assert not (study.results / "runs").exists()


def test_two_studies_cannot_share_a_folder(tmp_path):
    (study := study_in(tmp_path)).results.mkdir()
    with (study.results / ".lock").open("wb") as file:
        assert lock(file)
        with pytest.raises(SettingError, match="Another study is running"):
            run_study(study)
