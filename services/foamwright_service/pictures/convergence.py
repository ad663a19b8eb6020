"""The picture that every problem with a solver has."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foamwright_service.casekit import Missing, picture
from foamwright_service.casekit.foamfile import Reals
from foamwright_service.casekit.style import GREEN, GREY, RED, literal
from foamwright_service.pictures.subject import StoredSubject
from foamwright_service.problems.formulas import compute

_MOST_WATCHED = 3
_RESIDUAL = "residual_"
_OBJECTIVE = "(objective)"  # in brackets, as an expression is, so that it is no output's name
_LARGEST = 1e100  # Matplotlib's scales overflow on what a diverging run can reach
_BESIDE: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "handlelength": 1}


@picture(needs="history")
def history(figure: Figure, subject: StoredSubject) -> None:
    """How the solver's values and residuals moved, up to the verdict."""
    record = subject.evaluation
    columns = {k: np.where(abs(v) < _LARGEST, v, np.nan) for k, v in subject.history.items()}
    columns = _unwatched_objective(subject, columns) | columns
    iterations = columns.pop("iteration")
    times = columns.pop("time")
    if not len(iterations):
        raise Missing("The solver's last try did not finish an iteration.")
    recipe = subject.fidelity.recipe
    is_transient = bool(recipe.convergence.transient or np.any(times % 1))
    steps = times if is_transient else iterations
    residuals = {
        k.removeprefix(_RESIDUAL): v for k, v in columns.items() if k.startswith(_RESIDUAL)
    }
    watched = [name for name in columns if not name.startswith(_RESIDUAL)]
    watched.sort(key=lambda name: _objective_number(subject, name) is None)
    watched = watched[:_MOST_WATCHED]
    figure.set_figheight(1.2 + 1.7 * (len(watched) + 1))
    panels = figure.subplots(len(watched) + 1, sharex=True, squeeze=False)[:, 0]
    colour = GREEN if record["objectives"] else RED

    for axes, name in zip(panels, watched, strict=False):
        unit = recipe.outputs[name].unit if name in recipe.outputs else ""
        label = name[1:-1] if name.startswith("(") else name  # an expression is in brackets
        axes.set_ylabel(literal(textwrap.fill(f"{label}, {unit}" if unit else label, 24)))
        has_settled = bool(record["objectives"]) and not is_transient
        _watched(axes, steps, columns[name], colour, has_settled, _reported(subject, name))
    _residuals(panels[-1], steps, residuals)
    for axes in panels:
        axes.grid(axis="y")
        axes.axvline(steps[-1], color=colour, linewidth=1, linestyle="--")
    label = _axis_label(subject, "time, s" if is_transient else "iteration", len(iterations))
    panels[-1].set(xlabel=label, xlim=(min(0, steps[0]), None))
    end = f"{steps[-1]:g} s" if is_transient else f"{steps[-1]:.0f}"
    verdict = f"{record['reason'].replace('_', ' ')} at {end}"
    panels[0].annotate(
        verdict,
        (steps[-1], 1),
        (-5, -2),
        xycoords=("data", "axes fraction"),
        textcoords="offset points",
        ha="right",
        va="top",
        color=colour,
        weight="bold",
    )
    evidence = textwrap.fill(record["evidence"] or "", 112, max_lines=2, placeholder=" …")
    panels[0].set_title(literal(evidence), color=GREY, fontsize=8.5)
    figure.align_ylabels()


def _axis_label(subject: StoredSubject, label: str, shown: int) -> str:
    if subject.point:
        count = len(subject.fidelity.points)
        return f"{label} (operating point {subject.point} of {count})"
    earlier = subject.evaluation["iterations"] - shown
    if earlier:
        return f"{label} (the last try; earlier ones took {earlier:,} iterations)"
    return label


def _objective_number(subject: StoredSubject, column: str) -> int | None:
    """Which objective a column holds, if any. Those over several operating points have none."""
    for number, aim in enumerate([] if subject.point else subject.fidelity.objectives):
        if column in (aim.text, f"({aim.text})", _OBJECTIVE):
            return number
    return None


def _reported(subject: StoredSubject, column: str) -> float | None:
    """The answer's value for a column. A mean or an extreme is not where its curve ends."""
    number = _objective_number(subject, column)
    if number is not None:
        reached = subject.evaluation["objectives"]
        return float(reached[number]) if reached else None
    values = subject.outputs.get(column)
    if values is None:
        return None
    value = values[-1] if subject.point else values
    return None if value.ndim else float(value)


def _unwatched_objective(subject: StoredSubject, columns: dict[str, Reals]) -> dict[str, Reals]:
    """A problem may watch other values than its objective, which can then follow from them."""
    fidelity = subject.fidelity
    known = {name: value for name, value in subject.values.items() if np.ndim(value) == 0} | columns
    if len(fidelity.objectives) != 1 or fidelity.points:
        return {}
    [aim] = fidelity.objectives
    if aim.text in fidelity.watched or not aim.is_elementwise:
        return {}
    if not (aim.names <= known.keys() and aim.names & columns.keys()):
        return {}
    return {_OBJECTIVE: compute(aim, known)}


def _watched(
    axes: Axes, steps: Reals, values: Reals, colour: str, has_settled: bool, reported: float | None
) -> None:
    steps = steps[np.isfinite(values)]
    values = values[np.isfinite(values)]
    if not len(values):
        return
    axes.plot(steps, values, label="at each step")
    if reported is None or math.isclose(reported, values[-1], rel_tol=1e-6):
        axes.plot(steps[-1], values[-1], "o", color=colour, markersize=5, zorder=3)
    else:
        axes.axhline(reported, color=colour, linewidth=1, label=f"reported,\n{reported:.5g}")
        axes.legend(**_BESIDE)
    axes.margins(y=0.25)
    later = values[len(values) // 10 :]
    typical = np.median(abs(values))
    if has_settled and 0 < 10 * np.ptp(later) < np.ptp(values):  # the start would flatten the rest
        axes.set_ylim(later.min() - np.ptp(later) / 2, later.max() + np.ptp(later) / 2)
    elif 0 < 1e3 * typical < abs(values).max():
        low, high = np.ceil(np.log10([abs(values[0]) or typical, abs(values).max()]))
        axes.set_yscale("symlog", linthresh=10 ** min(low, high - 2))
        ticks = 10 ** np.array([(min(low, high - 2) + high) // 2, high])
        axes.set_yticks([0, *ticks, *(-ticks if values.min() < 0 else [])])
        axes.minorticks_off()


def _residuals(axes: Axes, steps: Reals, residuals: dict[str, Reals]) -> None:
    axes.set(yscale="log", ylabel="initial residual")
    for name, values in residuals.items():
        shown = values > 0
        if shown.any():
            marker = "." if shown.sum() == 1 else ""
            axes.plot(
                steps[shown], values[shown], label=literal(name), linewidth=1.1, marker=marker
            )
    if axes.lines:
        columns = 1 + len(axes.lines) // 9
        axes.legend(**_BESIDE, ncols=columns)
