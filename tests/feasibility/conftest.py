from tests.client.fixtures import client, folder, gateway  # noqa: F401
from tests.optimisers.conftest import command  # noqa: F401
