"""From an untouched tutorial to an optimised shape, which is then solved by hand.

    python benchmarks/shapes_search.py airfoil|duct|tower FOLDER [--budget N] [--workers N]

It runs `new --shape` and `optimise` in FOLDER, where a second call resumes. The baseline's and the
winner's exported cases are then solved by their own Allrun, to their end, without Foamwright.
"""

import argparse
import json
import re
import shutil
import subprocess
import tarfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from foamwright_service.foam.installation import default
from foamwright_service.problems.expressions import Expression


@dataclass
class Task:
    tutorial: str
    shape: str
    budget: int = 0
    limits: list[str] = field(default_factory=list)  # in which {name} is the baseline's output
    edits: dict[str, dict[str, str]] = field(default_factory=dict)  # of the copied tutorial


TASKS = {
    # The lift's limit leaves room for the error of a run that stops early.
    "airfoil": Task(
        "incompressible/simpleFoam/airFoil2D",
        "walls",
        24,
        ["lift >= 1.003 * {lift}", "walls_area >= {walls_area}"],
    ),
    "duct": Task(
        "compressible/rhoSimpleFoam/angledDuctExplicitFixedCoeff",
        "walls",
        16,
        ["walls_volume <= {walls_volume}"],
        {"system/blockMeshDict": {r"\$nHeight \$nWidth": "8 8"}},
    ),
    "tower": Task(
        "incompressible/lumpedPointMotion/building/steady",
        "building_wtc2.obj",
        16,
        ["building_wtc2_volume >= {building_wtc2_volume}"],
        {
            "system/blockMeshDict": {"77 68 84": "19 17 15"},
            "system/snappyHexMeshDict": {"nCellsBetweenLevels 15": "nCellsBetweenLevels 2"},
            "Allrun": {"parallel=true": "parallel=false"},
            "Allrun.pre": {"parallel=true": "parallel=false"},
        },
    ),
}


def foamwright(*arguments):
    subprocess.run(["foamwright", *map(str, arguments)], check=True)


def copied_tutorial(task, folder):
    case = shutil.copytree(default().tutorials / task.tutorial, folder / "case")
    for name, replacements in task.edits.items():
        text = (case / name).read_text()
        for pattern, new in replacements.items():
            text, count = re.subn(pattern, new, text)
            assert count, pattern
        (case / name).write_text(text)
    return case


def by_hand(archive, problem):
    """The outputs of an exported case, from the last rows of its function objects' tables."""
    case = archive.parent / "case"
    if not (case / "log.by-hand").exists():
        with tarfile.open(archive) as tar:
            tar.extractall(archive.parent, filter="data")
        environment = default().environment
        solved = subprocess.run(["./Allrun"], cwd=case, env=environment, capture_output=True)
        solved.check_returncode()
        (case / "log.by-hand").write_bytes(solved.stdout)
    values = {}
    for name, output in tomllib.loads(problem.read_text())["outputs"].items():
        if "function" in output:
            table = next(
                case.glob(f"postProcessing/{output['function']}/*/{output.get('file', '*')}")
            )
            row = np.loadtxt(table)[-1]
            values[name] = row[1:4] if "column" in output else row[1]
            values["iterations"] = row[0]
        else:
            values[name] = Expression(output["expression"])(values)
    return {name: float(f"{value:.6g}") for name, value in values.items() if np.ndim(value) == 0}


def main(name, folder, budget, workers):
    task = TASKS[name]
    problem = folder / "problem/problem.toml"
    place = ["--problems", problem.parent, "--data-dir", folder / "data", "--workers", workers]
    if not problem.exists():
        foamwright(
            "new", copied_tutorial(task, folder), "--shape", task.shape, "-o", problem.parent
        )
        listing = subprocess.check_output(
            ["foamwright", "evaluate", "case", "--json", *map(str, place)]
        )
        baseline = json.loads(listing)
        (folder / "baseline").mkdir()
        foamwright(
            "artefacts", baseline["id"], "case.tar.gz", "-o", folder / "baseline", *place[:4]
        )
        limits = [limit.format(**baseline["outputs"]) for limit in task.limits]
        problem.write_text(
            re.sub("# subject_to = .*", f"subject_to = {limits}", problem.read_text())
        )
    saving = ["--save", folder / "run.jsonl", "--winner", folder / "winner"]
    foamwright("optimise", "case", "--budget", budget or task.budget, *saving, *place)
    for design in ("baseline", "winner"):
        print(design, "by hand:", by_hand(folder / design / "case.tar.gz", problem))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=TASKS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=int)
    parser.add_argument("--workers", type=int, default=1)
    main(**vars(parser.parse_args()))
