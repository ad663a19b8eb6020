"""docker-compose.yml, as far as it goes without images. benchmarks/cluster_images.py runs those."""

import subprocess
import sys

import pytest

from foamwright_service.gateway.settings import Settings
from foamwright_service.worker.settings import WorkerSettings
from tests.support import servers


@pytest.fixture(scope="module")
def services():
    return servers.compose_config()["services"]


def published(services):
    ports = [(name, port) for name, each in services.items() for port in each.get("ports", [])]
    return {(name, port["host_ip"], port["target"]) for name, port in ports}


def make_secrets(folder):
    for name in ("gateway", "worker", "postgres"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    subprocess.run([sys.executable, servers.ROOT / "docker/make_secrets.py", folder], check=True)
    return {str(path.relative_to(folder)): path.read_text() for path in folder.glob("*/*")}


def test_only_the_gateway_is_published_and_on_loopback_unless_hosts_are_invited(services):
    assert published(services) == {("gateway", "127.0.0.1", 8000)}
    inviting = servers.compose_config("docker/compose.hosts.yml", address="127.0.0.2")["services"]
    added = published(inviting) - published(services)
    assert added == {("gateway", "127.0.0.2", 8000), ("redis", "127.0.0.2", 6379)}


def test_the_chosen_port_is_the_gateways_on_every_address():
    config = servers.compose_config("docker/compose.hosts.yml", address="127.0.0.2", port=8100)
    assert [port["published"] for port in config["services"]["gateway"]["ports"]] == ["8100"] * 2


def test_secrets_differ_between_clusters_and_last_through_restarts(tmp_path):
    first, other = make_secrets(tmp_path / "first"), make_secrets(tmp_path / "other")
    assert len({*first.values(), *other.values()}) == 2 * len(first)
    assert make_secrets(tmp_path / "first") == first
    (tmp_path / "first/gateway/token").unlink()
    again = make_secrets(tmp_path / "first")
    assert [name for name in first if again[name] != first[name]] == ["gateway/token"]


def test_each_service_gets_its_settings_and_a_worker_no_other_secret(services, tmp_path):
    def load(name, kind):
        mounts = {mount["target"] for mount in services[name]["volumes"]}
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in services[name]["environment"].items():
                field = variable.removeprefix("FOAMWRIGHT_").removesuffix("_FILE").lower()
                assert field in (*kind.model_fields, "no_proxy")
                assert not variable.endswith("_FILE") or value.rpartition("/")[0] in mounts
                patch.setenv(variable, value.replace("/secrets", str(tmp_path)))
            return kind.load(), mounts

    made = make_secrets(tmp_path)
    (gateway, _), (worker, mounts) = load("gateway", Settings), load("worker", WorkerSettings)
    assert (worker.broker, worker.worker_token) == (gateway.broker, gateway.worker_token)
    assert made["worker/redis.conf"].split()[1] in worker.broker
    assert made["postgres/password"].strip() in gateway.database
    assert mounts == {"/secrets/worker"}
    assert not services["worker"]["networks"].keys() & services["postgres"]["networks"].keys()
