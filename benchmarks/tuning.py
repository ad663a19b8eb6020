"""What `foamwright tune` gains on the tutorials in benchmarks/problems, and at what error.

    python benchmarks/tuning.py FOLDER [NAME ...] [--designs 10] [--only untouched]

Each fresh design is solved untouched, to the tutorial's own end, and carried on from there until it
has converged. The untouched cost is OpenFOAM's solver alone. The tuned cost is all the CPU of an
attempt: its steps, our Python, and packing its artefacts. FOLDER keeps every untouched solve and
each tuned problem, so a second run goes on where the first stopped.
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


def fresh_designs(problem):
    random = np.random.default_rng(SEED)
    while True:
        design = random.uniform(problem.variables.lower, problem.variables.upper)
        if problem.admissible(design[None])[0]:
            yield design.tolist()


def untouched_problem(name, folder):
    """Nothing stops its solver but the case's own residualControl or endTime."""
    shutil.copytree(PROBLEMS / name, folder, dirs_exist_ok=True)
    text = (folder / "problem.toml").read_text()
    watched = list(load_problem(PROBLEMS / name).fidelities["standard"].watched)
    text += f'\n[convergence]\nstop = false\nrule = "window"\nwatch = {watched}\n'
    (folder / "problem.toml").write_text(text)
    return load_problem(folder)


def solve_untouched(problem, design):
    """None for a design that the case cannot solve."""
    sample = Sample(problem.variables.numbered(np.array(design)), {})
    with tempfile.TemporaryDirectory() as journal, Trials(problem, Path(journal), 1) as trials:
        own = trials.as_written(sample)
        if not own.flow:
            return None
        try:
            survey = trials.survey(sample, own)
            truth = converged_answer(trials, survey, sample, own.flow, own, 0.003).outputs
        except NothingHelps:
            return None
    stop = settling.first_stop(own.history, {"typical": own.residuals}, Convergence())
    return {
        "cpu_s": float(own.solver_s[-1]),
        "early_stop_cpu_s": float(own.solver_s[(stop or 0) - 1]),
        "early_stop_error": float(own.errors(truth)[(stop or 0) - 1]),
        "iterations": own.iterations,
        "error": float(own.errors(truth)[-1]),
        "truth": {name: value.tolist() for name, value in truth.items()},
    }


def untouched(name, folder, count):
    """Each solvable design with its record, and how many others were drawn."""
    problem = untouched_problem(name, folder / f"{name}-untouched")
    path = folder / f"{name}-untouched.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    rows = []
    designs = fresh_designs(problem)
    unsolved = 0
    while len(rows) < count:
        design = next(designs)
        if repr(design) not in known:
            known[repr(design)] = solve_untouched(problem, design)
            path.write_text(json.dumps(known))
        if known[repr(design)]:
            rows.append((design, known[repr(design)]))
        else:
            unsolved += 1
    return rows, unsolved


def cpu_s():
    return sum(os.times()[:4])


def compare(name, folder, count, tuning_cpu_s):
    rows, unsolved = untouched(name, folder, count)
    shutil.copytree(PROBLEMS / name, folder / name, dirs_exist_ok=True)
    tuning.run(folder / name, 1, tuning_cpu_s, None, 0.005, again=False)
    problem = load_problem(folder / name)
    run_attempt(problem, problem.example)  # the first solve of a worker loads and meshes
    fast_s = []
    errors = []
    for design, record in rows:
        began = cpu_s()
        outcome = run_attempt(problem, design)
        fast_s.append(cpu_s() - began)
        returned = {key: [value] for key, value in outcome.outputs.items()}
        truth = {key: np.array(value) for key, value in record["truth"].items()}
        errors.append(stopping.distances(returned, truth, {})[0] if returned else np.inf)
        print(f"{name}: {outcome.iterations} iterations, {fast_s[-1]:.2f} s, {errors[-1]:.2%}")

    own_s = statistics.mean(record["cpu_s"] for _, record in rows)
    early_s = statistics.mean(record["early_stop_cpu_s"] for _, record in rows)
    gain = own_s / statistics.mean(fast_s)
    spent = problem.tuning.measured.tuning_cpu_s if problem.tuning else np.nan
    cells = [
        name,
        f"{own_s:.1f} s",
        f"{statistics.median(record['error'] for _, record in rows):.2%}",
        f"{own_s / early_s:.2f}×",
        f"{statistics.mean(fast_s):.2f} s",
        f"{gain:.1f}×",
        f"{statistics.median(errors):.2%}",
        f"{max(errors):.2%}",
        f"{spent:.0f} s",
        f"{spent / (own_s - statistics.mean(fast_s)):.0f}",
        str(unsolved),
    ]
    return gain, f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--designs", type=int, default=10)
    parser.add_argument("--cpu-s", type=float, help="a budget for each tuning")
    parser.add_argument("--only", choices=["untouched"])
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    if given.only:
        for name in given.names:
            untouched(name, given.folder, given.designs)
        return
    results = [compare(name, given.folder, given.designs, given.cpu_s) for name in given.names]
    print(
        "| Problem | Untouched | Its error | Early stop alone | Tuned | Gain | Median error | "
        "Worst | Tuning | Pays after | Unsolvable |"
    )
    print("\n".join(line for _, line in results))
    print(f"Geometric mean: {statistics.geometric_mean(gain for gain, _ in results):.1f}×")


if __name__ == "__main__":
    main()
