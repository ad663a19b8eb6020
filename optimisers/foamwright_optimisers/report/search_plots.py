"""The figures of a search's report."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from foamwright.model import Reason, Record
from foamwright_optimisers.report import figures
from foamwright_optimisers.report.blocks import Plot
from foamwright_optimisers.report.comparison import Comparison
from foamwright_optimisers.report.figures import BLUE, PAGE, RED, literal, new_figure, styled
from foamwright_optimisers.runs import Run

#: More points than this are drawn as one image, which keeps the file small.
_MOST_VECTOR_POINTS = 1000
_MOST_PAIRS = 6
_MOST_BARS = 10
_LEAST_SHARE = 0.005

_FEASIBLE = {"label": "Feasible", "marker": ".", "color": "0.55", "markersize": 5}
_UNMET = {"label": "Breaks a limit", "marker": "x", "color": "#E69F00", "markersize": 3}
_FRONT = {"label": "Front", "marker": "o", "color": BLUE}
_LEADER = {"label": "Winner", "marker": "*", "color": "black", "markersize": 9, "clip_on": False}
_BASELINE = {"label": "Baseline", "marker": "s", "color": RED, "markersize": 5}


def _dots(axes: Axes, points: Sequence[Sequence[float]], style: Mapping[str, Any]) -> None:
    if points:
        is_many = len(points) > _MOST_VECTOR_POINTS
        axes.plot(*np.transpose(points), linestyle="none", rasterized=is_many, **style)


def _with_reason(run: Run, reason: Reason) -> list[Record]:
    return [x for x in run.records if x.reason is reason and x.fidelity == run.settings.fidelity]


@styled()
def convergence(run: Run, unit: str) -> Plot:
    """For one objective. `unit` names what the budget counts."""
    figure = new_figure(3, PAGE)
    axes = figure.add_subplot(xlabel=unit, ylabel=literal(run.problem.objective))
    spent = np.cumsum([record.cost for record in run.records])
    spent_by = {id(record): each for record, each in zip(run.records, spent, strict=True)}

    def points(records: Sequence[Record]) -> list[tuple[float, float]]:
        return [(spent_by[id(record)], record.objectives[0]) for record in records]

    feasible = points(_with_reason(run, Reason.CONVERGED))
    unmet = points(_with_reason(run, Reason.UNMET_CONSTRAINT))
    _dots(axes, feasible, _FEASIBLE)
    _dots(axes, unmet, _UNMET)
    best = run.best_at(spent)
    if feasible:
        drawn = np.where(np.isfinite(best), best, np.nan)
        axes.step(spent, drawn, where="post", color=BLUE, linewidth=1.5, label="Best so far")
    # The worst designs would squash the good ones into a line.
    losses = np.sort([run.sign * value for _, value in feasible or unmet])
    shown = [run.sign * losses[0], run.sign * losses[int(0.8 * len(losses))]]
    if run.baseline and run.baseline.objectives:
        shown.append(run.baseline.objectives[0])
        axes.axhline(shown[-1], color=RED, linestyle="--", label="Baseline")
    _dots(axes, points([run.leader] if run.leader else []), _LEADER)
    failed = [spent_by[id(record)] for record in run.records if record.reason.is_failure]
    along_the_foot = {"marker": "|", "color": "black", "transform": axes.get_xaxis_transform()}
    _dots(axes, [(each, 0.012) for each in failed], along_the_foot | {"label": "Failed"})
    figures.fit_y_axis(axes, np.array(shown))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=6)
    caption = "Each design's value, in the order of the search."
    bottom, top = axes.get_ylim()
    hidden = sum(not bottom <= value <= top for _, value in feasible + unmet)
    if hidden:
        caption += f" Off the scale, and not drawn: {hidden:,}."
    return Plot("convergence", caption, figure)


@styled()
def hypervolume(run: Run, unit: str) -> Plot:
    comparison = Comparison([run])
    spent = np.linspace(0, run.spent, 400)
    figure = new_figure(2.2, PAGE)
    axes = figure.add_subplot(xlabel=unit, ylabel="Hypervolume")
    axes.plot(spent, comparison.best_at(spent)[0, 0], color=BLUE, linewidth=1.5)
    axes.grid(axis="y")
    caption = "The hypervolume of the front, which levels off as the front settles."
    return Plot("hypervolume", caption, figure)


@styled()
def front(run: Run) -> Plot:
    """For several objectives: a panel for each pair."""
    names = [each.expression for each in run.problem.objectives]
    pairs = list(itertools.combinations(range(len(names)), 2))[:_MOST_PAIRS]
    columns = min(3, len(pairs))
    rows = -(-len(pairs) // columns)
    figure = new_figure(3.6 if len(pairs) == 1 else 0.3 + 2.3 * rows, PAGE)
    baselines = [run.baseline] if run.baseline and run.baseline.objectives else []
    layers: list[tuple[Sequence[Record], Mapping[str, Any]]] = [
        (_with_reason(run, Reason.CONVERGED), _FEASIBLE),
        (_with_reason(run, Reason.UNMET_CONSTRAINT), _UNMET),
        (run.front, _FRONT),
        (baselines, _BASELINE),
        ([run.leader] if run.leader else [], _LEADER),
    ]
    for number, (first, second) in enumerate(pairs, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set(xlabel=literal(names[first]), ylabel=literal(names[second]))
        for records, style in layers:
            _dots(axes, [(x.objectives[first], x.objectives[second]) for x in records], style)
        if len(run.front) > 1:
            ends = np.array([each.objectives for each in run.front + baselines])
            low = ends.min(axis=0) - 0.15 * np.ptp(ends, axis=0)
            high = ends.max(axis=0) + 0.15 * np.ptp(ends, axis=0)
            if (low < high).all():
                axes.set(xlim=(low[first], high[first]), ylim=(low[second], high[second]))
        axes.grid()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return Plot("front", "The front, and the other designs near it.", figure)


@styled()
def shares(output: Mapping[str, Any]) -> Plot:
    """Of one output, as `insight.sensitivities_of` gives it."""
    largest = sorted(output["shares"], key=output["shares"].get, reverse=True)[:_MOST_BARS]
    largest[1:] = [name for name in largest[1:] if output["shares"][name] >= _LEAST_SHARE]
    arrows = {1: " ↑", -1: " ↓", 0: ""}
    labels = [literal(name, 20) + arrows[output["trends"][name]] for name in largest]
    figure = new_figure(0.55 + 0.2 * len(largest))
    axes = figure.add_subplot(xlabel="Share of the variation")
    axes.barh(range(len(largest)), [output["shares"][name] for name in largest], color=BLUE)
    axes.set_yticks(range(len(largest)), labels)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="x")
    caption = f"{output['name']}. The model's fit is {output['trust']}: R² = {output['r2']:.2f}."
    return Plot(f"shares-{output['name']}", caption, figure)
