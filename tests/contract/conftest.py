import pytest

from tests.contract.gates import Gate
from tests.support import problems, servers


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with servers.Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture(scope="session", params=["embedded", "cluster"])
def site(request, tmp_path_factory):
    """Two slots: in the server on SQLite, or in a Celery worker with Redis and PostgreSQL."""
    folder = tmp_path_factory.mktemp(request.param)
    shelf = folder / "problems"
    problems.quick(shelf), problems.sleeper(shelf), problems.channel(shelf)
    gate = Gate(shelf, folder / "ledger")
    if request.param == "embedded":
        running = servers.embedded(folder, [shelf], lease_s=5)
    else:
        running = servers.cluster(
            folder, [shelf], postgres=request.getfixturevalue("postgres"), lease_s=5
        )
    with running as site:
        site.shelf, site.gate = shelf, gate
        yield site


@pytest.fixture
def gateway(site):
    yield site.gateway
    for left in site.gateway.search(state="queued") + site.gateway.search(state="running"):
        site.gateway.cancel(left)


@pytest.fixture
def gate(site):
    return site.gate
