import httpx
import pytest
import umbridge

from tests.contract.gates import hooked
from tests.support import problems
from tests.support.processes import until


@pytest.fixture
def url(gateway):
    return f"{gateway.url}/umbridge"


@pytest.mark.parametrize("path", ["/umbridge", "", "/"])
def test_the_umbridge_client_evaluates_a_problem(gateway, path):
    url = gateway.url + path
    assert {"quick", "pitzdaily"} <= set(umbridge.supported_models(url))
    model = umbridge.HTTPModel(url, "quick")
    assert (model.get_input_sizes(), model.get_output_sizes()) == ([2], [2])
    assert (model.supports_evaluate(), model.supports_gradient()) == (True, False)
    assert model([[1.0, 2.0]]) == [[5, 1]]
    assert model([[5, 5]]) == [[1e30, 0]]
    assert model([[0, -5]], {"penalty": 7}) == [[7, 0]]
    with pytest.raises(Exception, match=r"InvalidInput.*x is 9"):
        model([[9, 0]])


def test_it_solves_pitzdaily(gateway, url):
    example = gateway.http.get("/v1/problems/pitzdaily").json()["example"]
    output = umbridge.HTTPModel(url, "pitzdaily")([example], {"fidelity": "coarse", "tag": "um"})
    [stored] = gateway.search(tag="um", fidelity="coarse")
    assert output == [[stored["objective"], 1]]


def test_an_infeasible_design_is_the_worst_when_maximising_too(shared, url):
    problems.edit(problems.quick(shared.shelf, "upward") / "problem.toml", "minimise", "maximise")
    assert umbridge.HTTPModel(url, "upward")([[5, 5]]) == [[-1e30, 0]]


@pytest.mark.parametrize(
    ("operation", "body", "kind"),
    [
        ("Gradient", {}, "UnsupportedFeature"),
        ("ApplyJacobian", {"vec": [1]}, "UnsupportedFeature"),
        ("ApplyHessian", {}, "UnsupportedFeature"),
        ("ModelInfo", {"name": "nothing"}, "ModelNotFound"),
        ("Evaluate", {"name": "nothing"}, "ModelNotFound"),
        ("Evaluate", {"input": [[1, 2], [1, 2]]}, "InvalidInput"),
        ("Evaluate", {"input": [[1]]}, "InvalidInput"),
        ("Evaluate", {"input": [[1, 2]], "config": {"level": 1}}, "InvalidInput"),
        ("Evaluate", {"name": "faulty", "input": [[1]], "config": []}, "InvalidOutput"),
    ],
)
@pytest.mark.parametrize("path", ["/umbridge", ""])
def test_errors_have_the_protocols_form(shared, gateway, path, operation, body, kind):
    hooked(shared.shelf, "faulty", "1 / 0")
    reply = gateway.http.post(f"{path}/{operation}", json={"name": "quick", **body})
    assert reply.status_code == (500 if kind == "InvalidOutput" else 400)
    assert reply.json() == {"error": {"type": kind, "message": reply.json()["error"]["message"]}}


def test_a_caller_who_hangs_up_cancels(shared, gateway):
    body = {"name": "gate", "input": shared.gate.designs(1), "config": {"tag": "gone"}}
    with pytest.raises(httpx.ReadTimeout):
        gateway.http.post("/umbridge/Evaluate", json=body, timeout=2)
    until(lambda: gateway.search(tag="gone", state="cancelled"))
