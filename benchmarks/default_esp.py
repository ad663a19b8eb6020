"""The default method against TL-SSLPSO, and against one option in every slot, on ESP `coarse`."""

import numpy as np
from default_common import CASES, Attempts, mean_best, parser, run, runs_to_reach, show_progress

options = parser(__doc__, seeds=3).parse_args()
target = Attempts(CASES / "esp", options.results)
ours, theirs = [], []
for seed in range(options.seeds):
    shared = {"seed": seed, "fidelity": "coarse", "confirm": False}
    ours.append(run(target, budget=250, **shared))
    theirs.append(run(target, method="tl-sslpso", budget=500, **shared))
show_progress([ours, theirs], [50, 125, 250, 500])
print(f"Solver runs to reach TL-SSLPSO's 500: {runs_to_reach(ours, mean_best(theirs, 500))}")

designs = np.repeat(np.arange(8.0)[:, None], 49, axis=1)
answers = target.evaluate(designs[target.admissible(designs)], "coarse")
least = min(each["objective"] or np.inf for each in answers)
print(f"The best one-option design: {least:.4f}; beaten by {1 - mean_best(ours, 250) / least:.0%}")
