"""What a method is told of a failed call, under `count = "calls"`."""

import math

from foamwright.model import ProblemDescription
from foamwright_optimisers import published


def penalty_on(problem: ProblemDescription, given: float | None) -> float | None:
    """The penalty in the problem's own sign: the user's, or else the published one, if any.

    No number is a safe default, since nothing says how bad a problem's feasible values can be.
    """
    if len(problem.objectives) > 1:
        return None
    if given is None and published.is_the_benchmark(problem):
        return published.PENALTY
    return given


def failure_score(problem: ProblemDescription, given: float | None, best: float) -> float:
    """The value to minimise that stands for a failure, or inf if it is simply infeasible.

    `best` is the lowest value to minimise so far, and inf before any. A penalty that equals or
    beats it would draw the method towards failures, and so is not used. The published rule
    is kept to the letter: a first design with ζ above 1.0 does not suspend it.
    """
    penalty = penalty_on(problem, given)
    if penalty is None:
        return math.inf
    score = problem.objectives[0].sign * penalty
    looks_good = score <= best < math.inf
    if looks_good and penalty != penalty_on(problem, None):
        return math.inf
    return score
