"""Host, Origin, tokens and settings."""

import httpx
import pytest

from foamwright_service.gateway.settings import Settings
from foamwright_service.worker.settings import WorkerSettings
from tests.support import servers


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
    ],
)
def test_without_a_token_only_this_machines_programs_and_our_page_may_call(
    gateway, headers, status
):
    body = {"problem": "quick", "designs": [[5, 5]]}
    assert gateway.http.post("/v1/evaluations", json=body, headers=headers).status_code == status


def test_an_embedded_server_takes_no_remote_workers(gateway):
    assert gateway.http.put("/worker/workers/w", json={}).status_code == 404


def test_a_token_guards_all_but_health_and_documentation(tmp_path):
    (secret := tmp_path / "token").write_text("s3cret\r\n")
    with servers.embedded(tmp_path, slots=0, token_file=secret, allowed_hosts="a.example") as site:
        get = site.gateway.http.get
        for path in ("/healthz", "/docs", "/openapi.json"):
            assert get(path).status_code == 200
        for path in ("/v1/evaluations", "/v1/workers", "/metrics", "/umbridge/Info"):
            for wrong in ("", "Bearer s3cre", "s3cret", "Basic !", "Bearer é"):
                assert get(path, headers={"Authorization": wrong.encode()}).status_code == 401
            assert get(path, headers={"Authorization": "Bearer s3cret"}).status_code == 200
            assert get(f"{site.gateway.url}/{path}/").status_code == 401
            assert get(path, auth=httpx.BasicAuth("anyone", "s3cret")).status_code == 200
        assert get("/healthz", headers={"Host": "a.example:443"}).status_code == 200
        assert get("/healthz", headers={"Origin": "https://a.example"}).status_code == 200
        assert get("/healthz", headers={"Host": "b.example"}).status_code == 403
    assert "s3cret" not in site.gateway.log.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"host": "0.0.0.0"}, "set a token"),
        ({"broker": "redis://h", "token": "s3cret"}, "token of their own"),
        (
            {"broker": "redis://h", "token": "s3cret", "worker_token": "s3cret"},
            "token of their own",
        ),
        ({"token": "s3cret word"}, "--token or FOAMWRIGHT_TOKEN: a token is printable"),
        ({"broker": "h:s3cret"}, "--broker or FOAMWRIGHT_BROKER: give redis://"),
        ({"broker": "redis://:s3cret/x@h/0"}, "write / as %2F"),
        ({"broker": "redis://:12#s3cret@h/0"}, "# as %23"),
        ({"broker": "redis://:12?s3cret@h/0"}, "as %3F"),
        ({"broker": "redis://s3cret@h/0"}, "A colon comes before the password"),
        ({"broker": "redis://:s3cret@h/queue"}, "number of a database"),
        ({"allowed_hosts": "https://a.example"}, "without https://"),
        ({"allowed_hosts": "*.example"}, "whole names"),
        ({"workers": -1}, "--workers"),
    ],
)
def test_unsafe_or_wrong_settings_are_refused_without_quoting_secrets(options, message):
    with pytest.raises(ValueError, match=message) as raised:
        Settings.load(**options)
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "url", ["redis://h", "redis://:a%2Fb@c@h:1/2", "rediss://me:p@[::1]/", "redis+socket:///a@b"]
)
def test_a_sound_broker_url_is_kept(url):
    assert Settings.load(broker=url).broker == url


@pytest.mark.parametrize("url", ["head:8000", "http://head:80oo", "http://", "http://[::1"])
def test_a_worker_refuses_a_gateway_url_that_could_never_answer(url):
    with pytest.raises(ValueError, match="FOAMWRIGHT_GATEWAY: give http://HOST:PORT"):
        WorkerSettings.load(gateway=url, broker="redis://h")


def test_log_settings_are_read_in_any_case():
    settings = Settings.load(log_level="DEBUG", log_format="JSON")
    assert (settings.log_level, settings.log_format) == ("debug", "json")


def test_a_secret_file_in_another_encoding_is_named(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("s3cret", "utf-16")
    monkeypatch.setenv("FOAMWRIGHT_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(ValueError, match=r"FOAMWRIGHT_TOKEN_FILE: save .* as UTF-8"):
        Settings.load()


@pytest.mark.parametrize("kind", [Settings, WorkerSettings])
def test_no_variable_of_another_command_is_called_misspelt(kind, monkeypatch, caplog):
    others = ["url", "cache_dir", "scratch", "slots", "address", "fidelity", "token_file"]
    for name in [*Settings.model_fields, *WorkerSettings.model_fields, *others]:
        monkeypatch.setenv(f"FOAMWRIGHT_{name.upper()}", "1")
    kind.warn_of_misspellings()
    assert caplog.records == []


def test_an_empty_secret_file_never_means_no_token(tmp_path, monkeypatch):
    (tmp_path / "token").touch()
    monkeypatch.setenv("FOAMWRIGHT_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(ValueError, match="is empty"):
        Settings.load()


def test_options_come_before_the_environment_and_results_are_not_in_the_cache(monkeypatch):
    for name, value in {"FOAMWRIGHT_PORT": "1", "FOAMWRIGHT_PROBLEMS": "/a:/b"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("XDG_DATA_HOME", "/durable")
    settings = Settings.load(port=2, host=None)
    assert (settings.port, settings.host) == (2, "127.0.0.1")
    assert list(map(str, [settings.data_dir, *settings.problems])) == [
        "/durable/foamwright",
        "/a",
        "/b",
    ]
