"""The paragraph that says how a comparison was made."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath

import numpy as np

from foamwright.model import ProblemDescription
from foamwright_optimisers.penalty import failure_score, penalty_on
from foamwright_optimisers.report.blocks import counted, joined
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.study.own_methods import is_own

_SOFTWARE = {"foamwright": "Foamwright", "python": "Python", "numpy": "NumPy", "scipy": "SciPy"}


def aim(problem: ProblemDescription) -> str:
    """As in "minimise drag over 6 variables, subject to lift >= 0.8"."""
    by_sense: dict[str, list[str]] = {}
    for objective in problem.objectives:
        by_sense.setdefault(objective.sense, []).append(objective.expression)
    goals = ", and to ".join(f"{sense} {joined(each)}" for sense, each in by_sense.items())
    text = f"{goals} over {counted(len(problem.variables), 'variable')}"
    if problem.points:
        text += f", at the operating points {joined(problem.points)}"
    if problem.subject_to:
        text += f", subject to {joined(problem.subject_to)}"
    return text


def software(problem: ProblemDescription, versions: Iterable[Mapping[str, str]]) -> str:
    """Every version that any of the runs was made with."""
    versions = list(versions)
    names = []
    for key, name in _SOFTWARE.items():
        used = sorted({each[key] for each in versions if key in each})
        if used:
            names.append(f"{name} {'/'.join(used)}")
    if problem.openfoam:
        names.insert(1, f"OpenFOAM {problem.openfoam}")
    sentences = [f"The software was {joined(names)}."] if names else []
    if problem.revision:
        sentences.append(f"The problem's answer revision was {problem.revision}.")
    return " ".join(sentences)


def protocol(comparison: Comparison) -> str:
    problem = comparison.problem
    settings = comparison.settings
    fidelity = f" at the {settings.fidelity} fidelity" if len(problem.fidelities) > 1 else ""
    sentences = [
        f"The problem, {problem.name}, is to {aim(problem)}.",
        f"Each of {counted(len(comparison.labels), 'method')} had a budget of "
        f"{comparison.spending(settings.budget)}{fidelity}, with {_seeds(comparison.seeds)}.",
        _counting(comparison),
        *_measure(comparison),
        *_variants(comparison),
        *_ended_early(comparison),
        software(problem, (trace.versions for trace in comparison.traces)),
        *_shipped(comparison),
    ]
    return " ".join(filter(None, sentences))


def _seeds(seeds: list[int]) -> str:
    if len(seeds) == 1:
        return f"seed {seeds[0]}"
    if len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1:
        return f"each of the seeds {seeds[0]} to {seeds[-1]}"
    return f"each of the seeds {joined([str(seed) for seed in seeds])}"


def _counting(comparison: Comparison) -> str:
    settings = comparison.settings
    if settings.count == "runs":
        return "The budget counted solver runs, failed ones too, but no design out of region."
    penalty = penalty_on(comparison.problem, settings.penalty)
    if penalty is None:
        return "Every call counted, and a method was told that a failed one was infeasible."
    text = f"Every call counted, and a failed one scored {penalty:g}"
    losses = comparison.sign * comparison.best_at(settings.budget)
    worst = losses[np.isfinite(losses)].max(initial=-np.inf)
    if failure_score(comparison.problem, settings.penalty, worst) < np.inf:
        return f"{text}."
    if all(trace.versions for trace in comparison.traces):
        return f"{text}, or was infeasible while that score would have beaten the run's best."
    return f"{text}. That beats the best design of some runs, so it drew them towards failures."


def _measure(comparison: Comparison) -> list[str]:
    sentences = []
    if comparison.has_fronts and comparison.box:
        ideal, reference = (
            ", ".join(f"{value:.6g}" for value in point * comparison.problem.signs)
            for point in comparison.box
        )
        sentences.append(
            "Runs are compared by the hypervolume of their feasible designs, as a share of the box "
            f"from ({ideal}) to the reference point ({reference})."
        )
    if comparison.problem.subject_to:
        sentences.append(
            "Only designs that meet every limit count. Runs that have none rank last, in the order "
            "of their least violation."
        )
    return sentences


def _variants(comparison: Comparison) -> list[str]:
    """A sentence for each method that is the user's own, or is not run with its defaults."""
    sentences = []
    for label, traces in comparison.by_label.items():
        settings = traces[0].settings
        given = settings.options | settings.feasibility_options
        if settings.batch > 1:
            given["batch"] = settings.batch
        if settings.coarse_cost:
            given["coarse_cost"] = settings.coarse_cost
        details = [f"{name} = {value}" for name, value in given.items()]
        if settings.feasibility != "none":
            details.insert(0, f"{settings.feasibility} screening")
        if is_own(settings.method):
            details.append(f"the code digest {traces[0].versions.get('method')}")
        if details:
            # The folders of a user's machine have no place in a paper.
            name = PurePath(settings.method).name
            sentences.append(f"{label} is {name}, with {joined(details)}.")
    return sentences


def _ended_early(comparison: Comparison) -> list[str]:
    budget = comparison.settings.budget
    early = [
        f"{sum(trace.spent <= budget - 1 for trace in traces)} of {label}"
        for label, traces in comparison.by_label.items()
        if any(trace.spent <= budget - 1 for trace in traces)
    ]
    if not early:
        return []
    return [f"Some runs ended before their budget did, and keep their last value: {joined(early)}."]


def _shipped(comparison: Comparison) -> list[str]:
    shipped = [trace for trace in comparison.traces if trace.is_shipped]
    if not shipped:
        return []
    labels = list(dict.fromkeys(trace.label for trace in shipped))
    return [
        f"{len(shipped)} of the {len(comparison.traces)} runs, of {joined(labels)}, are the "
        "baselines that ship with Foamwright. Their CPU times were measured on another machine."
    ]
