"""The default method's CPU time for a proposal, with 3 objectives, 10 limits and 30 variables.

The problem is DTLZ2, with limits that are each a wavy plane. The method is given all but the last
`--timed` of 500 runs as known designs, which lie close to the front so that it is a large one.
"""

import argparse
import time

import numpy as np
from threadpoolctl import threadpool_limits

from foamwright.model.pareto import front
from foamwright_optimisers import Answer, Space, create
from foamwright_optimisers.design_problems import dtlz2

RUNS = 500

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--timed", type=int, default=30, help="500 times a whole search")
timed = parser.parse_args().timed
rng = np.random.default_rng(0)
planes = rng.normal(size=(10, 30)) / 30**0.5
optimiser = create("default", Space([0] * 30, [1] * 30, objectives=3, limits=10), timed)


def answer(x):
    heights = planes @ (x - 0.5)
    return Answer.of(dtlz2(x)[0], 0.2 - heights - 0.05 * np.sin(8 * heights))


known = np.clip(rng.normal(0.5, 0.05, (RUNS - timed, 30)), 0, 1)
known[:, :2] = rng.random((len(known), 2))
answers = [answer(x) for x in known]
for x, each in zip(known, answers, strict=True):
    optimiser.observe(x, each)
times = []
with threadpool_limits(1):
    for _ in range(timed):
        started = time.process_time()
        [proposal] = optimiser.ask()
        times.append(time.process_time() - started)
        answers.append(answer(proposal.x))
        optimiser.tell(proposal, answers[-1])
size = len(front([each.objectives for each in answers if each.feasible]))
print(f"A front of {size} designs. CPU seconds for a proposal: mean {np.mean(times):.2f}, ", end="")
print(f"median {np.median(times):.2f}, first {times[0]:.2f}, most after that {max(times[1:]):.2f}")
