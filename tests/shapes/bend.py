"""The guide's bend, as a problem with a shape."""

import shutil

import numpy as np

from foamwright_service import artefacts
from foamwright_service.catalogue import load_problem
from tests.support import problems

CASE = problems.EXAMPLES.parent / "cases/bend"
FLOW = '''
case = "case"
steps = ["blockMesh", "simpleFoam"]
outputs.pressure = { function = "inlet" }
objective.minimise = "pressure"
entries."system/controlDict"."+functions/inlet" = """{
    type surfaceFieldValue; libs (fieldFunctionObjects); regionType patch; name inlet;
    operation areaAverage; fields (p); writeFields false;
}"""
'''
SHAPE = """
[shapes.corner]
patches = ["corner"]
box = [[-0.35, -0.15, -1], [0.25, 0.45, 1]]
margin = 0.14
points = [2, 2, 1]
move = { x = 0.4, y = [-0.3, 0.4] }
fade = 0.15
"""
DESIGN = [0, 0, -0.02, 0.01, 0.01, 0, 0.02, 0]


def problem(parent, top="", shape=SHAPE):
    """`top` is more TOML for above the first table."""
    shutil.copytree(CASE, parent / "bend/case")
    return problems.write(parent / "bend", {"problem.toml": f"{top}\n{FLOW}{shape}"})


def unpacked(outcome, folder):
    folder.mkdir(exist_ok=True)
    outcome.archive.seek(0)
    (folder / "packed").write_bytes(outcome.archive.read())
    artefacts.unpack_case(folder / "packed", folder)
    return folder / "case"


def random_designs(folder, count, share):
    variables = load_problem(folder).variables
    size = (count, len(variables))
    return share * np.random.default_rng(0).uniform(variables.lower, variables.upper, size)
