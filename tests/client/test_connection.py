import concurrent.futures
import socket
import subprocess
import sys

import httpx
import psutil
import pytest

import foamwright
from foamwright import _tracker
from tests.support.processes import until
from tests.support.servers import embedded, is_alive


class Meddling(httpx.HTTPTransport):
    """Passes each request to the real server, then lets `meddle` raise or replace the reply."""

    def __init__(self, meddle):
        super().__init__(verify=False)
        self.meddle = meddle

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        return self.meddle(request) or response


@pytest.mark.parametrize("loss", ["dropped", "proxy"])
def test_lost_replies_are_retried_and_queue_nothing_twice(gateway, loss):
    methods = []

    def lose_every_other(request):
        methods.append(request.method)
        if len(methods) % 2 == 0:
            return None
        if loss == "dropped":
            raise httpx.ReadError("reset")
        return httpx.Response(502)

    with foamwright.connect(gateway.url, transport=Meddling(lose_every_other)) as client:
        results = client.problem("quick", tag=loss).evaluate_many([[1, 1], [2, 2]], fresh=True)
    assert results.objectives.tolist() == [2, 8]
    assert methods.count("POST") == 2
    assert len(gateway.search(tag=loss)) == 2


@pytest.mark.parametrize("during", ["POST", "GET"])
def test_ctrl_c_cancels_ours_but_not_what_others_wait_for(gateway, during):
    [theirs] = gateway.submit("sleeper", [[3000, 5]])

    def interrupt(request):
        if (request.method, request.url.path) == (during, "/v1/evaluations"):
            raise KeyboardInterrupt

    with foamwright.connect(gateway.url, transport=Meddling(interrupt)) as client:
        with pytest.raises(KeyboardInterrupt):
            client.problem("sleeper", tag=during).evaluate_many([[3000, 5], [3000, 6]])
        assert [each["state"] for each in gateway.search(tag=during)] == ["cancelled"] * 2
    assert gateway.get(theirs)["state"] == "running"
    gateway.cancel(theirs)


def test_submitted_work_outlives_a_clean_exit_but_not_an_exception(gateway):
    with foamwright.connect(gateway.url) as client:
        [kept] = client.problem("sleeper").submit([[3000, 7]])
    client = foamwright.connect(gateway.url)
    [lost] = client.problem("sleeper").submit([[3000, 8]])
    with pytest.raises(ZeroDivisionError), client:
        raise ZeroDivisionError
    with foamwright.connect(gateway.url) as client:
        assert [r.finished for r in client.wait([kept, lost], timeout_s=0)] == [False, True]
        client.cancel(kept)
    with pytest.raises(foamwright.FoamwrightError, match="closed"):
        client.problems()


def test_wait_rides_out_a_killed_server_and_a_full_queue(tmp_path, folder, monkeypatch):
    monkeypatch.setattr(_tracker, "_DESIGNS_PER_REQUEST", 4)
    settings = {"token": "secret-token", "lease_s": 2, "max_queue": 4}
    with (
        embedded(tmp_path, [folder], **settings) as site,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        with foamwright.connect(site.gateway.url) as client, pytest.raises(foamwright.Unauthorised):
            client.problems()
        monkeypatch.setenv("FOAMWRIGHT_URL", site.gateway.url)
        monkeypatch.setenv("FOAMWRIGHT_TOKEN", "secret-token")
        with foamwright.connect() as client:
            designs = [[0.5, label] for label in range(8)]
            waiting = pool.submit(client.problem("sleeper").evaluate_many, designs)
            until(lambda: site.gateway.search(state="running"))
            site.gateway.kill()
            site.gateway.start()
            assert waiting.result(120).objectives.tolist() == list(range(8))
            assert len(client.evaluations()) == 8


def test_absent_server_is_reported_without_its_password():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with (
            foamwright.connect(f"me:hunter2@{address}", patience_s=0.1) as client,
            pytest.raises(foamwright.Unreachable, match=f"No answer from http://{address} "),
        ):
            client.problems()


@pytest.mark.parametrize("status", [200, 404])
def test_another_kind_of_server_is_told_apart(status):
    transport = httpx.MockTransport(lambda request: httpx.Response(status, text="<html>"))
    with pytest.raises(foamwright.ServerError, match=r"not .*Foamwright"):
        foamwright.connect("http://mock", transport=transport).problems()


@pytest.mark.parametrize("url", ["ftp://host", "http://", "http://host:port"])
def test_bad_address_is_refused(url):
    with pytest.raises(foamwright.RequestError, match="not an address"):
        foamwright.connect(url)


def test_local_server_is_private_and_ends_with_its_client(tmp_path, folder, monkeypatch):
    (tmp_path / "random.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FOAMWRIGHT_HOST", "not-for-a-local-server")
    before = set(psutil.Process().children(recursive=True))
    with foamwright.local(1, data_dir=tmp_path / "data", problems=folder) as client:
        assert client.problem("quick")([1, 2]) == 5
        assert [worker["slots"] for worker in client.workers()] == [1]
        assert httpx.get(f"{client.url}/v1/problems", trust_env=False).status_code == 401
        client.problem("sleeper").submit([[3000, 1]])
        until(lambda: client.evaluations(state="running"))
        family = set(psutil.Process().children(recursive=True)) - before
    assert family
    until(lambda: not any(map(is_alive, family)))


def test_local_server_that_cannot_start_says_why(tmp_path):
    with pytest.raises(foamwright.ServerError, match="absent"):
        foamwright.local(data_dir=tmp_path, problems=tmp_path / "absent")


def test_base_install_connects_and_names_the_missing_extra(gateway):
    script = """
import sys
for name in "typer rich fastapi pydantic scipy pandas pyarrow click".split():
    sys.modules[name] = None
import foamwright
results = foamwright.connect(sys.argv[1]).problem("quick").evaluate_many([[1, 2]])
print(results[0].objective)
for attempt in (foamwright.local, results.to_dataframe):
    try:
        attempt()
    except ImportError as error:
        print(error)
from foamwright_service.cli.entry import main
main(["--help"])
"""
    run = subprocess.run(
        [sys.executable, "-c", script, gateway.url], capture_output=True, text=True
    )
    value, local, frame = run.stdout.splitlines()
    assert (value, run.returncode) == ("5.0", 1)
    assert local.endswith('pip install "foamwright[server]"')
    assert frame.endswith('pip install "foamwright[tables]"')
    assert run.stderr.endswith('pip install "foamwright[server]"\n')
