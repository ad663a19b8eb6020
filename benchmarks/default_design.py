"""The default method against its peers on problems with limits or with several objectives.

Optuna's GP sampler needs `pip install torch`, and takes most of the time. Every peer is shown the
limits as its own kind of constraint. A design that a peer repeats is not counted again.
"""

import argparse
import contextlib
import json
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, NonlinearConstraint, minimize
from threadpoolctl import threadpool_limits

from foamwright.model.pareto import hypervolume
from foamwright_optimisers import Answer, create
from foamwright_optimisers.design_problems import DESIGN_PROBLEMS

LIMITED = ["pressure-vessel", "welded-beam", "speed-reducer"]
FRONTS = ["branin-currin", "zdt1", "dtlz2", "osy"]
LIMITED_RUNS, FRONT_RUNS, PEERS_FRONT_RUNS = 120, 100, 200


class Spent(Exception):
    pass


class Counted:
    """The problem's function, which ends the search when the budget is spent."""

    def __init__(self, problem, budget):
        self.problem, self.space, self.budget = problem, problem.space, budget
        self.answers = {}

    def __call__(self, x):
        design = self.space.snap(np.asarray(x, float))
        key = design.tobytes()
        if key not in self.answers:
            if len(self.answers) == self.budget:
                raise Spent
            self.answers[key] = Answer.of(*self.problem.function(design))
        return self.answers[key]


def default(function, seed):
    optimiser = create("default", function.space, function.budget, seed)
    while proposals := optimiser.ask():
        optimiser.tell(proposals[0], function(proposals[0].x))


def cobyqa(function, seed):
    """In the unit cube, from a random start, and from another whenever it has converged.

    It is helped in two ways. Each margin is divided by its typical size, which a user would have
    to know. And since it nears a limit from either side, it aims a millionth of that inside.
    """
    space, rng = function.space, np.random.default_rng(seed)
    sample = [function.problem.function(x)[1] for x in space.uniform(rng, 100)]
    typical = np.median(np.abs(sample), axis=0)

    def answer(point):
        return function(space.lower + point * space.span)

    while True:
        minimize(
            lambda point: answer(point).objectives[0],
            rng.random(space.dimension),
            method="COBYQA",
            bounds=Bounds(np.zeros(space.dimension), np.ones(space.dimension)),
            constraints=NonlinearConstraint(lambda u: answer(u).margins / typical, 1e-6, np.inf),
            options={"initial_tr_radius": 0.25},
        )


def optuna_sampler(name):
    def search(function, seed):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        space = function.space

        def objective(trial):
            x = [
                trial.suggest_int(f"x{i}", int(space.lower[i]), int(space.upper[i]))
                if space.discrete[i]
                else trial.suggest_float(f"x{i}", space.lower[i], space.upper[i])
                for i in range(space.dimension)
            ]
            answer = function(x)
            trial.set_user_attr("excess", [-margin for margin in answer.margins])
            return answer.objectives

        options = {"deterministic_objective": True} if name == "GPSampler" else {}
        if space.limits:
            options["constraints_func"] = lambda trial: trial.user_attrs["excess"]
        sampler = getattr(optuna.samplers, name)(seed=seed, **options)
        study = optuna.create_study(sampler=sampler, directions=["minimize"] * space.objectives)
        # A sampler that only repeats itself would never spend the budget.
        study.optimize(objective, n_trials=2 * function.budget)

    return search


def nsga2(function, seed):
    """With a population of 20, since pymoo's 100 would leave it two generations."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.optimize import minimize as run
    from pymoo.problems.functional import FunctionalProblem

    space = function.space
    problem = FunctionalProblem(
        space.dimension,
        [lambda x, i=i: function(x).objectives[i] for i in range(space.objectives)],
        constr_ieq=[lambda x, i=i: -function(x).margins[i] for i in range(space.limits)],
        xl=space.lower,
        xu=space.upper,
    )
    run(problem, NSGA2(pop_size=20), ("n_gen", function.budget), seed=seed)


SEARCHES = {
    "default": default,
    "cobyqa": cobyqa,
    "nsga2": nsga2,
    "optuna-tpe": optuna_sampler("TPESampler"),
    "optuna-gp": optuna_sampler("GPSampler"),
}


def methods_for(name):
    if DESIGN_PROBLEMS[name].space.objectives == 1:
        return dict.fromkeys(["default", "cobyqa", "optuna-gp"], LIMITED_RUNS)
    peers = dict.fromkeys(["nsga2", "optuna-tpe", "optuna-gp"], PEERS_FRONT_RUNS)
    return {"default": FRONT_RUNS} | peers


def search(name, method, budget, seed, path):
    function = Counted(DESIGN_PROBLEMS[name], budget)
    started = time.process_time()
    with contextlib.suppress(Spent), threadpool_limits(1):
        SEARCHES[method](function, seed)
    found = [
        [run, *answer.objectives]
        for run, answer in enumerate(function.answers.values(), 1)
        if answer.feasible
    ]
    path.write_text(json.dumps({"cpu_s": time.process_time() - started, "feasible": found}))


def objectives_within(result, runs):
    return [objectives for run, *objectives in result["feasible"] if run <= runs]


def show(name, results):
    problem = DESIGN_PROBLEMS[name]
    print(name)
    volumes = {}
    for method, budget in methods_for(name).items():
        if not results[method]:
            continue
        found = [objectives_within(each, budget) for each in results[method]]
        if problem.best is None:
            volumes[method] = np.mean([hypervolume(each, problem.reference) for each in found])
            score = f"mean hypervolume {volumes[method]:.6g}"
        else:
            gaps = [100 * (np.min(each, initial=np.inf) / problem.best - 1) for each in found]
            score = (
                f"above the best known: median {np.median(gaps):.4f}%, mean {np.mean(gaps):.4f}%"
            )
        cpu_s = np.mean([each["cpu_s"] for each in results[method]])
        print(f"  {method:11}{len(found):3} seeds, {budget} runs, {cpu_s:6.1f} CPU s each; {score}")
    if volumes.pop("default", None) is not None and volumes:
        print(
            f"  The default matches the best peer after: {runs_to_match(problem, results, volumes)}"
        )


def runs_to_match(problem, results, volumes):
    for runs in range(1, FRONT_RUNS + 1):
        fronts = [objectives_within(each, runs) for each in results["default"]]
        volume = np.mean([hypervolume(each, problem.reference) for each in fronts])
        if volume >= max(volumes.values()):
            return f"{runs} runs"
    return f"more than {FRONT_RUNS} runs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a folder; what it holds is not done again")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds")
    parser.add_argument("--problems", nargs="+", default=LIMITED + FRONTS, choices=DESIGN_PROBLEMS)
    parser.add_argument("--run", nargs="*", default=SEARCHES, choices=SEARCHES, help="only these")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    results = {name: {method: [] for method in SEARCHES} for name in options.problems}
    for seed in range(options.seeds):
        for name in options.problems:
            for method, budget in methods_for(name).items():
                path = options.results / f"{name}-{method}-{seed}.json"
                if method in options.run and not path.exists():
                    search(name, method, budget, seed, path)
                if path.exists():
                    results[name][method].append(json.loads(path.read_text()))
    for name in options.problems:
        show(name, results[name])


if __name__ == "__main__":
    main()
