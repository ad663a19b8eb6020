"""`new --shape`, `tune` and `optimise` against OpenFOAM's adjoint optimiser, on its own S-bend.

    python benchmarks/tuning_adjoint.py FOLDER [--tuning-cpu-s S] [--budget N] [--outwards METRES]

Both run on one core, on the tutorial's mesh, and move its walls `upper` and `lower`. Our CPU is
that of the three commands with all their processes, including the winner's solve at `reference`.
`optimise` prints our reduction. FOLDER keeps the adjoint's result, so it is solved only once.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

from foamwright_service.foam.installation import default

TUTORIALS = "incompressible/adjointOptimisationFoam"
CASE = f"{TUTORIALS}/shapeOptimisation/sbend/laminar/opt/unconstrained/losses/BFGS"
MESH = f"{TUTORIALS}/resources/meshes/sbend/polyMesh"


def cpu_s_of(command, **options):
    child = subprocess.Popen([str(word) for word in command], **options)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, command
    return usage.ru_utime + usage.ru_stime


def adjoint(folder):
    """Its CPU, and the share by which it lowers the loss."""
    record = folder / "adjoint.json"
    if not record.exists():
        openfoam = default()
        case = folder / "adjoint"
        shutil.rmtree(case, ignore_errors=True)
        shutil.copytree(openfoam.tutorials / CASE, case)
        shutil.copytree(case / "0.orig", case / "0")
        shutil.copytree(openfoam.tutorials / MESH, case / "constant/polyMesh")
        with (case / "log").open("w") as log:
            cpu_s = cpu_s_of(
                ["adjointOptimisationFoam"], cwd=case, env=openfoam.environment, stdout=log
            )
        losses = np.loadtxt(next(case.glob("optimisation/objective/*/lossesas1")))[:, 1]
        record.write_text(json.dumps([cpu_s, 1 - losses[-1] / losses[0]]))
    return json.loads(record.read_text())


def freer_lattice(draft, outwards):
    """Nine control points along each wall, as the adjoint has, which may go further outwards."""
    lattice = {"points": [9, 2, 1], "fade": 0.25, "held": ["walls_y_1_*", "walls_y_9_*"]}
    for key, value in lattice.items():
        draft = re.sub(rf"(?m)^{key} = .*", f"{key} = {value}", draft)
    # The first row of control points is the lower wall's, and the second the upper wall's.
    ranges = [f"walls_y_{n}_1.lower = {-outwards}" for n in range(2, 9)]
    ranges += [f"walls_y_{n}_2.upper = {outwards}" for n in range(2, 9)]
    return "\n".join([draft, "[variables]", *ranges, ""])


def ours(folder, tuning_cpu_s, budget, outwards):
    """The CPU of each command."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    problem = folder / "problem"
    tutorial = default().tutorials / CASE
    costs = {
        "new": cpu_s_of(["foamwright", "new", tutorial, "--shape", "upper,lower", "-o", problem])
    }
    toml = problem / "problem.toml"
    if outwards:
        toml.write_text(freer_lattice(toml.read_text(), outwards))
    one = ["--workers", 1]
    costs["tune"] = cpu_s_of(["foamwright", "tune", problem, "--cpu-s", tuning_cpu_s, *one])
    place = ["--problems", problem, "--data-dir", folder / "data", "--save", folder / "run.jsonl"]
    search = ["foamwright", "optimise", "BFGS", "--budget", budget, *place, *one]
    costs["optimise"] = cpu_s_of(search)
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-cpu-s", type=float, help="default: a quarter of the adjoint's")
    parser.add_argument("--budget", type=int, default=15, help="of the search")
    parser.add_argument(
        "--outwards", type=float, help="a freer lattice than the draft's, with this range outwards"
    )
    parser.add_argument("--only", choices=["adjoint", "ours"])
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.only != "ours":
        cpu_s, reduction = adjoint(given.folder)
        print(f"The adjoint: {cpu_s:.0f} s of CPU, for a loss {reduction:.1%} lower")
    if given.only != "adjoint":
        tuning_cpu_s = given.tuning_cpu_s or adjoint(given.folder)[0] / 4
        costs = ours(given.folder / "ours", tuning_cpu_s, given.budget, given.outwards)
        parts = ", ".join(f"{name} {cpu_s:.0f} s" for name, cpu_s in costs.items())
        print(f"Ours: {sum(costs.values()):.0f} s of CPU ({parts})")


if __name__ == "__main__":
    main()
