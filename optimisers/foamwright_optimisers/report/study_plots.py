"""The figures that compare a study's methods on one problem."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from foamwright.model import pareto
from foamwright_optimisers.report import figures
from foamwright_optimisers.report.blocks import Plot, counted
from foamwright_optimisers.report.comparison import Comparison, Cost
from foamwright_optimisers.report.figures import line_style, literal, new_figure, styled
from foamwright_optimisers.space import Floats
from foamwright_optimisers.study.own_methods import is_own

_POINTS = 200
_MARKS_ON_A_CURVE = 5
#: More bands than this hide each other, so each method then gets a panel too.
_MOST_BANDS = 4
_PANELS_IN_A_ROW = 3


class _Curves(NamedTuple):
    """The quartiles of the runs' values, each (methods, points). NaN stands for no value."""

    limits: Floats
    lower: Floats
    median: Floats
    upper: Floats
    #: The medians, and the ends of the bands, that the vertical axis must show.
    late_medians: Floats
    last_quartiles: Floats
    is_logarithmic: bool


def convergence(comparison: Comparison, cost: Cost) -> list[Plot]:
    """All the methods together, and, if they are many, each in a panel with its spread."""
    curves = _curves(comparison, cost)
    by_budget = cost == "spent"
    name = "convergence" if by_budget else "convergence-by-cpu"
    axis = f"{comparison.unit.capitalize()}s" if by_budget else "CPU seconds, solver and method"
    what = "Hypervolume" if comparison.has_fronts else "Best value so far"
    by = f"{comparison.unit}s" if by_budget else "CPU time"
    caption = f"{what}, by {by}: the median of {counted(len(comparison.seeds), 'run')}"
    if len(comparison.seeds) == 1:
        return [_together(comparison, curves, axis, name, f"{what}, by {by}.", has_bands=False)]
    with_bands = f"{caption}, and a band between the quartiles."
    if len(comparison.labels) <= _MOST_BANDS:
        return [_together(comparison, curves, axis, name, with_bands, has_bands=True)]
    return [
        _together(comparison, curves, axis, name, f"{caption}.", has_bands=False),
        _panels(comparison, curves, axis, f"{name}-spread", f"{with_bands} The others are faint."),
    ]


def _curves(comparison: Comparison, cost: Cost) -> _Curves:
    if cost == "spent":
        budget = comparison.settings.budget
        limits = np.unique(np.linspace(1, budget, _POINTS).round())
        ends = np.full(len(comparison.labels), budget)
        is_logarithmic = False
    else:
        totals = [[trace.cpu_s for trace in each] for each in comparison.by_label.values()]
        ends = np.maximum(np.max(totals, axis=1), 1e-6)
        is_logarithmic = ends.max() > 10 * ends.min()
        spacing = np.geomspace if is_logarithmic else np.linspace
        limits = np.union1d(spacing(ends.min() / 20, ends.max(), _POINTS), ends)
    values = comparison.best_at(limits, cost)
    # Quartiles are values of runs, since an infinity cannot be interpolated.
    lower = np.quantile(values, 0.25, axis=0, method="lower")
    upper = np.quantile(values, 0.75, axis=0, method="higher")
    median = np.median(values, axis=0)
    is_drawn = np.isfinite(median) & (limits <= ends[:, None])
    lower, median, upper = np.where(is_drawn, [lower, median, upper], np.nan)
    # The early values are far worse than the rest, and would squash them into one line.
    is_late = limits >= ends[:, None] / 4
    is_last = limits == ends[:, None]
    last_quartiles = np.append(lower[is_last], upper[is_last])
    return _Curves(limits, lower, median, upper, median[is_late], last_quartiles, is_logarithmic)


