"""One real server for a folder of tests. Each conftest imports these."""

import pytest

import foamwright
from tests.support import problems
from tests.support.servers import embedded


def mixed(parent):
    """Maximises gain, which is 10 at length 2, count 3 and steel. FAULTY gives a fault."""
    toml = """
        python = "hooks.py"
        constraints = ["length + count <= 12"]
        example = [1.0, 2, "wood"]
        variables.length = { lower = 0, upper = 8, unit = "m" }
        variables.count = { kind = "integer", lower = 0, upper = 9 }
        variables.material = { options = ["wood", "steel", "=glass"] }
        outputs.gain = {}
        outputs.mass = {}
        outputs.field = {}
        objective.maximise = "gain"
    """
    hooks = """
        def measure(values):
            length, count = values["length"], values["count"]
            if (length, count) == (0.125, 9):
                raise OSError("The disk is full.")
            gain = 10 - (length - 2) ** 2 - (count - 3) ** 2 - 5 * (values["material"] != 1)
            return {"gain": gain, "mass": length * count, "field": [[length / 3, 1.0], [2.0, 3.0]]}
    """
    return problems.write(parent / "mixed", {"problem.toml": toml, "hooks.py": hooks})


FAULTY = [0.125, 9, "wood"]


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    parent = tmp_path_factory.mktemp("problems")
    for build in (problems.quick, problems.sleeper, problems.channel, mixed):
        build(parent)
    return parent


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, folder):
    with embedded(tmp_path_factory.mktemp("site"), problems=[folder]) as site:
        yield site.gateway


@pytest.fixture
def client(gateway):
    with foamwright.connect(gateway.url) as client:
        yield client


@pytest.fixture
def quick(client, request):
    return client.problem("quick", tag=request.node.name)


@pytest.fixture
def sleeper(client, request):
    return client.problem("sleeper", tag=request.node.name)
