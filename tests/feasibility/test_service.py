"""Stored evaluations, the command, and real divergence."""

import json

import pytest

import foamwright
from foamwright_optimisers import ServiceTarget, Settings, drive
from foamwright_optimisers.feasibility import stored_verdicts
from foamwright_optimisers.study import load_study
from tests.client.fixtures import FAULTY
from tests.support.problems import EXAMPLES


@pytest.fixture(autouse=True)
def _server(gateway, monkeypatch):
    monkeypatch.setenv("FOAMWRIGHT_URL", gateway.url)


def test_command_explains_the_stored_failures(command, tmp_path):
    assert "add --sample" in command("explain", "quick", "--tag=why", status=2).err
    assert "no fidelity 'fine'" in command("explain", "quick", "--fidelity=fine", status=2).err
    text = command("explain", "quick", "--tag=why", "--sample=120", "--html=why.html").out
    assert "diverged" in text
    assert "held-out" in text
    assert "data:image/svg" in (tmp_path / "why.html").read_text()
    found = json.loads(command("explain", "quick", "--tag=why", "--json").out)
    assert sum(found["reasons"].values()) == 120
    name, _, limit = found["tree"]["root"]["children"][0]["condition"].split()
    assert (name, float(limit)) == ("y", pytest.approx(-4, abs=0.3))


def test_stored_verdicts_hold_no_fault_and_no_design_twice(client):
    problem = client.problem("mixed", tag="labels")
    results = problem.evaluate_many([FAULTY, [1, 2, "steel"], [1, 2, 1]], check=False)
    assert results[0].state == "failed"
    assert [each.design for each in stored_verdicts(problem, "standard", 9, "labels")] == [
        (1, 2, 1)
    ]


def test_offline_framework_trains_on_what_the_service_has_stored(client):
    target = ServiceTarget(client, "engine")
    stored = target.problem.evaluate_many(target.problem.sample(70, seed=0))
    run = drive(target, Settings(method="random", budget=20, feasibility="offline"))
    assert run.prepared["simulations"] == 0
    assert sum(run.prepared["feasible"]) == sum(each.feasible for each in stored)
    assert run.measures["screen"]["trainings"] == 1


def test_the_papers_protocol_is_a_study_file():
    study = load_study(EXAMPLES.parent / "studies/engine.toml")
    assert list(study.methods) == ["saPSO", "saPSO offline", "saPSO online"]
    assert (len(study.seeds), study.checkpoints) == (25, [2700])


def test_openfoam_really_diverges_and_the_tree_blames_relaxation(command, monkeypatch, tmp_path):
    monkeypatch.delenv("FOAMWRIGHT_URL")
    with foamwright.local(2, data_dir=tmp_path, problems=EXAMPLES / "unstable_channel") as client:
        reach = "--url", client.url, "--token", client.token
        found = json.loads(
            command("explain", "unstable_channel", "--sample=36", "--json", *reach).out
        )
    assert 0.25 < found["reasons"]["diverged"] / 36 < 0.75
    assert next(iter(found["tree"]["blame"])) in ("relax_p", "relax_U")
