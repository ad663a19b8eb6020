"""The ESP's objective over random and uniform designs and on a finer mesh; a worker's memory.

    python benchmarks/esp_survey.py --results accuracy.jsonl

Solves that accuracy.py has put in the results file are not repeated.
"""

import argparse
import contextlib
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from esp_variants import run_attempt, variant  # isort: skip  (it limits NumPy's threads)

import numpy as np
import psutil
from accuracy import Results, column, read_designs

import foamwright

DESIGNS = Path(__file__).with_name("esp_designs.csv")
FINE = {"cells_along": [3, 8, 10, 5, 15, 5, 5, 10, 10, 5, 4], "cells_across": 12, "cells_up": 64}


def spread(problem, results, kind):
    _, designs = read_designs(
        problem, argparse.Namespace(designs=DESIGNS, where=f"kind={kind}", rows=":100")
    )
    values = column([results.get(design, "standard") for design in designs], "objective")
    values = values[np.isfinite(values)]
    print(
        f"{kind}: {len(values)} of {len(designs)} feasible, {values.mean():.3f} ± "
        f"{values.std(ddof=1):.3f}, from {values.min():.3f} to {values.max():.3f}"
    )


def show(label, outcome):
    if not outcome.feasible:
        print(f"{label}: {outcome.evidence}")
        return
    print(
        f"{label}: objective {outcome.objective:.4f}, {outcome.outputs['pressure_loss']:.1f} Pa, "
        f"variation {outcome.outputs['variation']:.3f}, {outcome.iterations} iterations"
    )


def worker_megabytes():
    """The resident memory of the worker that is solving now, with its children."""
    with contextlib.suppress(psutil.Error):
        for process in psutil.Process().children(recursive=True):
            if process.name() in ("simpleFoam", "createBaffles") and (worker := process.parent()):
                return sum(each.memory_info().rss for each in [worker, *worker.children()]) / 1e6
    return 0.0


def memory(example):
    with (
        tempfile.TemporaryDirectory() as folder,
        foamwright.local(workers=1, data_dir=folder) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        for fidelity in ("coarse", "standard", "reference"):
            problem = client.problem("esp", fidelity=fidelity)
            solving, peak = pool.submit(problem.evaluate, example), 0.0
            while wait([solving], 0.05).not_done:
                peak = max(peak, worker_megabytes())
            print(f"{fidelity}: {solving.result().reason}, worker and solver {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--results", type=Path, default=Path("accuracy.jsonl"))
    problem = variant("standard")
    results = Results(problem, parser.parse_args().results)
    for kind in ("random", "good"):
        spread(problem, results, kind)
    for option in problem.spec.variables["Y0Z00"].options:
        show(f"all {option}", run_attempt(problem, [option] * 49))
    for fidelity in ("coarse", "standard"):
        show(f"example, {fidelity}", run_attempt(problem, problem.example, fidelity))
    show("example, fine", run_attempt(variant("standard", start="", **FINE), problem.example))
    memory(problem.example)


if __name__ == "__main__":
    main()
