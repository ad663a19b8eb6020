"""Screening on real OpenFOAM: random search and saPSO on a channel that diverges."""

from pathlib import Path

from default_common import Attempts, parser, run, show

from foamwright_optimisers.feasibility import explain
from foamwright_optimisers.feasibility.verdicts import run_verdicts
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.failures import failure_text
from foamwright_optimisers.report.screening import sections

options = parser(__doc__, seeds=6).parse_args()
target = Attempts(Path(__file__).parents[1] / "examples/problems/unstable_channel", options.results)
runs = [
    run(target, method=method, options=own, budget=200, seed=seed, feasibility=framework)
    for seed in range(options.seeds)
    for method, own in [("random", {}), ("sapso", {"population": 20})]
    for framework in ("none", "offline", "online")
]
show(sections(Comparison(runs), []))

uniform = run_verdicts(each for each in runs if each.label == "RS")
print(failure_text(explain(target.description, uniform)))
