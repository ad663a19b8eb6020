"""The protocol of Tong et al. on `engine`: saPSO plain, offline and online; then the default."""

from default_common import (
    CASES,
    Attempts,
    mean_best,
    parser,
    run,
    runs_to_reach,
    show,
    show_progress,
)

from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.screening import sections

TARGETS = [0.03, 0.025, 0.02, 0.015, 0.01, 0.005]

arguments = parser(__doc__, seeds=25)
arguments.add_argument("--default-budget", type=int, default=675, help="a quarter of saPSO's")
arguments.add_argument("--default-seeds", type=int, default=10)
options = arguments.parse_args()
target = Attempts(CASES / "engine", options.results)
runs = [
    run(target, method="sapso", budget=2700, seed=seed, feasibility=framework)
    for seed in range(options.seeds)
    for framework in ("none", "offline", "online")
]
show(sections(Comparison(runs), TARGETS))

plain, budget = runs[::3], options.default_budget
ours = [run(target, budget=budget, seed=seed) for seed in range(options.default_seeds)]
show_progress([ours, plain], [100, 300, budget, 2700])
print(f"Simulations to reach plain saPSO's 2700: {runs_to_reach(ours, mean_best(plain, 2700))}")
failures = sum(record.reason.is_failure for each in ours for record in each.records)
print(f"The default's simulations that failed: {failures / len(ours) / budget:.1%}")
