"""From a design's outputs to its objectives, its margins and its verdict."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foamwright.model import Reason, Result
from foamwright_service.errors import ProblemError
from foamwright_service.problems.expressions import Expression
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.formulas import compute
from foamwright_service.problems.spec import OperatingPoint
from foamwright_service.problems.toml_file import FILE_NAME


@dataclass(frozen=True)
class Solution:
    """What solving a design gave. It is stored, so that other objectives can be put to it later.

    `settings` and `outputs` have an entry for each operating point, or one if there are none,
    and none if solving failed. `watched` lists the expressions that had to settle.
    """

    reason: Reason
    evidence: str
    settings: list[Values]
    outputs: list[Values]
    watched: list[str]


def result_of(fidelity: Fidelity, design: Values, solution: Solution) -> Result:
    """The result, apart from what it cost."""
    if not solution.outputs:
        return Result(reason=solution.reason, evidence=solution.evidence)
    values = values_of(fidelity, design, solution)
    objectives = [_one_number(fidelity, each, values) for each in fidelity.objectives]
    if not objectives:
        objectives = [_relative_error(list(fidelity.points.values()), solution.outputs)]
    margins = {limit.text: float(np.min(compute(limit, values))) for limit in fidelity.limits}
    for value in objectives:
        if not np.isfinite(value):
            return Result(reason=Reason.DIVERGED, evidence=f"The objective was {value}.")
    for text, margin in margins.items():
        if not np.isfinite(margin):
            return Result(reason=Reason.DIVERGED, evidence=f"The margin of {text} was {margin}.")
    broken = [f"{text} by {-margin:.3g}" for text, margin in margins.items() if margin < 0]
    breach = f"It misses {' and '.join(broken)}. " if broken else ""
    return Result(
        reason=Reason.UNMET_CONSTRAINT if broken else Reason.CONVERGED,
        evidence=breach + solution.evidence,
        objectives=objectives,
        margins=margins,
        outputs={
            name: np.asarray(values[name]).tolist()
            for name, output in fidelity.recipe.outputs.items()
            if not output.hidden
        },
    )


def values_of(fidelity: Fidelity, design: Values, solution: Solution) -> Values:
    """Everything that an objective may name.

    With operating points, outputs and whatever the points change are arrays over the points, and
    a point's name is its index.
    """
    at_points = [
        fidelity.values(design, settings) | {name: np.array(outputs[name]) for name in outputs}
        for settings, outputs in zip(solution.settings, solution.outputs, strict=True)
    ]
    if not fidelity.points:
        return at_points[0]
    values = at_points[0] | {name: index for index, name in enumerate(fidelity.points)}
    for name in fidelity.varying_by_point:
        values[name] = _over_points(name, [each[name] for each in at_points])
    return values


def _over_points(name: str, values: list[Any]) -> Any:
    if len({np.shape(value) for value in values}) > 1:
        raise ProblemError(f"{name} has another size at each operating point.", FILE_NAME)
    return np.array(values)


def _one_number(fidelity: Fidelity, objective: Expression, values: Values) -> float:
    value = np.asarray(compute(objective, values), float)
    if value.size != 1:
        remedy = "Choose a `column` or `component` for its outputs"
        if fidelity.points:
            remedy = f"Name an operating point, as in drag[{next(iter(fidelity.points))}]"
        raise ProblemError(
            f"the objective has {value.size} values, not one. {remedy}, or reduce it, as in "
            f"mean(…). They are {reprlib.repr(value.ravel().tolist())}.",
            FILE_NAME,
        )
    return float(value.item())


def _relative_error(points: Sequence[OperatingPoint], outputs: Sequence[Values]) -> float:
    """The relative RMS error of Tong et al., over every measurement at every point."""
    errors = []
    for point, found in zip(points, outputs, strict=True):
        for name, target in point.targets.items():
            size = np.size(found[name])
            if size != np.size(target):
                message = f"{name} has {size} values, but its target has {np.size(target)}."
                raise ProblemError(message, FILE_NAME)
            errors.append(np.ravel(found[name]) / np.ravel(target) - 1)
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
