"""What `foamwright tune` gains on the tutorials in benchmarks/problems, and at what error.

    python benchmarks/tuning.py FOLDER [NAME ...] [--designs 10] [--cpu-s S]

Each fresh design is solved untouched, to the tutorial's own end, and then by the tuned recipe. The
untouched solve is carried on until it has converged, and errors are against that. The untouched
cost is OpenFOAM's solver alone. The tuned cost is all the CPU of an attempt: its steps, our Python,
and packing its artefacts. FOLDER keeps each tuned problem and every solve, so a second run goes on
where the first stopped. A NAME may also be the folder of a problem.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as in a worker

import argparse
import json
import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np

from foamwright_service.catalogue import load_problem
from foamwright_service.cli import tuning
from foamwright_service.fast import stopping
from foamwright_service.foam import settling
from foamwright_service.problems.spec import Convergence
from foamwright_service.tuning.endings import NothingHelps
from foamwright_service.tuning.samples import Sample
from foamwright_service.tuning.trials import Trials
from foamwright_service.tuning.truth import converged_answer
from foamwright_service.worker.attempt import run_attempt

PROBLEMS = Path(__file__).with_name("problems")
NAMES = ("mixer", "step", "wing", "room", "duct", "sbend")
SEED = 2026
TOLERANCE = 0.005
UNSTEADY = 0.1  # the share by which an output moves over the last tenth of the untouched solve
HEADINGS = (
    "Problem | Untouched | Its error | Early stop alone | Tuned | Gain | Median error | Worst | "
    "Tuning | Pays after | Designs | Without an answer | Gain with those"
)


def fresh_designs(problem):
    random = np.random.default_rng(SEED)
    while True:
        design = random.uniform(problem.variables.lower, problem.variables.upper)
        if problem.admissible(design[None])[0]:
            yield design.tolist()


def untouched_problem(source, folder):
    """Nothing stops its solver but the case's own residualControl or endTime."""
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("tuned"))
    watched = list(load_problem(source).fidelities["standard"].watched)
    with (folder / "problem.toml").open("a") as file:
        file.write(f'\n[convergence]\nstop = false\nrule = "window"\nwatch = {watched}\n')
    return load_problem(folder)


def solve_untouched(problem, design):
    """It has no `truth` if the case cannot solve the design."""
    sample = Sample(problem.variables.numbered(np.array(design)), {})
    with tempfile.TemporaryDirectory() as journal, Trials(problem, Path(journal), 1) as trials:
        own = trials.as_written(sample)
        record = {"cpu_s": float(own.solver_s[-1]) if own.history else own.cpu_s}
        if not own.flow or own.errors()[-len(own.residuals) // 10] > UNSTEADY:
            return record
        try:
            survey = trials.survey(sample, own)
            truth = converged_answer(trials, survey, sample, own.flow, own, TOLERANCE).outputs
        except NothingHelps:
            return record
    stop = settling.first_stop(own.history, {"typical": own.residuals}, Convergence())
    return record | {
        "early_stop_cpu_s": float(own.solver_s[(stop or 0) - 1]),
        "error": float(own.errors(truth)[-1]),
        "truth": {name: value.tolist() for name, value in truth.items()},
    }


def solve_tuned(problem, design):
    began = sum(os.times()[:4])
    outcome = run_attempt(problem, design)
    cpu_s = sum(os.times()[:4]) - began
    return {"cpu_s": cpu_s, "iterations": outcome.iterations, "outputs": outcome.outputs}


def error_of(own, fast):
    if not fast["outputs"]:
        return np.inf
    truth = {name: np.array(value) for name, value in own["truth"].items()}
    return stopping.distances({name: [fast["outputs"][name]] for name in truth}, truth, {})[0]


def remembered(path, key, solve, *arguments):
    known = json.loads(path.read_text()) if path.exists() else {}
    if key not in known:
        known[key] = solve(*arguments)
        path.write_text(json.dumps(known))
    return known[key]


def pairs(name, plain, tuned, folder, count):
    """Each design's untouched and tuned solve, until `count` designs have an answer."""
    run_attempt(tuned, tuned.example)  # the first solve of a worker loads and meshes
    path = folder / f"{name}.json"
    for design in fresh_designs(plain):
        own = remembered(path, f"untouched {design}", solve_untouched, plain, design)
        fast = remembered(path, f"{tuned.revision} {design}", solve_tuned, tuned, design)
        error = f"{error_of(own, fast):.2%}" if "truth" in own else "no answer"
        costs = f"{own['cpu_s']:.1f} s, and {fast['cpu_s']:.2f} s"
        print(f"{name}: {costs} in {fast['iterations']} iterations, {error}", flush=True)
        yield own, fast
        count -= "truth" in own
        if not count:
            return


def compare(source, folder, count, tuning_cpu_s):
    name = source.name
    shutil.copytree(source, folder / name, dirs_exist_ok=True)
    tuning.run(folder / name, 1, tuning_cpu_s, None, TOLERANCE, again=False)
    tuned = load_problem(folder / name)
    plain = untouched_problem(source, folder / f"{name}-untouched")
    drawn = list(pairs(name, plain, tuned, folder, count))
    solved = [(own, fast) for own, fast in drawn if "truth" in own]

    own_s = statistics.mean(own["cpu_s"] for own, _ in solved)
    early_s = statistics.mean(own["early_stop_cpu_s"] for own, _ in solved)
    fast_s = statistics.mean(fast["cpu_s"] for _, fast in solved)
    errors = [error_of(*pair) for pair in solved]
    spent = tuned.tuning.measured.tuning_cpu_s if tuned.tuning else np.nan
    cells = [
        name,
        f"{own_s:.1f} s",
        f"{statistics.median(own['error'] for own, _ in solved):.2%}",
        f"{own_s / early_s:.2f}×",
        f"{fast_s:.2f} s",
        f"{own_s / fast_s:.1f}×",
        f"{statistics.median(errors):.2%}",
        f"{max(errors):.2%}",
        f"{spent:.0f} s",
        f"{spent / (own_s - fast_s):.0f}",
        str(len(solved)),
        str(len(drawn) - len(solved)),
        f"{sum(own['cpu_s'] for own, _ in drawn) / sum(fast['cpu_s'] for _, fast in drawn):.1f}×",
    ]
    return own_s / fast_s, f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--designs", type=int, default=10)
    parser.add_argument("--cpu-s", type=float, help="a budget for each tuning")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    sources = [PROBLEMS / name if name in NAMES else Path(name) for name in given.names]
    results = [compare(source, given.folder, given.designs, given.cpu_s) for source in sources]
    print(f"| {HEADINGS} |", *(line for _, line in results), sep="\n")
    print(f"Geometric mean: {statistics.geometric_mean(gain for gain, _ in results):.1f}×")


if __name__ == "__main__":
    main()
