"""Tells the variables that change nothing, from solves with each moved in turn."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from foamwright.model import Result
from foamwright_service.problems.fidelity import Fidelity
from foamwright_service.problems.problem import Problem
from foamwright_service.worker.attempt import Outcome


def trials(problem: Problem, fidelity: str) -> Iterator[tuple[str, Any, list[Any]]]:
    """Each variable that is worth a trial, its far bound, and the example with that value.

    A shape's variables are left out, since they move the mesh by construction.
    """
    variables = problem.variables
    example = problem.canonical([problem.example])[0]
    shaped = problem.fidelities[fidelity].shapes.variables
    for index, name in enumerate(problem.spec.variables):
        lower, upper = variables.lower[index], variables.upper[index]
        far = lower if example[index] - lower > upper - example[index] else upper
        moved = example.copy()
        moved[index] = far
        if name not in shaped:
            design = variables.named(moved)
            yield name, design[name], list(design.values())


def is_unchanged(fidelity: Fidelity, name: str, example: Result, moved: Outcome) -> bool:
    """Whether moving the variable `name` left the answer as it was. A new verdict is a change."""
    if moved.reason != example.reason:
        return False
    pairs = zip(_telling(fidelity, example, name), _telling(fidelity, moved, name), strict=True)
    return all(_is_close(before, after, noise_of(moved)) for before, after in pairs)


def noise_of(outcome: Outcome) -> float:
    """A change of the start fields alone moves a steady answer, within its stopping tolerance."""
    return 5e-3 if outcome.solution and outcome.solution.watched else 0.0


def _telling(fidelity: Fidelity, result: Result, name: str) -> list[Any]:
    """A variable that goes into the case must show in what the solver gives, not in a formula."""
    read = [value for key, value in result.outputs.items() if key in fidelity.readings]
    hides_some = len(read) < len(fidelity.readings)
    if read and not hides_some and name in fidelity.case_inputs:
        return read
    return [*result.outputs.values(), *result.objectives, *result.margins.values()]


def _is_close(before: Any, after: Any, noise: float) -> bool:
    if np.shape(before) != np.shape(after):
        return False
    return bool(np.abs(np.subtract(after, before)).max() <= noise * np.abs(before).max())
