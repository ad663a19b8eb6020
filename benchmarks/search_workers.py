"""How busy `optimise` keeps 8 and 32 workers, and how soon it reaches a value.

    python -m benchmarks.search_workers simulated [--seeds 10]
    python -m benchmarks.search_workers real [--seeds 1] [--shortest-s 1] [--batches-with COMMAND]

The problem is shifted-rosenbrock-10. A solve only sleeps, for a time that is spread evenly on a
log scale over a factor of ten. Working in parallel, the default, is compared with batches of one
design for each worker, up to 1/25 of the budget. The values to reach are the median of the batches'
best, half-way and at the end. The parallel runs may take twice the budget to reach them, but how
busy they are is counted as if they had ended with the first.

simulated   the real loop and method, on a clock that adds the method's CPU time to the solves'
real        the command itself on an embedded server, by the wall clock, so use a quiet machine.
            `--batches-with` names another installation's `foamwright`, whose defaults then apply
"""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foamwright_optimisers import Settings, cheap_problem
from foamwright_optimisers.driver import Driver, new_run
from foamwright_optimisers.preparing import method_for
from foamwright_optimisers.queues import Queue
from tests.support import problems, servers

BUDGETS = {8: 125, 32: 500}
HOOKS = """
    import random, time
    import numpy as np

    def measure(values):
        x = np.array([values[f"x{{n}}"] for n in range(10)])
        time.sleep({shortest_s} * 10 ** random.Random(x.tobytes()).random())
        x = x - 2.048 * (np.arange(1, 11) * (1 + 5**0.5) / 2 % 1 - 0.5)
        return {{"f": float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))}}
"""


class Solve(NamedTuple):
    start_s: float
    end_s: float
    value: float


class Clocked(Queue):
    def __init__(self, target, workers, shortest_s, seed):
        self.target, self.workers, self.shortest_s = target, workers, shortest_s
        self.rng = np.random.default_rng(seed)
        self.waited_s = -time.thread_time()
        self.running, self.solves = {}, []

    def now(self):
        return self.waited_s + time.thread_time()

    def slots(self):
        return self.workers

    def add(self, tasks):
        for task in tasks:
            self.running[task] = (
                self.now(),
                self.now() + self.shortest_s * 10 ** self.rng.random(),
            )

    def collect(self):
        self.waited_s += max(0, min(end for _, end in self.running.values()) - self.now())
        for task, (start_s, end_s) in list(self.running.items()):
            if end_s <= self.now():
                del self.running[task]
                [task.result] = self.target.evaluate(task.design[None], task.fidelity)
                self.solves.append(Solve(start_s, end_s, task.result.objective))


def simulated(workers, batch, budget, seed, options):
    target = cheap_problem(options.problem)
    how = {"batch": batch} if batch else {"parallel": "auto"}
    settings = Settings(budget=budget, seed=seed, **how)
    method = method_for(target, settings)
    driver = Driver(target, new_run(target, settings, method, "Default"), method)
    queue = Clocked(target, workers, options.shortest_s, seed)
    driver.carry_on(settings.budget, queue, [])
    return queue.solves


def real(workers, batch, budget, seed, options):
    variables = [f"variables.x{n} = {{ lower = -2.048, upper = 2.048 }}" for n in range(10)]
    toml = ['python = "hooks.py"', *variables, "outputs.f = {}", 'objective.minimise = "f"']
    files = {"problem.toml": "\n".join(toml), "hooks.py": HOOKS.format(**vars(options))}
    command = [*servers.FOAMWRIGHT, "optimise", "--no-baseline"]
    if batch and options.batches_with:
        command = [options.batches_with, "optimise"]
    elif batch:
        command.append(f"--batch={batch}")
    with tempfile.TemporaryDirectory() as folder:
        problem = problems.write(Path(folder) / "uneven", files)
        command += ["uneven", f"--problems={problem}", f"--data-dir={folder}/data", "--json"]
        command += [f"--workers={workers}", f"--budget={budget}", f"--seed={seed}"]
        printed = subprocess.run(command, capture_output=True, check=True).stdout
    evaluations = [json.loads(line) for line in printed.splitlines()]
    began = min(datetime.fromisoformat(each["created_at"]) for each in evaluations)
    solves = []
    for each in evaluations:
        end_s = (datetime.fromisoformat(each["finished_at"]) - began).total_seconds()
        solves.append(Solve(end_s - each["wall_s"], end_s, each["objective"]))
    return solves


def busy(solves, workers, until_s):
    solving_s = sum(max(0, min(each.end_s, until_s) - each.start_s) for each in solves)
    return solving_s / (workers * until_s)


def describe(label, runs, workers, budget, values):
    paid = [sorted(solves)[:budget] for solves in runs]
    whole = [busy(solves, workers, max(each.end_s for each in solves)) for solves in paid]
    while_fed = [busy(solves, workers, solves[-1].start_s) for solves in paid]
    times = [f"{value:.4g} at {time_to_reach(runs, value):.0f} s" for value in values]
    print(
        f"  {label:<13} {statistics.median(whole):.0%} busy ({statistics.median(while_fed):.0%} "
        f"until the last design starts); best {best_after(runs, budget):.4g} after {budget} runs; "
        f"reaches {' and '.join(times)}",
        flush=True,
    )


def time_to_reach(runs, value):
    """The median; a run that never reaches it counts as infinitely slow."""
    return statistics.median_low(
        min((each.end_s for each in solves if each.value <= value), default=math.inf)
        for solves in runs
    )


def best_after(runs, count):
    firsts = [sorted(solves)[:count] for solves in runs]
    return statistics.median_low(min(each.value for each in solves) for solves in firsts)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clock", choices=["simulated", "real"])
    parser.add_argument("--workers", type=int, choices=list(BUDGETS))
    parser.add_argument("--problem", default="shifted-rosenbrock-10", help="if simulated")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--shortest-s", type=float)
    parser.add_argument("--batches-with", metavar="COMMAND")
    options = parser.parse_args()
    is_real = options.clock == "real"
    options.shortest_s = options.shortest_s or (1 if is_real else 10)
    seeds = range(options.seeds or (1 if is_real else 10))
    run = real if is_real else simulated
    for workers in [options.workers] if options.workers else BUDGETS:
        budget = BUDGETS[workers]
        batch = min(workers, budget // 25)
        print(f"{workers} workers; medians of {len(seeds)} seeds")
        in_batches = [run(workers, batch, budget, seed, options) for seed in seeds]
        values = [best_after(in_batches, count) for count in (budget // 2, budget)]
        describe(f"batches of {batch}", in_batches, workers, budget, values)
        in_parallel = [run(workers, None, 2 * budget, seed, options) for seed in seeds]
        describe("in parallel", in_parallel, workers, budget, values)


if __name__ == "__main__":
    main()
