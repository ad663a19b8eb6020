"""What a client can rely on, whichever way the service is run."""

import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from foamwright.model import Evaluation
from tests.contract.gates import hooked
from tests.support import problems
from tests.support.processes import running_under, until


def test_answers_come_in_order_with_their_verdicts(gateway):
    designs = [[1, 2], [5, 5], [0, -5], [0.1, 0.2]]
    found = gateway.evaluate("quick", designs, tag="ζ'; --")
    assert [each["design"] for each in found] == designs
    assert [(each["feasible"], each["reason"], each["objective"]) for each in found] == [
        (True, "converged", 5.0),
        (False, "out_of_region", None),
        (False, "diverged", None),
        (True, "converged", 0.1**2 + 0.2**2),
    ]
    assert "x + y <= 8" in found[1]["evidence"]
    assert found[0]["outputs"] == {"square": 5.0}
    assert gateway.search(tag="ζ'; --") == found[::-1] == gateway.finished(found)[::-1]
    for each in found:
        assert Evaluation.from_json(each).to_json() == each


def test_openfoam_gives_the_bits_of_a_direct_solve_and_its_artefacts(site, gateway):
    [found] = gateway.evaluate("channel", [[0.1, 0.01]])
    assert found["objective"] == problems.solve(site.shelf / "channel", [0.1, 0.01]).objective
    assert 0 < found["mesh_cpu_s"] < found["cpu_s"]
    url = f"/v1/evaluations/{found['id']}/artefacts"
    files = {name: gateway.http.get(f"{url}/{name}") for name in found["artefacts"]}
    assert "Time = 1" in files["log"].text
    assert files["log"].headers["x-content-type-options"] == "nosniff"
    assert len(files["residuals.csv"].text.splitlines()) > found["iterations"]
    with tarfile.open(fileobj=io.BytesIO(files["case.tar.gz"].content)) as case:
        assert "case/system/controlDict" in case.getnames()
    missing = gateway.http.get(f"{url}/nothing")
    assert missing.status_code == 404
    assert "residuals.csv" in missing.json()["detail"]


def test_a_stored_answer_is_reused_unless_fresh(gateway, gate):
    [design] = gate.designs(1)
    gate.open(design)
    first, twin = gateway.evaluate("gate", [design, design])
    [again] = gateway.submit("gate", [design])
    assert [each["cached"] for each in (first, twin, again)] == [False, True, True]
    assert (again["state"], again["cpu_s"]) == ("done", first["cpu_s"])
    assert len({first["id"], twin["id"], again["id"]}) == 3
    assert gate.starts(design) == 1
    [fresh] = gateway.evaluate("gate", [design], fresh=True)
    assert (fresh["cached"], gate.starts(design)) == (False, 2)
    assert gateway.submit("gate", [design])[0]["wall_s"] == fresh["wall_s"]


def test_simultaneous_equal_requests_share_one_solve(gateway, gate):
    [design] = gate.designs(1)
    with ThreadPoolExecutor(8) as threads:
        sent = list(threads.map(lambda _: gateway.submit("gate", [design])[0], range(8)))
    gate.reached(design)
    assert gateway.cancel(next(e for e in sent if not e["cached"]))["state"] == "cancelled"
    gate.open(design)
    found = gateway.finished(sent)
    assert sorted(each["state"] for each in found) == ["cancelled"] + ["done"] * 7
    assert {each["objective"] for each in found} == {None, design[0]}
    assert gate.starts(design) == 1


def test_cancelling_twice_during_meshing_leaves_nothing(site, gateway, gate):
    [design] = gate.designs(1)
    [sent] = gateway.submit("gate", [design])
    gate.reached(design)
    assert gateway.get(sent)["state"] == "running"
    assert [gateway.cancel(sent)["state"] for _ in range(2)] == ["cancelled"] * 2
    until(lambda: not running_under(site.scratch) and not any(site.scratch.glob("foamwright-*")))
    gate.open(design)
    [again] = gateway.evaluate("gate", [design])
    assert (again["state"], again["cached"]) == ("done", False)
    assert gateway.cancel(again) == again
    assert gateway.get(sent)["feasible"] is None


