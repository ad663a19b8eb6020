import pytest

from foamwright_service.store import Store
from tests.support import servers


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with servers.Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/store.sqlite"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(url, tmp_path):
    store = Store(tmp_path / "data", url)
    yield store
    store.database.close()
