"""What only a cluster can get wrong."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

import foamwright_service
from foamwright_service.foam import installation
from foamwright_service.worker import protocol
from foamwright_service.worker.broker import celery_app
from tests.contract.gates import Gate
from tests.support import problems, servers
from tests.support.processes import running_under, until


@pytest.fixture(scope="module")
def bare(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("bare")
    shelf = problems.quick(folder / "problems").parent
    with servers.cluster(folder, [shelf], workers=0, postgres=postgres, lease_s=4) as site:
        site.shelf, site.gate = shelf, Gate(shelf, folder / "ledger")
        yield site


@pytest.fixture
def site(bare):
    """A cluster with no worker yet."""
    until(lambda: not bare.gateway.workers())
    yield bare
    for worker in bare.workers:
        worker.kill()
    for left in bare.gateway.search(state="queued") + bare.gateway.search(state="running"):
        bare.gateway.cancel(left)


def notice(gateway, evaluation):
    return gateway.get(evaluation).get("notice", "")


def test_a_user_is_told_of_no_worker_until_one_joins_with_only_urls_and_a_token(site, tmp_path):
    [sent] = site.gateway.submit("quick", [[3, 4]])
    until(lambda: "No worker is alive" in notice(site.gateway, sent))
    worker = site.add_worker(cache_dir=tmp_path / "cache", alive_file=tmp_path / "alive")
    [found] = site.gateway.finished([sent])
    assert (found["objective"], found.get("notice")) == (25, None)
    assert (tmp_path / "cache/problems" / found["fingerprint"] / "hooks.py").is_file()
    assert (tmp_path / "alive").exists()
    [listed] = site.gateway.workers()
    assert (listed["name"], listed["slots"], listed["accepting"]) == (worker.name, 1, True)
    assert worker.stop() == 0
    assert site.gateway.workers() == []


def test_another_worker_finishes_a_killed_workers_design(site):
    [design], doomed = site.gate.designs(1), site.add_worker()
    sent = site.gateway.submit("gate", [design])
    site.gate.reached(design)
    family = doomed.family()
    doomed.kill()
    until(lambda: not any(map(servers.is_alive, family)) and not running_under(site.scratch))
    site.add_worker()
    site.gate.reached(design, times=2)
    site.gate.open(design)
    [found] = site.gateway.finished(sent)
    assert (found["objective"], found["attempts"]) == (design[0], 2)
    until(lambda: not any(site.scratch.glob("foamwright-*")))


def test_a_frozen_workers_late_answer_is_ignored(site):
    [design], frozen = site.gate.designs(1), site.add_worker()
    sent = site.gateway.submit("gate", [design])
    site.gate.reached(design)
    os.killpg(frozen.process.pid, signal.SIGSTOP)
    try:
        site.gate.open(design)
        site.add_worker()
        found = site.gateway.finished(sent)
    finally:
        os.killpg(frozen.process.pid, signal.SIGCONT)
    assert until(lambda: frozen.events("attempt reported"))[0]["used"] is False
    assert site.gateway.finished(sent) == found
    assert found[0]["state"] == "done"


def test_a_draining_worker_finishes_its_design_and_takes_no_other(site):
    (first, second), worker = site.gate.designs(2), site.add_worker()
    sent = site.gateway.submit("gate", [first, second])
    site.gate.reached(first)
    worker.process.terminate()
    until(lambda: [(w["busy"], w["accepting"]) for w in site.gateway.workers()] == [(1, False)])
    site.gate.open(first, second)
    assert worker.process.wait(120) == 0
    found = [site.gateway.get(each) for each in sent]
    assert [(each["state"], each["attempts"]) for each in found] == [("done", 1), ("queued", 0)]


def test_a_message_delivered_many_times_gives_one_solve(site):
    (design, after), worker = site.gate.designs(2), site.add_worker(workers=2)
    sent = site.gateway.submit("gate", [design])
    site.gate.reached(design)
    solve = worker.events("attempt started")[0]["solve"]
    queue = protocol.shared_queue(worker.events("worker ready")[0]["code_version"])
    with celery_app(site.redis.url) as app:
        for _ in range(3):
            app.send_task(protocol.TASK, [solve], queue=queue)
    site.gate.open(after)
    site.gateway.evaluate("gate", [after])  # its message is behind the copies
    site.gate.open(design)
    assert site.gateway.finished(sent)[0]["attempts"] == 1
    assert site.gate.starts(design) == 1


@pytest.mark.parametrize("accident", ["redis emptied", "redis killed", "postgres killed"])
def test_a_batch_finishes_with_one_solve_each(site, accident):
    designs = site.gate.designs(6)
    site.add_worker(workers=2)
    sent = site.gateway.submit("gate", designs)
    site.gate.reached(designs[0]), site.gate.reached(designs[1])
    if accident == "redis emptied":
        site.redis.client().flushall()
    elif accident == "redis killed":
        site.redis.kill()
        site.gate.open(*designs[:2])  # so every slot ends a task that it cannot acknowledge
        site.gateway.finished(sent[:2])
        until(lambda: "broker cannot be reached" in notice(site.gateway, sent[-1]))
        site.redis.start()
    else:
        site.postgres.kill()
        site.gate.open(designs[0])
        assert site.gateway.http.get("/healthz").status_code == 503
        refused = site.gateway.http.get("/v1/evaluations")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        site.postgres.start()
    site.gate.open(*designs)
    assert [[each["objective"]] for each in site.gateway.finished(sent)] == designs
    assert [site.gate.starts(design) for design in designs] == [1] * 6


def test_a_worker_with_another_openfoam_declines(site):
    folder = problems.sleeper(site.shelf, "older")
    problems.edit(folder / "problem.toml", '"none"', '"v1912"')
    site.add_worker()
    [sent] = site.gateway.submit("older", [[0, 5]])
    until(lambda: "names OpenFOAM v1912" in notice(site.gateway, sent))
    assert site.gateway.evaluate("quick", [[1, 4]])[0]["objective"] == 17
    assert (site.gateway.get(sent)["state"], site.gateway.get(sent)["attempts"]) == ("queued", 0)
    able = site.add_worker(**installation.default().environment | {"WM_PROJECT_VERSION": "v1912"})
    assert site.gateway.finished([sent])[0]["objective"] == 5
    assert [event["problem"] for event in able.events("attempt started")] == ["older"]


def test_a_worker_of_another_revision_or_with_the_clients_token_is_turned_away(site, tmp_path):
    copy = shutil.copytree(
        Path(foamwright_service.__file__).parent, tmp_path / "foamwright_service"
    )
    problems.edit(copy / "problems/identity.py", "SOLVING_REVISION = ", "SOLVING_REVISION = 1 + ")
    settings = servers.Worker(tmp_path / "worker", site.gateway).settings
    for change, message in [
        ({"PYTHONPATH": tmp_path}, "Install the same Foamwright on both"),
        ({"worker_token": site.gateway.token}, "FOAMWRIGHT_WORKER_TOKEN"),
    ]:
        environment = servers.environment(**settings | change)
        command = [*servers.FOAMWRIGHT, "worker"]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert run.returncode == 1
        assert message in run.stderr
    headers = {"Authorization": f"Bearer {settings['worker_token']}"}
    assert httpx.get(f"{site.gateway.url}/v1/problems", headers=headers).status_code == 401
    assert site.gateway.workers() == []
