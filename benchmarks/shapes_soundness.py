"""How many random designs of a drafted lattice give a sound mesh. Nothing is solved.

    python benchmarks/shapes_soundness.py [NAME ...] [--designs 50] [--checked 5]

Each case is drafted by `new --shape`. Foamwright's own test judges `designs` that the draft has not
seen. The first `checked` of them also go through the case's steps and OpenFOAM's checkMesh, and
count as sound there if they fail no check that the baseline passes.
"""

import argparse
import re
import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np
from shapes_search import TASKS, Task, copied_tutorial

from foamwright_service.catalogue import load_problem
from foamwright_service.drafting import baselines
from foamwright_service.errors import Infeasible
from foamwright_service.foam.installation import default
from foamwright_service.foam.runner import Run
from foamwright_service.foam.workspace import Workspace

SIMPLE = "incompressible/simpleFoam"
ADJOINT = "incompressible/adjointOptimisationFoam"
CASES = {
    "sbend": Task(f"{ADJOINT}/shapeOptimisation/sbend/laminar/primalAdjoint", "upper,lower"),
    "airfoil": TASKS["airfoil"],
    "duct": Task(TASKS["duct"].tutorial, "walls"),
    "tower": TASKS["tower"],
    "tower-mesh": Task(TASKS["tower"].tutorial, "targetBuilding", edits=TASKS["tower"].edits),
    "step": Task(f"{SIMPLE}/pitzDaily", "lowerWall"),
    "car": Task(f"{SIMPLE}/simpleCar", "body"),
    "plate": Task(f"{SIMPLE}/T3A", "plate"),
    "naca": Task("compressible/rhoSimpleFoam/aerofoilNACA0012", "aerofoil"),
    "biconic": Task("compressible/rhoCentralFoam/biconic25-55Run35", "cone"),
    "ramp": Task("compressible/rhoCentralFoam/wedge15Ma5", "obstacle"),
    "contraction": Task("incompressible/pimpleFoam/laminar/planarContraction", "walls"),
    "junction": Task("incompressible/pimpleFoam/RAS/TJunction", "defaultFaces"),
    "mixer": Task("incompressible/SRFSimpleFoam/mixer", "outerWall"),
}


def failed_checks(problem, design):
    """The first words of each of checkMesh's complaints."""
    fidelity = problem.fidelities["standard"]
    values = fidelity.values(problem.variables.numbered(design))
    with Workspace(fidelity.recipe.limits, threading.Event()) as workspace:
        run = Run(fidelity, values, workspace.folder / "case", workspace, default())
        try:
            case = run.prepare().case
            run.deformation.finish(case)
        except Infeasible:
            return {"bad_mesh"}
        log = subprocess.check_output(["checkMesh"], cwd=case, env=default().environment, text=True)
    return set(re.findall(r"\*\*\*(\w+ \w+)", log))


def measure(name, folder, designs, checked):
    case = copied_tutorial(CASES[name], folder)
    command = ["foamwright", "new", case, "--shape", CASES[name].shape, "-o", folder / "problem"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    [survey] = baselines.survey(load_problem(folder / "problem"), folder / "problem", designs, 1)
    problem = load_problem(folder / "problem")
    lower, upper = problem.variables.lower, problem.variables.upper
    drawn = np.random.default_rng(1).uniform(lower, upper, (checked, len(lower)))
    own = failed_checks(problem, np.zeros(len(lower))) if checked else set()
    passed = sum(failed_checks(problem, design) <= own for design in drawn)
    print(
        f"{name}: {len(lower)} variables, {problem.description.objectives[0].expression}; "
        f"{designs - len(survey.objections)} of {designs} sound; checkMesh {passed} of {checked}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--designs", type=int, default=50)
    parser.add_argument("--checked", type=int, default=5)
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, Path(folder), options.designs, options.checked)
