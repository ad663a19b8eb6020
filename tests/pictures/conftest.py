import pytest

import foamwright
from tests.support import problems
from tests.support.servers import embedded


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    shelf = problems.quick(folder / "problems").parent
    with embedded(folder, [shelf], slots=1) as site:
        site.shelf = shelf
        yield site


@pytest.fixture
def client(site):
    with foamwright.connect(site.gateway.url) as client:
        yield client