def test_a_repeated_key_queues_nothing_and_names_the_batch(gateway, gate):
    designs = gate.designs(3)
    gate.open(designs[0])
    sent = gateway.submit("gate", designs, key="batch/1")
    repeated = gateway.submit("gate", designs, key="batch/1")
    assert [each["id"] for each in repeated] == [each["id"] for each in sent]
    other = {"problem": "gate", "designs": designs[:1]}
    clash = gateway.http.post("/v1/evaluations", json=other, headers={"Idempotency-Key": "batch/1"})
    assert clash.json()["type"] == "urn:foamwright:batch_conflict"
    gateway.finished(sent[:1])
    assert gateway.http.delete("/v1/batches/batch/1").json() == {"cancelled": 2}
    states = [each["state"] for each in gateway.search(batch="batch/1")]
    assert states == ["cancelled", "cancelled", "done"]


def test_a_cancellation_that_overtakes_its_request_still_holds(gateway):
    assert gateway.http.delete("/v1/batches/early").json() == {"cancelled": 0}
    body = {"problem": "quick", "designs": [[3, 3]]}
    reply = gateway.http.post("/v1/evaluations", json=body, headers={"Idempotency-Key": "early"})
    assert reply.status_code == 409
    assert gateway.search(batch="early") == []


def test_waiting_for_any_or_all(gateway, gate):
    slow, fast = gate.designs(2)
    ids = [each["id"] for each in gateway.submit("gate", [slow, fast])]
    gate.open(fast)
    found = gateway.search(id=ids, wait_s=120, wait_for="any")
    assert [each["state"] == "done" for each in found] == [False, True]
    assert gateway.search(id=ids, wait_s=0.2)[0]["state"] != "done"
    gate.open(slow)
    assert [each["objective"] for each in gateway.search(id=ids[::-1], wait_s=120)] == fast + slow


def test_a_single_design_does_not_wait_behind_a_batch_of_10000(gateway, gate):
    batch, [single] = gate.designs(10_000), gate.designs(1)
    gateway.submit("gate", batch, key="large")
    gate.reached(batch[0]), gate.reached(batch[1])
    sent = gateway.submit("gate", [single])
    gate.open(single, *batch[:5])  # the batch can get no further than these
    assert gateway.finished(sent)[0]["state"] == "done"
    assert gateway.http.delete("/v1/batches/large").json()["cancelled"] >= 9_995


def test_pages_cover_a_list_once(gateway):
    sent = gateway.evaluate("quick", [[x, y] for x in (-3, 4.5) for y in (-5, 0, 5)], tag="pages")
    listed, query = [], {"tag": "pages", "limit": 2, "problem": "quick", "state": "done"}
    while query.get("cursor", True):
        page = gateway.http.get("/v1/evaluations", params=query).json()
        listed, query["cursor"] = listed + page["evaluations"], page["next_cursor"]
    assert listed == sent[::-1]
    assert page["variables"] == {sent[0]["fingerprint"]: ["x", "y"]}
    assert len(gateway.search(tag="pages", feasible=False)) == 3
    assert [e["design"] for e in gateway.search(tag="pages", reason="out_of_region")] == [[4.5, 5]]


def test_timed_out_is_recorded_but_never_reused(site, gateway):
    hooked(site.shelf, "spinner", "while True: pass")
    found = [gateway.evaluate("spinner", [[1]], timeout_s=0.05)[0] for _ in range(2)]
    assert [(each["reason"], each["cached"]) for each in found] == [("timed_out", False)] * 2


def test_an_edited_problem_never_gives_a_stale_answer(site, gateway):
    folder = problems.quick(site.shelf, "edited")
    assert gateway.evaluate("edited", [[2, 2]])[0]["objective"] == 8
    problems.edit(folder / "hooks.py", "** 2", "** 4")
    assert gateway.evaluate("edited", [[2, 2]])[0]["objective"] == 32


@pytest.mark.parametrize("value", ["inf", "nan"])
def test_an_objective_that_is_not_finite_gives_valid_json(site, gateway, value):
    hooked(site.shelf, f"gives-{value}", f'x = float("{value}")')
    [found] = gateway.evaluate(f"gives-{value}", [[1]])
    assert (found["feasible"], found["objective"]) == (False, None)
    text = gateway.http.get(f"/v1/evaluations/{found['id']}").text
    assert Evaluation.from_json(json.loads(text)).to_json() == json.loads(text)
    assert ":Infinity" not in text
    assert ":NaN" not in text


def test_a_batch_finishes_when_every_third_mesh_fails(site, gateway):
    failing = "from foamwright_service.errors import Infeasible\n"
    hooked(site.shelf, "third", failing + 'if x % 3 == 0: raise Infeasible("bad_mesh", "Folded.")')
    found = gateway.evaluate("third", [[x] for x in range(12)])
    assert [each["reason"] for each in found] == ["bad_mesh", "converged", "converged"] * 4
