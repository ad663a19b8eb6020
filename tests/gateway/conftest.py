import pytest

from tests.contract.gates import Gate
from tests.support import problems, servers


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    shelf = problems.quick(folder / "problems").parent
    with servers.embedded(folder, [shelf], max_queue=50) as site:
        site.shelf, site.gate = shelf, Gate(shelf, folder / "ledger")
        yield site


@pytest.fixture
def gateway(shared):
    """Embedded, with no token."""
    return shared.gateway
