"""The tables that compare a study's methods on one problem."""

from collections.abc import Sequence

import numpy as np

from foamwright.model import Reason
from foamwright_optimisers import published
from foamwright_optimisers.penalty import penalty_on
from foamwright_optimisers.report import statistics
from foamwright_optimisers.report.blocks import Cell, Table, counted, joined
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.statistics import ALPHA, APPROXIMATE_FROM, mean_ranks
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.space import Floats
from foamwright_optimisers.study.own_methods import is_own
from foamwright_optimisers.study.traces import Trace

_DESCRIPTION = ("Min", "Mean", "Median", "Max", "Std")


def headline(comparison: Comparison) -> str:
    if not any(trace.steps for trace in comparison.traces):
        return "No run found a feasible design."
    budget = comparison.settings.budget
    medians = np.median(comparison.best_at(budget), axis=0)
    ranks = mean_ranks(comparison.places_at(budget))
    leaders = [
        f"{comparison.labels[index]} (median {medians[index]:.4g})"
        for index in np.flatnonzero(ranks == ranks.min())
    ]
    return f"Best ranked after {comparison.spending(budget)}: {joined(leaders)}."


def summary(comparison: Comparison, budget: int) -> Table:
    values = comparison.best_at(budget)
    ranks = mean_ranks(comparison.places_at(budget))
    measure = "Hypervolume" if comparison.has_fronts else "Best value"
    seeds = counted(len(comparison.seeds), "seed")
    caption = f"{measure} after {comparison.spending(budget)}, over {seeds}."
    if np.isinf(values).any():
        caption += " A run that has found nothing feasible counts as infinitely bad."
    header = ["Method", *_DESCRIPTION, "Friedman rank"]
    rows: list[list[Cell]] = [
        [label, *_described(values[:, index]), float(ranks[index])]
        for index, label in enumerate(comparison.labels)
    ]
    if any(trace.is_shipped for trace in comparison.traces):
        header.append("Shipped runs")
        for row, traces in zip(rows, comparison.by_label.values(), strict=True):
            row.append(sum(trace.is_shipped for trace in traces))
    return Table(f"summary-{budget}", caption, header, rows)


def feasibility(comparison: Comparison) -> Table:
    """For a problem with limits."""
    rows: list[list[Cell]] = []
    for label, traces in comparison.by_label.items():
        firsts = [trace.steps[0].spent for trace in traces if trace.steps]
        misses = [
            trace.misses[-1].violation for trace in traces if trace.misses and not trace.steps
        ]
        rows.append([label, len(firsts), _median(firsts), _median(misses)])
    caption = (
        f"How many of the {counted(len(comparison.seeds), 'run')} met every limit, and the median "
        f"{comparison.unit} that first did. For the others, the median of their least violation: "
        "the sum of what a design misses its limits by."
    )
    header = ["Method", "Feasible runs", "First feasible", "Least violation"]
    return Table("feasibility", caption, header, rows)


def tests(comparison: Comparison, budget: int) -> list[str | Table]:
    """Friedman's test; then the best-ranked method, and each of the user's, against the others.

    As in the published protocol, the best-ranked method is not set against random search.
    """
    if len(comparison.labels) < 2 or len(comparison.seeds) < 2:
        return ["Rank tests need two or more methods, and two or more seeds."]
    methods = [traces[0].settings.method for traces in comparison.by_label.values()]
    everyone = list(range(len(methods)))
    rivals = [index for index in everyone if methods[index] != "random"]
    if len(rivals) < 2:
        rivals = everyone
    places = comparison.places_at(budget)
    blocks: list[str | Table] = []
    if len(everyone) > 2:
        text = f"Friedman's test, with seeds as blocks: p = {statistics.friedman(places):.3g}"
        if 2 < len(rivals) < len(everyone):
            text += f"; without random search, p = {statistics.friedman(places[:, rivals]):.3g}"
        blocks.append(f"{text}.")
    best = rivals[mean_ranks(places[:, rivals]).argmin()]
    role = (
        ", the best ranked," if rivals == everyone else ", the best ranked without random search,"
    )
    blocks.append(_against(comparison, budget, best, rivals, role, f"wilcoxon-{budget}"))
    for index in everyone:
        if is_own(methods[index]) and (index != best or rivals != everyone):
            name = f"wilcoxon-{budget}-{comparison.labels[index]}"
            blocks.append(_against(comparison, budget, index, everyone, "", name))
    return blocks