@styled()
def _together(
    comparison: Comparison, curves: _Curves, axis: str, name: str, caption: str, *, has_bands: bool
) -> Plot:
    labels = [literal(label, 28) for label in comparison.labels]
    longest = max(len(line) for label in labels for line in label.splitlines())
    columns = max(1, min(len(labels), 4, 54 // (longest + 6)))
    lines = math.ceil(len(labels) / columns) * max(label.count("\n") + 1 for label in labels)
    figure = new_figure(2.5 + 0.15 * lines)
    axes = figure.add_subplot(xlabel=axis, ylabel=literal(comparison.measure))
    _frame(axes, curves, has_bands)
    handles = []
    for index, traces in enumerate(comparison.by_label.values()):
        median = curves.median[index]
        style = line_style(index)
        if is_own(traces[0].settings.method):
            style |= {"color": "black", "linewidth": 1.4, "zorder": 3}
        marks = _marks(median, index / len(labels))
        handles += axes.plot(curves.limits, median, markevery=marks, **style)
        if has_bands:
            _band(axes, curves, index, style["color"], 0.18)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, columnspacing=1.2)
    return Plot(name, caption, figure)


def _marks(curve: Floats, shift: float) -> list[int]:
    """Where a curve has its markers. Each curve has another `shift`, so that they stay apart."""
    drawn = np.flatnonzero(np.isfinite(curve))
    shares = (np.arange(_MARKS_ON_A_CURVE) + shift) / _MARKS_ON_A_CURVE
    return [int(drawn[int(share * len(drawn))]) for share in shares] if len(drawn) else []


@styled()
def _panels(comparison: Comparison, curves: _Curves, axis: str, name: str, caption: str) -> Plot:
    count = len(comparison.labels)
    rows = math.ceil(count / _PANELS_IN_A_ROW)
    figure = new_figure(0.5 + 0.85 * rows)
    grid = figure.add_gridspec(rows, _PANELS_IN_A_ROW)
    every = [np.column_stack([curves.limits, median]) for median in curves.median]
    for index, label in enumerate(comparison.labels):
        axes = figure.add_subplot(grid[index])
        _frame(axes, curves, has_bands=True)
        axes.add_collection(LineCollection(every, colors="0.85", linewidths=0.4, zorder=0.8))
        _band(axes, curves, index, figures.BLUE, 0.4)
        axes.plot(curves.limits, curves.median[index], color="black")
        axes.set_title(literal(label, 16), fontsize=7, pad=2, y=1)
        for each in (axes.xaxis, axes.yaxis):
            is_log = each.get_scale() == "log"
            each.set_major_locator(LogLocator(numticks=3) if is_log else MaxNLocator(3))
            each.set_minor_locator(NullLocator())
        is_lowest = index + _PANELS_IN_A_ROW >= count
        axes.tick_params(labelbottom=is_lowest, labelleft=index % _PANELS_IN_A_ROW == 0, length=2)
    figure.supxlabel(axis, fontsize=8)
    figure.supylabel(literal(comparison.measure), fontsize=8)
    return Plot(name, caption, figure)


def _frame(axes: Axes, curves: _Curves, has_bands: bool) -> None:
    quartiles = curves.last_quartiles if has_bands else np.empty(0)
    figures.fit_y_axis(axes, np.append(curves.late_medians, quartiles))
    if curves.is_logarithmic:
        axes.set(xscale="log", xlim=(curves.limits[0], curves.limits[-1]))
    else:
        axes.set_xlim(0, curves.limits[-1])
    axes.grid(axis="y")


def _band(axes: Axes, curves: _Curves, index: int, colour: str, alpha: float) -> None:
    """An infinite quartile takes the band to the edge of the axes."""
    finite = curves.median[np.isfinite(curves.median)]
    if not len(finite):
        return
    bottom, top = axes.get_ylim() if not axes.get_autoscaley_on() else (finite.min(), finite.max())
    lower = np.clip(curves.lower[index], bottom, top)
    upper = np.clip(curves.upper[index], bottom, top)
    axes.fill_between(curves.limits, lower, upper, color=colour, alpha=alpha, linewidth=0)


@styled()
def boxes(comparison: Comparison, budget: int) -> Plot:
    values = comparison.best_at(budget)
    columns = [column[np.isfinite(column)] for column in values.T]
    seeds = len(comparison.seeds)
    labels = [
        literal(label + (f" ({len(column)} of {seeds})" if len(column) < seeds else ""), 20)
        for label, column in zip(comparison.labels, columns, strict=True)
    ]
    lines = max(label.count("\n") + 1 for label in labels)
    figure = new_figure(0.7 + (0.08 + 0.12 * lines) * len(labels))
    axes = figure.add_subplot(xlabel=literal(comparison.measure))
    thin = {"linewidth": 0.6}
    axes.boxplot(
        columns,
        orientation="horizontal",
        tick_labels=labels,
        widths=0.6,
        showfliers=False,
        showcaps=False,
        boxprops=thin,
        whiskerprops=thin,
        medianprops={"color": "black", "linewidth": 1.4},
    )
    # A box of a few runs says little by itself.
    places = np.repeat(np.arange(1, len(columns) + 1), [len(column) for column in columns])
    axes.plot(np.concatenate(columns), places, ".", color=figures.BLUE, alpha=0.7)
    if figures.spans_decades(values):
        axes.set_xscale("log")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.invert_yaxis()
    axes.grid(axis="x")
    what = "Hypervolumes" if comparison.has_fronts else "Best values"
    caption = f"{what} after {comparison.spending(budget)}; a dot is a run."
    if np.isinf(values).any():
        caption += " Only runs with a feasible design are drawn; brackets tell how many those are."
    return Plot(f"boxes-{budget}", caption, figure)


@styled()
def fronts(comparison: Comparison) -> Plot:
    """For two objectives."""
    figure = new_figure(2.7 + 0.15 * math.ceil(len(comparison.labels) / 2))
    first, second = comparison.problem.objectives
    axes = figure.add_subplot(xlabel=literal(first.expression), ylabel=literal(second.expression))
    middles = np.argsort(comparison.best_at(np.inf), axis=0)[len(comparison.seeds) // 2]
    handles = []
    for index, traces in enumerate(comparison.by_label.values()):
        losses = comparison.losses(traces[middles[index]])
        values = losses[pareto.front(losses)] * comparison.problem.signs
        style = line_style(index)
        style["linestyle"] = "none"
        handles += axes.plot(*values.T, **style)
    axes.grid()
    labels = [literal(label, 22) for label in comparison.labels]
    figure.legend(handles, labels, loc="outside lower center", ncols=2)
    return Plot("fronts", "The last front of each method's median run.", figure)
