"""Each gets a clear 4xx, queues nothing, and leaves the service running."""

import json
import subprocess
import sys

import pytest

from tests.support import problems, servers


def request(designs="[[1, 2]]", more=""):
    return f'{{"problem": "quick", "designs": {designs}{more}}}'


BAD = {
    "NaN": (request("[[1, 1], [1, NaN]]"), 422, "y is nan. Give a number from -5 to 5."),
    "1e999": (request("[[1e999, 1]]"), 422, "x is inf."),
    "-Infinity": (request("[[-Infinity, 1]]"), 422, "x is -inf."),
    "boolean": (request("[[true, 1]]"), 422, "x is True."),
    "null": (request("[[null, 1]]"), 422, "x is empty."),
    "text": (request('[["1", 1]]'), 422, "x is '1'."),
    "huge integer": (request(f"[[{'9' * 1000}, 1]]"), 422, "x is 999"),
    "huger integer": (request(f"[[{'9' * 100_000}, 1]]"), 400, "out of range"),
    "bounds": (request("[[1, 5.001]]"), 422, "y is 5.001."),
    "length": (request("[[1, 2, 3]]"), 422, "has 3 values. Give 2: x, y."),
    "flat": (request("[1, 2]"), 422, "designs[0] is 1."),
    "flat, remedy": (request("[1, 2]"), 422, "One design is [[1, 2]], which in MATLAB is {[1 2]}"),
    "objects": (request('[{"x": 1, "y": 2}]'), 422, "values in the order of the variables"),
    "columns": (request('{"x": [1], "y": [2]}'), 422, "Give a list of designs"),
    "boxed by R": ('{"problem": ["quick"], "designs": [[1, 2]]}', 422, "auto_unbox = TRUE"),
    "MATLAB's nothing": (request(more=', "tag": []'), 422, "Leave out a field"),
    "singular": ('{"problem": "quick", "design": [1, 2]}', 422, "design is not known"),
    "wait in the body": (request(more=', "wait_s": 5'), 422, "wait_s belongs in the URL"),
    "form fields": ("problem=quick&designs=1,2", 400, "Send one JSON object"),
    "none": (request("[]"), 422, "at least 1"),
    "too many": (request(json.dumps([[1, 1]] * 10_001)), 422, "at most 10000"),
    "nested": (request("[[[[1]], 1]]"), 422, "x is [[1]]."),
    "deep": (request("[" * 100_000 + "]" * 100_000), 400, "recursion limit"),
    "deeper": (request("[" * 5_000_000), 413, "200,000 lists"),
    "oversized": (request() + " " * 32_000_000, 413, "32,000,000 bytes"),
    "unknown field": (request(more=', "fidelty": "coarse"'), 422, "fidelty is not known"),
    "missing field": ('{"problem": "quick"}', 422, "designs is missing"),
    "fidelity": (request(more=', "fidelity": "coarse"'), 422, "Choose from: standard."),
    "timeout NaN": (request(more=', "timeout_s": NaN'), 422, "timeout_s is nan."),
    "timeout boolean": (request(more=', "timeout_s": true'), 422, "timeout_s is True."),
    "fresh as text": (request(more=', "fresh": "no"'), 422, "fresh is 'no'."),
    "NUL": (request(more=r', "tag": "a\u0000"'), 422, "tag is"),
    "surrogate": (request(more=r', "tag": "\ud800"'), 400, "cannot be read"),
    "not UTF-8": (b'{"problem": "\xff"}', 400, "cannot be read"),
    "empty": ("", 400, "cannot be read"),
    "list": ("[[1, 2]]", 422, "The body is [[1, 2]]."),
    "problem": (request().replace("quick", "../quick"), 404, "Choose from:"),
    "queue": (request(json.dumps([[n / 99, 3] for n in range(51)])), 413, "limit of 50"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_body(gateway, name):
    body, status, words = BAD[name]
    before = [each["id"] for each in gateway.search(limit=1)]
    reply = gateway.http.post("/v1/evaluations", content=body)
    assert (reply.status_code, reply.json()["status"]) == (status, status)
    assert reply.headers["content-type"] == "application/problem+json"
    assert words in reply.json()["detail"]
    assert len(reply.content) < 1000
    assert [each["id"] for each in gateway.search(limit=1)] == before


def test_a_full_queue_says_when_to_try_again(shared, gateway):
    gateway.submit("gate", shared.gate.designs(50), key="filling")
    reply = gateway.http.post(
        "/v1/evaluations", json={"problem": "gate", "designs": shared.gate.designs(3)}
    )
    assert gateway.http.delete("/v1/batches/filling").json() == {"cancelled": 50}
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "5")


def test_a_bad_design_is_located(gateway):
    details = gateway.http.post("/v1/evaluations", content=BAD["NaN"][0]).json()
    assert details["type"] == "urn:foamwright:invalid_design"
    assert (details["index"], details["variable"], details["value"]) == (1, "y", "nan")


def test_an_oversized_body_is_refused_without_a_declared_length(gateway):
    chunks = (b" " * 1_000_000 for _ in range(33))
    assert gateway.http.post("/v1/evaluations", content=chunks).status_code == 413


@pytest.mark.parametrize(
    "query",
    [
        "wait_s=nan",
        "wait_s=-1",
        "limit=0",
        "cursor=x",
        "stat=done",
        "tag=%00",
        "id=a&tag=b",
        "state=queued&state=running",
        "id=a&" * 201,
    ],
    ids=lambda query: query[:12],
)
def test_bad_query(gateway, query):
    reply = gateway.http.get(f"/v1/evaluations?{query}")
    assert reply.status_code == 422
    assert reply.json()["field"] == query.partition("=")[0]


@pytest.mark.parametrize(
    "path",
    [
        "/v1/problems/quick/best?fidelty=coarse",
        "/v1/problems/quick/best?fidelity=coarse&fidelity=standard",
        "/v1/overview?span=5",
    ],
)
def test_a_summary_never_ignores_a_parameter(gateway, path):
    reply = gateway.http.get(path)
    assert reply.status_code == 422
    assert f"?{reply.json()['field']}=" in path


def test_json_is_read_as_curl_and_windows_send_it(gateway):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = gateway.http.post(
        "/v1/evaluations?wait_s=120", content=f"\ufeff{request()}", headers=form
    )
    assert reply.json()["evaluations"][0]["objective"] == 5


def test_a_broken_problem_is_explained_and_hides_no_other(shared, gateway):
    problems.edit(
        problems.quick(shared.shelf, "broken") / "problem.toml", "lower = -5", "lower = 9"
    )
    listed = gateway.http.get("/v1/problems").json()
    assert {"quick", "pitzdaily"} <= {problem["name"] for problem in listed["problems"]}
    assert "problem.toml" in listed["broken"]["broken"]
    reply = gateway.http.post("/v1/evaluations", content=request().replace("quick", "broken"))
    assert (reply.status_code, reply.json()["detail"]) == (409, listed["broken"]["broken"])


def test_the_documented_example_works(gateway):
    route = gateway.http.get("/openapi.json").json()["paths"]["/v1/evaluations"]["post"]
    example = route["requestBody"]["content"]["application/json"]["schema"]["examples"][0]
    assert gateway.evaluate(**example)[0]["reason"] == "converged"


def test_schemathesis_finds_no_server_error_and_no_reply_that_breaks_the_schema(tmp_path):
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait_s" = 0\n')
    with servers.embedded(tmp_path, slots=0, max_searches=1) as site:
        command = [
            sys.executable,
            "-c",
            "from schemathesis.cli import schemathesis as s; s()",
            "run",
        ]
        command += [f"{site.gateway.url}/openapi.json", "--max-examples=20", "--seed=1"]
        command += ["--checks=not_a_server_error,response_schema_conformance"]
        command += ["--phases=examples,coverage,fuzzing", "--suppress-health-check=all"]
        command += ["--request-timeout=60"]  # A report takes some seconds.
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout[-5000:]
        assert site.gateway.search(problem="pitzdaily"), "it must get past the checks of a request"
        assert '"error"' not in site.gateway.log.read_text()
