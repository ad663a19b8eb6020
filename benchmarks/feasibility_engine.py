"""The protocol of Tong et al. on `engine`: saPSO plain, offline and online. About 10 CPU minutes."""

from default_common import CASES, Attempts, parser, run, show

TARGETS = [0.03, 0.025, 0.02, 0.015, 0.01, 0.005]


def sapso_runs(folder, seeds, frameworks=("none", "offline", "online")):
    target = Attempts(CASES / "engine")
    return [
        run(target, folder, method="sapso", budget=2700, seed=seed, feasibility=framework)
        for seed in range(seeds)
        for framework in frameworks
    ]


if __name__ == "__main__":
    options = parser(__doc__, seeds=25).parse_args()
    runs = sapso_runs(options.results, options.seeds)
    from foamwright_optimisers.feasibility.report import sections

    show(sections(runs, TARGETS))
