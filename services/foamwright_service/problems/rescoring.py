"""Whether a stored solution still answers, after an edit of the objectives or the limits.

A steady run stops once what it watches has settled. So its outputs can serve a new objective only
if that has settled too.
"""

import numpy as np

from foamwright.model import Reason, Result
from foamwright_service.errors import ProblemError
from foamwright_service.problems import scoring
from foamwright_service.problems.expressions import Expression
from foamwright_service.problems.fidelity import Fidelity, Values
from foamwright_service.problems.formulas import compute
from foamwright_service.problems.scoring import Solution

# An expression of settled outputs counts as settled unless it magnifies their error more than
# this. A ratio doubles it and a cube triples it; a small difference of large values does worse.
_MOST_MAGNIFICATION = 4.5
_NUDGE = 1e-6


def rescored(fidelity: Fidelity, design: Values, solution: Solution) -> Result | None:
    """The result under the problem's present objectives, or None if it must be solved again."""
    if solution.reason == Reason.NOT_CONVERGED:
        # What did not settle may be something that nobody asks for any more.
        is_valid = set(solution.watched) <= fidelity.watched.keys()
        return scoring.result_of(fidelity, design, solution) if is_valid else None
    try:
        if solution.watched and not _has_settled(fidelity, design, solution):
            return None
        return scoring.result_of(fidelity, design, solution)
    except ProblemError:  # A worker will report it as the fault that it is.
        return None


def _has_settled(fidelity: Fidelity, design: Values, solution: Solution) -> bool:
    unwatched = [each for text, each in fidelity.watched.items() if text not in solution.watched]
    for settings, outputs in zip(solution.settings, solution.outputs, strict=True):
        values = fidelity.values(design, settings)
        values |= {name: np.array(value) for name, value in outputs.items()}
        for expression in unwatched:
            read = expression.names & outputs.keys()
            if not read <= set(solution.watched):
                return False
            if not _magnification(expression, values, read) <= _MOST_MAGNIFICATION:
                return False
    return True


def _magnification(expression: Expression, values: Values, outputs: set[str]) -> float:
    """The relative condition number, Σ |x ∂f/∂x| / |f| over every output x, by differences."""
    value = np.asarray(compute(expression, values), float)
    change = 0.0
    for name in outputs:
        for index in np.ndindex(values[name].shape):
            nudged = values[name].copy()
            nudged[index] *= 1 + _NUDGE
            moved = compute(expression, values | {name: nudged})
            change += float(np.max(np.abs(moved - value)))
    size = float(np.max(np.abs(value)))
    if not change:
        return 0.0
    return change / _NUDGE / size if size else np.inf
