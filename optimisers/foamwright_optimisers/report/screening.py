"""What Tong et al. measure: the cost of reaching each target, and what screening did."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foamwright.model import Reason
from foamwright_optimisers.report.blocks import Block, Cell, Plot, Section, Table
from foamwright_optimisers.report.comparison import Comparison, Cost
from foamwright_optimisers.report.figures import line_style, literal, new_figure, styled
from foamwright_optimisers.report.statistics import ALPHA, signed_ranks, wilcoxon
from foamwright_optimisers.report.study_tables import mean_and_spread
from foamwright_optimisers.runs import Run
from foamwright_optimisers.study.traces import Trace

Measure = Callable[[Trace], float]

_BINS = 30
_TEST = (
    "p is from a two-sided signed-rank test against the same method unscreened, paired by seed "
    f"and judged at {ALPHA}, with no correction for the number of tests."
)


def sections(comparison: Comparison, targets: Sequence[float]) -> list[Section]:
    """A section with nothing to tell is left out."""
    screened: dict[str, list[Run]] = {}
    for run in comparison.runs:
        if "screen" in run.measures:
            screened.setdefault(run.label, []).append(run)
    found = []
    note: list[Block] = [_TEST] if screened else []
    if targets:
        tables = [_reaching(comparison, targets, "spent"), _reaching(comparison, targets, "cpu_s")]
        found.append(Section("Targets", [*note, *tables]))
        note = []
    if screened:
        plot = _precision(screened, comparison.settings.budget)
        found.append(
            Section("Screening", [*note, _outcomes(comparison), _classifiers(screened), plot])
        )
    return found


def _reaching(comparison: Comparison, targets: Sequence[float], cost: Cost) -> Table:
    has_tests = any(trace.settings.feasibility != "none" for trace in comparison.traces)
    rows: list[list[Cell]] = []
    for label, traces in comparison.by_label.items():
        for target in targets:
            measure = functools.partial(comparison.cost_to_reach, target=target, cost=cost)
            costs = np.array([each for each in map(measure, traces) if each < np.inf])
            test = _test(comparison, traces, measure) if has_tests else []
            rows.append([label, float(target), len(costs), *mean_and_spread(costs), *test])
    if cost == "spent":
        name = "runs-to-target"
        unit = f"{comparison.unit.capitalize()}s"
    else:
        name = "seconds-to-target"
        unit = "CPU seconds, the solver's and the method's,"
    caption = (
        f"{unit} until a target is reached, over those of the {len(comparison.seeds)} seeds that "
        "reach it."
    )
    header = ["Method", "Target", "Reached", "Mean", "Std"]
    if has_tests:
        caption += " In the test, a run that never does ranks last."
        header += ["p", "Screening"]
    return Table(name, caption, header, rows, keys=2)


def _outcomes(comparison: Comparison) -> Table:
    def failures(trace: Trace) -> float:
        return trace.count(reason for reason in Reason if reason.is_failure)

    def failed_s(trace: Trace) -> float:
        if trace.run is None:
            return np.nan
        return sum(record.cpu_s for record in trace.run.records if record.reason.is_failure)

    measures: dict[str, tuple[Measure, float]] = {
        "Failed solver runs": (failures, 1),
        "CPU s of failures": (failed_s, 1),
        "CPU s in all": (lambda trace: trace.cpu_s, 1),
        "Final value": (lambda trace: float(comparison.value(trace, np.inf)), comparison.sign),
    }
    rows: list[list[Cell]] = []
    for name, (measure, sign) in measures.items():
        for label, traces in comparison.by_label.items():
            values = np.array([measure(trace) for trace in traces], float)
            test = _test(comparison, traces, measure, sign)
            rows.append([label, name, *mean_and_spread(values), *test])
    header = ["Method", "Measure", "Mean", "Std", "p", "Screening"]
    return Table("screening", "A whole run, with and without screening.", header, rows, keys=2)


def _generations(runs: Sequence[Run]) -> list[dict[str, Any]]:
    return [each for run in runs for each in run.measures["screen"]["generations"]]


def _classifiers(screened: dict[str, list[Run]]) -> Table:
    rows: list[list[Cell]] = []
    for label, runs in screened.items():
        generations = _generations(runs)
        rejected = sum(each["rejected"] for each in generations)
        accepted = sum(each["accepted"] for each in generations)
        failed = sum(each["failed"] for each in generations)
        trainings = sum(run.measures["screen"]["trainings"] for run in runs)
        training_s = sum(run.measures["screen"]["training_s"] for run in runs)
        total_s = sum(record.cpu_s + record.own_s for run in runs for record in run.records)
        uncharged = sum(run.prepared["simulations"] for run in runs if run.prepared)
        rows.append(
            [
                label,
                rejected / len(runs),
                1 - failed / accepted if accepted else None,
                trainings / len(runs),
                100 * training_s / total_s if total_s else None,
                uncharged / len(runs),
            ]
        )
    return Table(
        "classifiers",
        "The mean run's classifier. Precision is the share of accepted designs that were solved.",
        ["Method", "Rejected", "Precision", "Trainings", "Training, % of CPU", "Uncharged runs"],
        rows,
    )


@styled()
def _precision(screened: dict[str, list[Run]], budget: int) -> Plot:
    figure = new_figure(2 + 0.15 * len(screened))
    axes = figure.add_subplot(xlabel="Solver runs", ylabel="Precision", xlim=(0, budget))
    axes.grid(axis="y")
    handles = []
    for index, runs in enumerate(screened.values()):
        accepted = np.zeros(_BINS)
        failed = np.zeros(_BINS)
        for each in _generations(runs):
            place = min(_BINS - 1, each["simulations"] * _BINS // budget)
            accepted[place] += each["accepted"]
            failed[place] += each["failed"]
        used = np.flatnonzero(accepted)
        shares = 1 - failed[used] / accepted[used]
        handles += axes.plot((used + 0.5) * budget / _BINS, shares, **line_style(index))
    figure.legend(handles, [literal(label) for label in screened], loc="outside lower center")
    caption = "The classifier's precision as a run goes on, with the seeds pooled."
    return Plot("precision", caption, figure)


def _test(
    comparison: Comparison, traces: Sequence[Trace], measure: Measure, sign: float = 1
) -> list[Cell]:
    """The signed-rank test against the same method unscreened: its p-value and its finding."""
    own = traces[0].settings
    plain = replace(own, feasibility="none", feasibility_options={})
    twins = [each for each in comparison.by_label.values() if each[0].settings == plain]
    if own.feasibility == "none" or not twins:
        return [None, None]
    with_screen = sign * np.array([measure(trace) for trace in traces], float)
    without = sign * np.array([measure(trace) for trace in twins[0]], float)
    if np.isnan(without).any():
        return [None, None]
    p = wilcoxon(with_screen, without)
    if p >= ALPHA:
        return [p, "not significant"]
    return [p, "better" if signed_ranks(with_screen, without).sum() < 0 else "worse"]
