"""The tables of a search's report. `winner` is the leader, or else the closest miss."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foamwright.model import Origin, ProblemDescription, Record
from foamwright_optimisers.report.blocks import Cell, Table
from foamwright_optimisers.runs import Run
from foamwright_optimisers.wording import NEAR, bound_reached, why_infeasible

_MOST_ROWS = 200


def _heading(winner: Record) -> str:
    return "Winner" if winner.feasible else "Closest"


def _confirmation(run: Run, record: Record) -> Record | None:
    return next((each for each in run.confirmations if each.design == record.design), None)


def _quantities(problem: ProblemDescription, record: Record | None) -> dict[str, float]:
    """The objectives, and then each number among the outputs, named with its unit."""
    if record is None or not record.objectives:
        return {}
    units = {each.name: f", {each.unit}" for each in problem.outputs if each.unit}
    names = [each.expression + units.get(each.expression, "") for each in problem.objectives]
    found = dict(zip(names, record.objectives, strict=True))
    for name, value in record.outputs.items():
        for index, number in _numbers(problem, value):
            found.setdefault(name + index + units.get(name, ""), number)
    return found


def _numbers(problem: ProblemDescription, value: Any) -> Iterator[tuple[str, float]]:
    """Each with its index, as an expression would write it."""
    if isinstance(value, int | float):
        yield "", float(value)
    elif isinstance(value, list):
        for place, item in enumerate(value):
            index = problem.points[place] if len(value) == len(problem.points) else place
            if isinstance(item, int | float):
                yield f"[{index}]", float(item)


def values(run: Run, winner: Record) -> Table:
    before = _quantities(run.problem, run.baseline)
    at_reference = _quantities(run.problem, _confirmation(run, winner))
    header = ["Quantity", _heading(winner)]
    if before:
        header = ["Quantity", "Baseline", _heading(winner), "Change"]
    if at_reference:
        header.append(f"{_heading(winner)} at reference")
    rows: list[list[Cell]] = []
    for name, value in list(_quantities(run.problem, winner).items())[:_MOST_ROWS]:
        row: list[Cell] = [name, value]
        if before:
            row = [name, before.get(name), value, _change(before.get(name), value)]
        if at_reference:
            row.append(at_reference.get(name))
        rows.append(row)
    caption = "The objectives, and then the outputs."
    return Table("values", caption, header, rows, digits=5)


def _change(was: float | None, now: float) -> str | None:
    return f"{100 * (now - was) / abs(was):+.2f}%" if was else None


def design(run: Run, winner: Record) -> Table:
    problem = run.problem
    named = problem.variables.named(winner.design)
    baseline = {}
    if run.baseline:
        baseline = problem.variables.named(run.baseline.design)
    rows: list[list[Cell]] = []
    for variable, value in zip(problem.variables, winner.design, strict=True):
        name = f"{variable.name}, {variable.unit}" if variable.unit else variable.name
        before = [_as_typed(baseline[variable.name])] if baseline else []
        span = None if variable.options else f"{variable.lower:g} to {variable.upper:g}"
        rows.append([name, *before, named[variable.name], span, bound_reached(variable, value)])
    header = [
        "Variable",
        *(["Baseline"] if baseline else []),
        _heading(winner),
        "Range",
        "Lies at its",
    ]
    caption = "The design, with every digit."
    if any(row[-1] for row in rows):
        caption += " Where a variable is at a bound, a wider range may hold a better design."
    else:
        header.pop()
        rows = [row[:-1] for row in rows]
    return Table("design", caption, header, rows, digits=17)


def _as_typed(value: float | str) -> str:
    """Without the rounding error of a value such as the middle of a range."""
    return value if isinstance(value, str) else f"{value:.14g}"


def margins(run: Run, winner: Record) -> Table:
    solved = [x for x in run.records if x.margins and x.origin is not Origin.REPEAT]
    columns = {"Baseline": run.baseline, _heading(winner): winner}
    columns[f"{_heading(winner)} at reference"] = _confirmation(run, winner)
    shown = {heading: record for heading, record in columns.items() if record and record.margins}
    rows: list[list[Cell]] = []
    for limit in run.problem.subject_to:
        every = np.array([record.margins[limit] for record in solved])
        state = "holds"
        if winner.margins[limit] < 0:
            state = "is broken"
        elif winner.margins[limit] <= NEAR * np.ptp(np.quantile(every, [0.05, 0.95])):
            state = "binds"
        cells = [record.margins[limit] for record in shown.values()]
        rows.append([limit, *cells, state, f"{np.mean(every < 0):.0%}"])
    caption = (
        "By how much each limit holds; a negative margin breaks it. A limit binds if its margin is "
        f"within {NEAR:.0%} of the range that the search met."
    )
    return Table("margins", caption, ["Limit", *shown, "State", "Designs that break it"], rows)


def front(run: Run) -> Table:
    every = run.front
    places = np.unique(np.linspace(0, len(every) - 1, _MOST_ROWS).round().astype(int)).tolist()
    winner = run.leader
    rows: list[list[Cell]] = []
    for place, record in enumerate(every):
        if place in places or record is winner:
            name = f"{place + 1}, the winner" if record is winner else str(place + 1)
            rows.append([name, *record.objectives, *run.named(record).values()])
    caption = f"The front's {len(every):,} designs."
    if len(rows) < len(every):
        caption = f"{len(rows)} of the front's {len(every):,} designs, evenly chosen."
    objectives = [each.expression for each in run.problem.objectives]
    header = ["Design", *objectives, *run.problem.variables.names]
    return Table("front", caption, header, rows, digits=8)


def confirmations(run: Run) -> Table:
    searched = {tuple(x.design): x for x in run.records if x.fidelity == run.settings.fidelity}
    names = {tuple(record.design): f"Front, {n}" for n, record in enumerate(run.front, 1)}
    if run.leader:
        names[tuple(run.leader.design)] = "Winner"
    rows: list[list[Cell]] = []
    for confirmed in run.confirmations:
        key = tuple(confirmed.design)
        outcome = "feasible" if confirmed.feasible else why_infeasible(confirmed)
        for index, objective in enumerate(run.problem.objectives):
            was = searched[key].objectives[index]
            now = confirmed.objectives[index] if confirmed.objectives else None
            change = None if now is None else _change(was, now)
            rows.append(
                [names.get(key, "Another"), objective.expression, was, now, change, outcome]
            )
    header = ["Design", "Objective", f"At {run.settings.fidelity}", "At reference", "Difference"]
    caption = "Designs that were solved again at reference, the slow recipe."
    return Table("confirmations", caption, [*header, "Verdict"], rows, digits=6, keys=2)


def cost(run: Run, elapsed_s: float | None) -> Table:
    rows: list[list[Cell]] = [["CPU time of the solves", _duration(run.standings.cpu_s)]]
    own_s = sum(record.own_s for record in run.records)
    if own_s:
        rows.append(["CPU time of the method", _duration(own_s)])
    if run.confirmations:
        confirming_s = sum(each.cpu_s for each in run.confirmations)
        rows.append(["CPU time of confirming", _duration(confirming_s)])
    if elapsed_s is not None:
        rows.append(["Time from start to end", _duration(elapsed_s)])
    stored = sum(record.origin is Origin.STORED for record in run.records)
    if stored:
        rows.append(["Stored designs, learnt for free", f"{stored:,}"])
    rows.append(["Designs charged", f"{run.spent:,.10g}"])
    return Table("cost", "What it took.", ["Item", "Amount"], rows)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
