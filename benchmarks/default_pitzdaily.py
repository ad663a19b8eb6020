"""The default method on PitzDaily at `standard`, with each winner confirmed at `reference`.

Seeds count from 10, since runs with 0 and 1 were looked at while the method was tuned.
"""

import numpy as np
from default_common import CASES, Attempts, parser, run

arguments = parser(__doc__, seeds=5)
arguments.add_argument("--budgets", type=int, nargs="+", default=[125, 500])
arguments.add_argument("--coarse-cost", type=float, help="let it use `coarse`, at this share")
options = arguments.parse_args()
target = Attempts(CASES / "pitzdaily", options.results)
label = options.coarse_cost and f"Default, coarse at {options.coarse_cost}"
for budget in options.budgets:
    confirmed = []
    for seed in range(10, 10 + options.seeds):
        result = run(target, label=label, budget=budget, seed=seed, coarse_cost=options.coarse_cost)
        confirmed.append(result.confirmed.objective or np.inf)
        print(f"{budget} solver runs, seed {seed}: {result.verdict()}", flush=True)
    print(f"Mean at reference after {budget}: {np.mean(confirmed):.5f}\n")
