"""Screening on real OpenFOAM: saPSO plain, offline and online on a channel that diverges."""

from pathlib import Path

from default_common import Attempts, parser, run, show

from foamwright_optimisers.feasibility import explain
from foamwright_optimisers.feasibility.report import failure_text, sections
from foamwright_optimisers.feasibility.verdicts import Verdict

options = parser(__doc__, seeds=6).parse_args()
target = Attempts(Path(__file__).parents[1] / "examples/problems/unstable_channel", options.results)
shared = {"method": "sapso", "budget": 200, "options": {"population": 20}}
runs = [
    run(target, seed=seed, feasibility=framework, **shared)
    for seed in range(options.seeds)
    for framework in ("none", "offline", "online")
]
show(each for each in sections(runs, []) if each.title == "Screening")

# Each run opens with a Latin hypercube, so together those cover the space evenly.
opening = [record for each in runs[::3] for record in each.records[:20]]
verdicts = [Verdict(tuple(each.design), each.reason, each.cpu_s) for each in opening]
print(failure_text(explain(target.description, verdicts)))