def _against(
    comparison: Comparison, budget: int, control: int, field: Sequence[int], role: str, name: str
) -> Table:
    losses = comparison.sign * comparison.best_at(budget)
    places = comparison.places_at(budget)
    others = [index for index in field if index != control]
    raw = [statistics.wilcoxon(losses[:, control], losses[:, index]) for index in others]
    rows: list[list[Cell]] = []
    for index, p, adjusted in zip(others, raw, statistics.holm(raw).tolist(), strict=True):
        effect = statistics.vargha_delaney(places[:, control], places[:, index])
        differs = "yes" if adjusted < ALPHA else "no"
        rows.append([comparison.labels[index], p, adjusted, differs, effect])
    label = comparison.labels[control]
    how = " by the normal approximation," if len(comparison.seeds) >= APPROXIMATE_FROM else ""
    caption = (
        f"{label}{role} against the others: two-sided Wilcoxon signed-rank tests,{how} with Holm's "
        "correction. The effect size is Vargha and Delaney's A₁₂, the chance that a run of "
        f"{label} beats one of the other."
    )
    least_p = 2.0 ** (1 - len(comparison.seeds))
    if len(others) * least_p >= ALPHA:
        caption += f" {len(comparison.seeds)} seeds are too few for a significant difference."
    header = ["Method", "p", "Adjusted p", f"Differs at {ALPHA}", "A₁₂"]
    return Table(name, caption, header, rows, digits=3)


def beside_published(comparison: Comparison) -> list[Table]:
    """Nothing, unless the study keeps to the paper's protocol."""
    settings = comparison.settings
    follows_protocol = (
        published.is_the_benchmark(comparison.problem)
        and (settings.count, settings.budget) == ("calls", published.CALLS)
        and penalty_on(comparison.problem, settings.penalty) == published.PENALTY
        and settings.fidelity != "coarse"
    )
    if not follows_protocol:
        return []
    values = comparison.best_at(published.CALLS)
    rows: list[list[Cell]] = []
    for index, (label, traces) in enumerate(comparison.by_label.items()):
        ours = values[:, index]
        row: list[Cell] = [label, float(ours.min()), *mean_and_spread(ours)]
        theirs = _published_figures(traces[0].settings)
        if theirs:
            difference = 100 * (float(ours.mean()) / theirs.mean - 1)
            row += [theirs.least, theirs.mean, theirs.std, f"{difference:+.1f}%"]
        else:
            row += [None] * 4
        rows.append(row)
    caption = (
        f"Our {counted(len(comparison.seeds), 'run')} of each method at {settings.fidelity}, "
        f"beside the {published.RUNS} in Kůdela and Dobrovský's Table 2. Their recipe is our "
        "reference."
    )
    header = ["Method", "Min", "Mean", "Std", "Paper's min", "Paper's mean", "Paper's std"]
    return [Table("published", caption, [*header, "Means differ by"], rows, digits=3)]


def _published_figures(settings: Settings) -> published.Figures | None:
    is_as_published = not settings.options and settings.feasibility == "none"
    return published.FIGURES.get(settings.method) if is_as_published else None


