"""Requests about searches that are repeated, or wrong."""

import pytest

GOOD = {"problem": "quick", "budget": 5}


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ({"problem": "quik"}, 404, "no problem 'quik'"),
        ({"budget": 0}, 422, "budget is 0"),
        ({"budget": 2.5}, 422, "budget is 2.5"),
        ({"budjet": 5}, 422, "budjet is not known"),
        ({"method": "lsad"}, 422, "Did you mean lsade?"),
        ({"method": "mine.py:Mine"}, 422, "no method 'mine.py:Mine'"),
        ({"method": "de", "options": {"size": 3}}, 422, "no option 'size'"),
        ({"method": "de", "options": {"population": "many"}}, 422, "population"),
        ({"fidelity": "coarse"}, 422, "no fidelity 'coarse'"),
        ({"start": [[1, 99]]}, 422, "y is 99"),
        ({"batch": 2, "parallel": 2}, 422, "either batch or parallel"),
    ],
)
def test_a_wrong_request_is_explained_and_starts_nothing(gateway, change, status, message):
    before = gateway.http.get("/v1/searches").json()
    reply = gateway.http.post("/v1/searches", json=GOOD | change)
    assert (reply.status_code, message in reply.json()["detail"]) == (status, True), reply.text
    assert gateway.http.get("/v1/searches").json() == before


@pytest.mark.parametrize("route", ["GET ", "DELETE ", "PATCH ", "GET /history", "GET /entries"])
def test_an_unknown_search_is_not_found(gateway, route):
    method, _, rest = route.partition(" ")
    reply = gateway.http.request(method, f"/v1/searches/nothing{rest}", json={})
    assert reply.json()["type"] == "urn:foamwright:unknown_search"


def test_a_key_starts_one_search_and_only_its_holder_writes_sound_entries(gateway):
    def start(**change):
        body = GOOD | {"holder": "mine", "method": "own", "label": "Mine"} | change
        return gateway.http.post("/v1/searches", json=body, headers={"Idempotency-Key": "once"})

    def write(holder, entry):
        body = {"first": 0, "entries": [entry]}
        return gateway.http.post(
            f"{path}/entries", json=body, headers={"Foamwright-Holder": holder}
        )

    path = f"/v1/searches/{start().json()['id']}"
    assert path.endswith(start().json()["id"])
    assert start(seed=1).status_code == 409
    record = {"design": [1, 2], "fidelity": "standard", "reason": "diverged", "cost": 1}
    assert write("another", record).status_code == 409
    assert write("mine", record | {"cost": "much"}).status_code == 422
    assert write("mine", record).status_code == 200
    assert gateway.http.delete(path).json()["state"] == "cancelled"
    assert gateway.http.get(f"{path}/history").json()["reason"] == ["diverged"]
    assert "only its built-in" in gateway.http.patch(path, json={"budget": 9}).json()["detail"]
