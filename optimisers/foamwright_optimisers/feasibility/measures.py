"""What Tong et al. measure: the cost of reaching each target, and what screening did."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure

from foamwright_optimisers.report.blocks import Cell, Plot, Table, literal
from foamwright_optimisers.report.comparison import ALPHA, Comparison, mean_and_spread
from foamwright_optimisers.report.statistics import ranks, wilcoxon
from foamwright_optimisers.runs import Run

Measure = Callable[[Run], float]
_BINS = 30


def cost_to_reach(run: Run, target: float, *, seconds: bool = False) -> float:
    """The budget spent, or the solver's and the method's CPU seconds, until a design was as good
    as `target`; inf if none was."""
    total = 0.0
    for record in run.records:
        total += record.cpu_s + record.own_s if seconds else record.cost
        value = record.objective if record.fidelity == run.settings.fidelity else None
        if value is not None and run.sign * value <= run.sign * target:
            return total
    return np.inf


def failures(run: Run) -> int:
    return sum(not each.feasible and each.reason != "out_of_region" for each in run.records)


def failed_s(run: Run) -> float:
    return sum(record.cpu_s for record in run.records if not record.feasible)


def total_s(run: Run) -> float:
    return sum(record.cpu_s + record.own_s for record in run.records)


def reaching(comparison: Comparison, targets: Sequence[float], *, seconds: bool) -> Table:
    rows: list[list[Cell]] = []
    for label, runs in comparison.by_label.items():
        for target in targets:

            def cost(run: Run, target: float = target) -> float:
                return cost_to_reach(run, target, seconds=seconds)

            costs = np.array([each for each in map(cost, runs) if each < np.inf])
            spread = mean_and_spread(costs)
            rows.append([label, float(target), len(costs), *spread, *_test(comparison, runs, cost)])
    unit = (
        "CPU seconds, the solver's and the method's," if seconds else comparison.unit.capitalize()
    )
    header = ["Method", "Target", "Reached", "Mean", "Std", "p", "Screening"]
    note = " In the test, a run that never does ranks last."
    if all(run.settings.feasibility == "none" for run in comparison.runs):
        header, rows, note = header[:-2], [row[:-2] for row in rows], ""
    return Table(
        "seconds-to-target" if seconds else "runs-to-target",
        f"{unit} until a target is reached, over those of the {len(comparison.seeds)} seeds that "
        f"reach it.{note}",
        header,
        rows,
        keys=2,
    )


def outcomes(comparison: Comparison) -> Table:
    measures: dict[str, tuple[Measure, int]] = {
        "Failed solver runs": (failures, 1),
        "CPU s of failures": (failed_s, 1),
        "CPU s in all": (total_s, 1),
        "Final value": (lambda run: float(run.best_at(np.inf)), comparison.sign),
    }
    rows: list[list[Cell]] = [
        [
            *(label, name, *mean_and_spread(np.array([measure(run) for run in runs]))),
            *_test(comparison, runs, measure, sign),
        ]
        for name, (measure, sign) in measures.items()
        for label, runs in comparison.by_label.items()
    ]
    header = ["Method", "Measure", "Mean", "Std", "p", "Screening"]
    return Table("screening", "A whole run, with and without screening.", header, rows, keys=2)


def classifiers(screened: dict[str, list[Run]]) -> Table:
    rows: list[list[Cell]] = []
    for label, runs in screened.items():
        screens = [run.measures["screen"] for run in runs]
        rejected, accepted, failed = (
            sum(each[key] for screen in screens for each in screen["generations"])
            for key in ("rejected", "accepted", "failed")
        )
        trainings, training_s = (
            sum(s[key] for s in screens) for key in ("trainings", "training_s")
        )
        rows.append(
            [
                *(label, rejected / len(runs), 1 - failed / accepted if accepted else None),
                *(trainings / len(runs), 100 * training_s / (sum(map(total_s, runs)) or np.nan)),
                float(np.mean([(run.prepared or {}).get("simulations", 0) for run in runs])),
            ]
        )
    return Table(
        "classifiers",
        "The mean run's classifier. Precision is the share of accepted designs that were feasible.",
        ["Method", "Rejected", "Precision", "Trainings", "Training, % of CPU", "Uncharged runs"],
        rows,
    )


def precision(screened: dict[str, list[Run]], budget: int) -> Plot:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="Solver runs", ylabel="Precision", xlim=(0, budget))
    axes.grid(axis="y", alpha=0.3)
    for label, runs in screened.items():
        counts = [each for run in runs for each in run.measures["screen"]["generations"]]
        ends = np.minimum([each["simulations"] for each in counts], budget)
        accepted, failed = (
            np.histogram(ends, _BINS, (0, budget), weights=[each[key] for each in counts])[0]
            for key in ("accepted", "failed")
        )
        used = np.flatnonzero(accepted)
        shares = 1 - failed[used] / accepted[used]
        axes.plot((used + 0.5) * budget / _BINS, shares, ".-", label=literal(label))
    figure.legend(loc="outside right upper", frameon=False)
    return Plot("The classifier's precision as a run goes on, with the seeds pooled.", figure)


def _test(comparison: Comparison, runs: list[Run], measure: Measure, sign: int = 1) -> list[Cell]:
    """The signed-rank test against the same method unscreened: its p-value and its finding."""
    own = vars(runs[0].settings)
    plain = own | {"feasibility": "none", "feasibility_options": {}}
    twins = [each for each in comparison.by_label.values() if vars(each[0].settings) == plain]
    if own["feasibility"] == "none" or not twins:
        return [None, None]
    a, b = (sign * np.array([measure(run) for run in each], float) for each in (runs, twins[0]))
    if (p := wilcoxon(a, b)) >= ALPHA:
        return [p, "not significant"]
    differences = a[a != b] - b[a != b]
    return [p, "better" if np.sign(differences) @ ranks(np.abs(differences)) < 0 else "worse"]