def confirmations(comparison: Comparison) -> list[Table]:
    """For one objective. Nothing, unless winners were evaluated again at `reference`."""
    rows: list[list[Cell]] = []
    for label, traces in comparison.by_label.items():
        checked = [trace.confirmed for trace in traces if trace.confirmed]
        values = [each.objective for each in checked if each.objective is not None]
        if checked:
            rows.append([label, *_described(np.array(values)), len(checked) - len(values)])
    caption = "Each run's best design, evaluated again at reference."
    header = ["Method", *_DESCRIPTION, "Infeasible"]
    return [Table("confirmed", caption, header, rows)] if rows else []


def front_confirmations(comparison: Comparison) -> list[Table]:
    """Nothing, unless designs of the fronts were evaluated again at `reference`."""
    rows: list[list[Cell]] = []
    for label in comparison.labels:
        runs = [run for run in comparison.runs if run.label == label]
        checked = [record for run in runs for record in run.confirmations]
        searched = {tuple(record.design): record for run in runs for record in run.records}
        differences = [
            100 * abs(now / was - 1)
            for record in checked
            for now, was in zip(
                record.objectives, searched[tuple(record.design)].objectives, strict=False
            )
            if was
        ]
        if checked:
            infeasible = sum(not record.feasible for record in checked)
            rows.append([label, len(checked), infeasible, _median(differences)])
    caption = "Designs of the fronts, evaluated again at reference."
    header = ["Method", "Designs", "Infeasible", "Median difference, %"]
    return [Table("confirmed", caption, header, rows, digits=3)] if rows else []


def costs(comparison: Comparison) -> Table:
    groups = {
        "Feasible": [Reason.CONVERGED],
        "Broke a limit": [Reason.UNMET_CONSTRAINT],
        "Failed": [reason for reason in Reason if reason.is_failure],
        "Out of region": [Reason.OUT_OF_REGION],
    }
    if not comparison.problem.subject_to:
        del groups["Broke a limit"]
    rows: list[list[Cell]] = []
    for label, traces in comparison.by_label.items():
        figures = [
            [*(trace.count(reasons) for reasons in groups.values()), trace.solver_s, trace.own_s]
            for trace in traces
        ]
        rows.append([label, *np.mean(figures, axis=0).tolist()])
    header = ["Method", *groups, "Solver CPU s", "Own CPU s"]
    return Table("costs", "The mean run's evaluations and time.", header, rows)


def every_run(comparison: Comparison, budgets: Sequence[int]) -> Table:
    traces = comparison.traces
    columns: dict[str, list[Cell]] = {
        "Method": [trace.label for trace in traces],
        "Seed": [trace.settings.seed for trace in traces],
    }
    for budget in budgets:
        columns[f"Best at {budget}"] = [float(comparison.value(each, budget)) for each in traces]
    columns["At reference"] = [_at_reference(comparison, trace) for trace in traces]
    if any(trace.is_shipped for trace in traces):
        columns["Shipped"] = ["yes" if trace.is_shipped else "no" for trace in traces]
    rows = list(zip(*columns.values(), strict=True))
    return Table("runs", "Every run.", list(columns), rows, digits=6, keys=2)


def _at_reference(comparison: Comparison, trace: Trace) -> float | None:
    if trace.confirmed is None or comparison.has_fronts:
        return None
    return trace.confirmed.objective if trace.confirmed.feasible else comparison.sign * np.inf


def mean_and_spread(values: Floats) -> list[Cell]:
    """The mean and the sample standard deviation, or None for one that the values do not have."""
    has_spread = len(values) > 1 and np.isfinite(values).all()
    mean = float(values.mean()) if len(values) else None
    return [mean, float(values.std(ddof=1)) if has_spread else None]


def _described(values: Floats) -> list[Cell]:
    if not len(values):
        return [None] * len(_DESCRIPTION)
    mean, spread = mean_and_spread(values)
    return [float(values.min()), mean, float(np.median(values)), float(values.max()), spread]


def _median(values: Sequence[float]) -> float | None:
    return float(np.median(values)) if values else None
