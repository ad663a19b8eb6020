"""Sound requests, sent in awkward ways or at awkward times."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from foamwright.model import Evaluation, ProblemDescription
from tests.support import problems
from tests.support.processes import until


def test_stray_slashes_need_no_redirect(gateway):
    body = {"problem": "quick", "designs": [[1, 2]]}
    reply = gateway.http.post("/v1/evaluations/?wait_s=120", json=body)
    assert reply.json()["evaluations"][0]["objective"] == 5
    assert "quick" in gateway.http.get("/umbridge//Info").json()["models"]
    assert gateway.http.get(f"{gateway.url}//v1/problems/quick/").json()["name"] == "quick"


@pytest.mark.parametrize(
    ("key", "encoding"), [("lauf-ζ", "utf-8"), ("lauf-ü", "latin-1"), ("a//b/", "ascii")]
)
def test_a_batch_is_found_and_cancelled_by_the_key_that_was_sent(shared, gateway, key, encoding):
    [sent] = gateway.submit("gate", shared.gate.designs(1), key=key.encode(encoding))
    assert [each["id"] for each in gateway.search(batch=key)] == [sent["id"]]
    assert gateway.http.delete(f"/v1/batches/{key}").json() == {"cancelled": 1}


@pytest.mark.parametrize("upper", ["3", "oops", None], ids=["narrowed", "broken", "removed"])
def test_a_repeated_request_gets_its_evaluations_whatever_became_of_the_problem(
    shared, gateway, upper
):
    name = f"fickle-{upper}"
    folder = problems.quick(shared.shelf, name)
    first = gateway.evaluate(name, [[4, 0]], key=name)
    if upper:
        problems.edit(folder / "problem.toml", "upper = 5", f"upper = {upper}")
    else:
        shutil.rmtree(folder)
    assert gateway.evaluate(name, [[4, 0]], key=name) == first
    other = {"problem": name, "designs": [[4, 1]]}
    reply = gateway.http.post("/v1/evaluations", json=other, headers={"Idempotency-Key": name})
    assert reply.is_client_error


def test_a_slow_hook_holds_up_neither_health_nor_results(shared, gateway, tmp_path):
    [known] = gateway.evaluate("quick", [[1, 2]])
    hook = f"""
def admissible(designs):
    import pathlib, time
    if designs[0][0] == 3:
        pathlib.Path("{tmp_path}/entered").touch()
        while not pathlib.Path("{tmp_path}/open").exists():
            time.sleep(0.05)
    return [True] * len(designs)

def measure"""
    problems.edit(problems.quick(shared.shelf, "slow") / "hooks.py", "\ndef measure", hook)
    path, body = "/v1/problems/slow/admissible", {"designs": [[3, 0]]}
    callers = 40  # more than any pool of the gateway has threads
    with ThreadPoolExecutor(callers) as threads:
        asking = [threads.submit(gateway.http.post, path, json=body) for _ in range(callers)]
        try:
            until((tmp_path / "entered").exists)
            for _ in range(20):
                assert gateway.http.get("/healthz", timeout=30).status_code == 200
            assert gateway.get(known) == known
        finally:
            (tmp_path / "open").touch()
    assert [each.result().json() for each in asking] == [{"admissible": [True]}] * callers


def test_replies_have_every_field_of_the_model(gateway):
    [record] = gateway.evaluate("quick", [[1, 2.5]])
    assert record == Evaluation.from_json(record).to_json()
    assert repr(record["design"]) == "[1, 2.5]"
    problem = gateway.http.get("/v1/problems/quick").json()
    assert problem == ProblemDescription.from_json(problem).to_json()
