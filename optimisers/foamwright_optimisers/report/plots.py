"""Convergence plots and box plots."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foamwright_optimisers.report.blocks import Plot, literal
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.space import Floats

_DASHES = ("-", "--", ":", "-.")


def convergence(comparison: Comparison) -> Plot:
    budget = comparison.settings.budget
    budgets = np.unique(np.linspace(1, budget, 500).round())
    means = comparison.best_at(budgets).mean(axis=0)
    # The early values are far worse than the rest, and would squash them into one line.
    later = means[:, budgets >= budget / 4]
    figure, axes = _figure(comparison, later)
    for index, (label, curve) in enumerate(zip(comparison.labels, means, strict=True)):
        style = _DASHES[index // 10 % len(_DASHES)]
        curve[np.isinf(curve)] = np.nan
        axes.step(budgets, curve, style, where="post", color=f"C{index}", label=literal(label))
    if len(later := later[np.isfinite(later)]) and later.min() < later.max():
        scale = axes.yaxis.get_transform()
        low, high = scale.transform(np.array([later.min(), later.max()]))
        limits = np.array([low, high]) + np.array([-0.04, 0.04]) * (high - low)
        axes.set_ylim(*scale.inverted().transform(limits))
    axes.set(xlim=(0, budget), xlabel=comparison.unit.capitalize())
    figure.legend(loc="outside right upper", frameon=False)
    return Plot("Mean best value so far, from when every run has a feasible design.", figure)


def boxes(comparison: Comparison, budget: int) -> Plot:
    values = comparison.best_at(budget)
    figure, axes = _figure(comparison, values)
    columns = [column[np.isfinite(column)] for column in values.T]
    axes.boxplot(columns, showfliers=False, medianprops={"color": "C0"})
    for place, column in enumerate(columns, 1):  # A box of a few runs says little by itself.
        axes.plot(np.full(len(column), place), column, ".", color="C0", alpha=0.5)
    seeds = len(comparison.seeds)
    labels = [
        literal(label) + (f" ({len(column)} of {seeds})" if len(column) < seeds else "")
        for label, column in zip(comparison.labels, columns, strict=True)
    ]
    axes.set_xticks(range(1, len(labels) + 1), labels, rotation=30, ha="right")
    caption = f"Best values after {comparison.spending(budget)}; a dot is a run."
    if np.isinf(values).any():
        caption += " Only runs with a feasible design are drawn; brackets tell how many those are."
    return Plot(caption, figure)


def _figure(comparison: Comparison, shown: Floats) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    axes = figure.add_subplot(ylabel=literal(comparison.problem["objective"]))
    axes.grid(axis="y", alpha=0.3)
    if len(shown := shown[np.isfinite(shown)]) and 0 < 20 * shown.min() < shown.max():
        axes.set_yscale("log")
    return figure, axes
