"""Which variables matter to a run's objectives, limits and outputs."""

from typing import Any

import numpy as np

from foamwright.model import Origin, ProblemDescription, Record
from foamwright_optimisers.runs import Run
from foamwright_optimisers.space import Floats, Space

_MOST_QUANTITIES = 16


def sensitivities_of(run: Run) -> dict[str, Any] | None:
    """As JSON, from the designs that were solved at the run's fidelity. None if there are none.

    `r2` says how well a model predicts designs that it was not fitted to. Each of the `shares` is
    a variable's total Sobol index, and its trend is 1, −1 or 0; there are none without trust.
    """
    records = list(run.records)  # Another thread may be adding to them.
    if run.analysis[0] != len(records):
        run.analysis = (len(records), _sensitivities(run, records))
    found: dict[str, Any] | None = run.analysis[1]
    return found


def _sensitivities(run: Run, records: list[Record]) -> dict[str, Any] | None:
    # SciPy's optimisers are slow to import.
    from foamwright_optimisers.sensitivity import sensitivities

    solved = [
        record
        for record in records
        if record.reason.is_solved
        and record.fidelity == run.settings.fidelity
        and record.origin is not Origin.REPEAT
    ]
    if not solved:
        return None
    names = run.problem.variables.names
    designs = np.array([record.design for record in solved])
    found = sensitivities(
        Space.from_description(run.problem), designs, _columns(run.problem, solved)
    )
    outputs = [
        {
            "name": each.output,
            "r2": each.r2,
            "trust": each.trust,
            "shares": dict(zip(names, each.shares, strict=False)),
            "trends": dict(zip(names, each.trends, strict=False)),
        }
        for each in found
    ]
    return {"evaluations": len(solved), "outputs": outputs}


def _columns(problem: ProblemDescription, records: list[Record]) -> dict[str, Floats]:
    """The objectives, then each output that is a number, or one number for each operating point,
    and then the margins of the limits that say something more."""
    rows = [_quantities(problem, record) for record in records]
    columns: dict[str, Floats] = {}
    for name in rows[0]:
        column = np.array([row.get(name, np.nan) for row in rows], float)
        is_margin = name in problem.subject_to
        if not (is_margin and any(_is_shifted(column, other) for other in columns.values())):
            columns[name] = column
    return dict(list(columns.items())[:_MOST_QUANTITIES])


def _quantities(problem: ProblemDescription, record: Record) -> dict[str, float]:
    expressions = [objective.expression for objective in problem.objectives]
    quantities = dict(zip(expressions, record.objectives, strict=True))
    for name, value in record.outputs.items():
        if isinstance(value, int | float):
            quantities[name] = value
        elif isinstance(value, list) and len(value) == len(problem.points):
            for point, each in zip(problem.points, value, strict=True):
                quantities[f"{name}[{point}]"] = each
    return quantities | record.margins


def _is_shifted(margin: Floats, other: Floats) -> bool:
    """Whether a margin is only another quantity's distance from a constant."""
    spread = min(np.ptp(margin - other), np.ptp(margin + other))
    return bool(spread <= 1e-9 * np.ptp(margin))
