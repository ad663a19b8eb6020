from tests.client.fixtures import client, folder, gateway, quick, sleeper  # noqa: F401
