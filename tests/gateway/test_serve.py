"""The embedded server as a process."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

import foamwright
from foamwright_service.gateway.settings import Settings
from foamwright_service.worker.settings import WorkerSettings
from tests.contract.gates import Gate
from tests.support import problems, servers
from tests.support.processes import running_under, until

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "http.md").read_text()


def test_it_starts_lean_and_ends_with_its_stdin(tmp_path):
    command = [*servers.FOAMWRIGHT, "serve", "--port=0", "--ready-fd=1", "--exit-with-stdin"]
    environment = servers.environment(data_dir=tmp_path, PYTHONPROFILEIMPORTTIME=1)
    run = subprocess.run(command, env=environment, input="", capture_output=True, text=True)
    assert run.returncode == 0
    assert re.fullmatch(r"http://127.0.0.1:\d+\n", run.stdout)
    imported = set(re.findall(r"\| +(\w+)", run.stderr))
    assert "fastapi" in imported
    assert not imported & {"celery", "alembic", "prometheus_client", "scipy", "matplotlib", "httpx"}


def test_a_port_in_use_is_explained(gateway, tmp_path):
    environment = servers.environment(data_dir=tmp_path, port=gateway.settings["port"])
    run = subprocess.run([*servers.FOAMWRIGHT, "serve"], env=environment, capture_output=True)
    assert run.returncode == 1
    assert run.stderr.endswith(b"Address already in use. Choose another --port.\n")


def test_the_log_says_where_results_go_and_which_variables_are_misspelt(tmp_path):
    wrong = {"database_url": "postgresql://u:s3cret@h/n", "tokne_file": "s3cret"}
    with servers.embedded(tmp_path, slots=0, **wrong) as site:
        [ready], warned = map(site.gateway.events, ["ready", "unknown setting ignored"])
        metrics = site.gateway.http.get("/metrics").text
    assert (ready["data_dir"], ready["database"]) == (str(tmp_path / "gateway/data"), "sqlite")
    assert {each["variable"]: each["resembles"] for each in warned} == {
        "FOAMWRIGHT_DATABASE_URL": "FOAMWRIGHT_DATABASE",
        "FOAMWRIGHT_TOKNE_FILE": "FOAMWRIGHT_TOKEN_FILE",
    }
    assert "s3cret" not in site.gateway.log.read_text()
    assert 'foamwright_verdicts{reason="diverged"} 0.0' in metrics


def test_a_moved_data_folder_stops_new_work_until_it_is_back(tmp_path):
    body = {"problem": "quick", "designs": [[1, 1]]}
    with servers.embedded(tmp_path, [problems.quick(tmp_path)], slots=1) as site:
        gateway, data = site.gateway, site.gateway.settings["data_dir"]
        data.rename(tmp_path / "moved")
        refused = gateway.http.post("/v1/evaluations", json=body)
        assert (refused.status_code, gateway.http.get("/healthz").status_code) == (503, 503)
        assert "was moved, replaced or deleted" in refused.json()["detail"]
        (tmp_path / "moved").rename(data)
        assert gateway.evaluate(**body)[0]["objective"] == 2


def test_servers_on_one_data_dir_share_solves_but_not_queues(tmp_path):
    gate = Gate(tmp_path / "problems", tmp_path / "ledger")
    options = {"workers": 1, "data_dir": tmp_path / "data", "problems": [gate.folder]}
    shared, unwanted, own = gate.designs(3)
    gate.open(unwanted, own)
    with foamwright.local(**options) as staying:
        with foamwright.local(**options) as leaving:
            leaving.problem("gate").submit([shared, unwanted])
            gate.reached(shared)
            assert staying.problem("gate").evaluate(own).objective == own[0]
            [joined] = staying.problem("gate").submit([shared])
        gate.open(shared)
        [found] = staying.wait([joined])
    assert (found.objective, found.cached) == (shared[0], True)
    assert gate.starts(unwanted) == 0


def test_sigterm_answers_whoever_waits_and_leaves_no_process(tmp_path):
    gate = Gate(tmp_path / "problems", tmp_path / "ledger")
    [design] = gate.designs(1)
    with servers.embedded(tmp_path, [gate.folder]) as site, ThreadPoolExecutor() as threads:
        waiting = threads.submit(site.gateway.evaluate, "gate", [design])
        gate.reached(design)
        family = site.gateway.family()
        assert site.gateway.stop() == 0
        assert waiting.result()[0]["state"] == "running"
    assert not any(map(servers.is_alive, family))
    assert (running_under(site.scratch), list(site.scratch.iterdir())) == ([], [])


def test_a_german_locale_and_a_small_artefact_budget_change_no_answer(tmp_path):
    folder, designs = problems.channel(tmp_path), [[0.09, 0.01], [0.11, 0.01]]
    direct = problems.solve(folder, designs[0])
    budget_mb = 1.5 * len(direct.archive.read()) / 1e6
    settings = {"LC_ALL": "de_DE.UTF-8", "LANG": "de_DE.UTF-8", "artefact_budget_mb": budget_mb}
    with servers.embedded(tmp_path, [folder], **settings) as site:
        first, second = site.gateway.evaluate("channel", designs)
        until(lambda: not site.gateway.get(first)["artefacts"])
        assert site.gateway.get(first)["objective"] == direct.objective
        assert "log" in site.gateway.get(second)["artefacts"]
        dropped = site.gateway.http.get(f"/v1/evaluations/{first['id']}/artefacts/log")
        assert "for lack of space" in dropped.json()["detail"]


def test_even_a_short_program_is_told_once_that_artefacts_are_dropped(
    tmp_path, monkeypatch, caplog
):
    folder = problems.sleeper(tmp_path)
    size_mb = len(problems.solve(folder, [0, 1]).archive.read()) / 1e6
    monkeypatch.setenv("FOAMWRIGHT_ARTEFACT_BUDGET_MB", str(1.5 * size_mb))
    with foamwright.local(1, data_dir=tmp_path / "data", problems=folder) as client:
        for label, warnings in [(1, 0), (2, 1), (3, 1)]:
            client.problem("sleeper").evaluate([0, label])
            assert caplog.text.count("have passed their budget") == warnings


def test_a_server_that_names_no_artefact_budget_keeps_that_of_its_data_folder(tmp_path):
    folder, data = problems.sleeper(tmp_path), tmp_path / "data"
    for label, (settings, is_kept) in enumerate(
        [({"artefact_budget_mb": 0}, False), ({}, False), ({"artefact_budget_mb": 1}, True)]
    ):
        with servers.embedded(tmp_path / str(label), [folder], data_dir=data, **settings) as site:
            [found] = site.gateway.evaluate("sleeper", [[0, label]])
            log = site.gateway.http.get(f"/v1/evaluations/{found['id']}/artefacts/log")
            assert log.is_success == is_kept


def test_a_missing_openfoam_fails_at_once_with_the_remedy(shared, gateway):
    problems.edit(problems.sleeper(shared.shelf, "older") / "problem.toml", '"none"', '"v1912"')
    [found] = gateway.evaluate("older", [[0, 1]])
    assert (found["state"], found["attempts"]) == ("failed", 1)
    assert "Source that version" in found["error"]


def test_admissible_stores_nothing(gateway):
    before = [each["id"] for each in gateway.search(limit=1)]
    reply = gateway.http.post("/v1/problems/quick/admissible", json={"designs": [[5, 5], [0, 0]]})
    assert reply.json() == {"admissible": [False, True]}
    assert [each["id"] for each in gateway.search(limit=1)] == before


def test_metrics_and_logs_tell_what_happened(gateway):
    def metrics():
        families = text_string_to_metric_families(gateway.http.get("/metrics").text)
        return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}

    before, [found] = metrics(), gateway.evaluate("quick", [[0.123, 0]])
    after = metrics()
    for key in [
        ("foamwright_evaluations", "done"),
        ("foamwright_verdicts", "converged"),
        ("foamwright_request_seconds_count", "submit", "200"),
    ]:
        assert after[key] - before.get(key, 0) == 1
    assert after["foamwright_slots", "idle"] + after["foamwright_slots", "busy"] == 2
    assert gateway.events("answered")[-1]["evaluations"] == [found["id"]]


def test_the_manuals_examples_run(gateway):
    blocks = re.findall(r"```(py|sh)\n(.*?)```", MANUAL, re.DOTALL)
    assert len(blocks) >= 3
    for language, code in blocks:
        code = code.replace("http://localhost:8000", gateway.url)
        if language == "py":
            exec(code, names := {})
            assert names["feasible"] == 1
        else:
            said = subprocess.run(code, shell=True, capture_output=True, text=True).stdout
            assert '"reason":"converged"' in said or said.endswith(",1.0]]}")


def test_the_manual_names_every_setting_and_route(gateway):
    for name in Settings.model_fields | WorkerSettings.model_fields:
        assert f"`{name.upper()}`" in MANUAL
    paths = gateway.http.get("/openapi.json").json()["paths"]
    assert "/v1/evaluations" in paths
    pages = MANUAL + (DOCS / "searches.md").read_text()
    assert [path for path in paths if f"{path}`" not in pages] == []
