import pytest

import foamwright
from tests.support import problems
from tests.support.servers import embedded

WING = """
    python = "hooks.py"
    example = [0.5, 0.1]
    variables.camber = { lower = 0, upper = 1 }
    variables.thickness = { lower = 0, upper = 0.2 }
    settings.angle = 0
    derived.attack = "angle + 4 * camber"
    outputs.lift = {}
    outputs.drag = {}
    points.cruise = { angle = 2 }
    points.climb = { angle = 6 }
    [objective]
"""
HOOKS = """
    from foamwright_service.casekit import Infeasible

    def measure(values):
        if values["thickness"] < 0.01:
            raise Infeasible("diverged", "It was too thin.")
        lift = values["attack"] / 10
        return {"lift": lift, "drag": values["thickness"] + lift**2}
"""
AIMS = {
    # The least drag is 0.01 + 0.7 × 0.4² + 0.3 × 0.8² = 0.314, at a camber of 0.5.
    "limited": """
        minimise = "0.7 * drag[cruise] + 0.3 * drag[climb]"
        subject_to = ["lift[climb] >= 0.8"]
    """,
    "traded": """
        minimise = "drag[cruise]"
        maximise = "thickness"
        subject_to = "lift[climb] >= 0.8"
    """,
}


@pytest.fixture(scope="session")
def wing():
    """Writes a problem with two operating points, and the given lines under [objective]."""

    def write(folder, aims):
        return problems.write(folder, {"problem.toml": WING + aims, "hooks.py": HOOKS})

    return write


@pytest.fixture(scope="session")
def shelf(tmp_path_factory, wing):
    folder = tmp_path_factory.mktemp("problems")
    for name, aims in AIMS.items():
        wing(folder / name, aims)
    return folder


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, shelf):
    with embedded(tmp_path_factory.mktemp("site"), problems=[shelf]) as site:
        yield site.gateway


@pytest.fixture
def client(gateway):
    with foamwright.connect(gateway.url) as client:
        yield client
