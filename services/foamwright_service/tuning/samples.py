"""The designs that tuning solves. They depend on the problem alone, so that it can resume."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foamwright.model import Floats
from foamwright_service.fast.start import Feature, spelt
from foamwright_service.problems.fidelity import Values
from foamwright_service.problems.problem import Problem

_CANDIDATES = 8
_DRAWN_AT_ONCE = 400
_FRUITLESS_DRAWS = 50


@dataclass(frozen=True)
class Sample:
    """One design at one operating point."""

    design: Values
    settings: Values


def baseline(problem: Problem) -> Sample:
    return _sample(problem, problem.canonical([problem.example])[0], 0)


def for_learning(problem: Problem) -> Iterator[Sample]:
    return _spread(problem, seed=1)


def for_checking(problem: Problem) -> Iterator[Sample]:
    return _spread(problem, seed=2)


def _spread(problem: Problem, seed: int) -> Iterator[Sample]:
    """Of a few random designs, each is the furthest from those before it (Mitchell's best
    candidate). That also reaches the edges of the bounds, where optimisers go."""
    variables = problem.variables
    chosen = [problem.canonical([problem.example])[0]]
    stream = _admissible(problem, seed)
    for number in itertools.count(1):
        candidates = np.array(list(itertools.islice(stream, _CANDIDATES)))
        if not len(candidates):
            return
        gaps = (candidates[:, None] - np.array(chosen)) / (variables.upper - variables.lower)
        chosen.append(candidates[(gaps**2).sum(axis=2).min(axis=1).argmax()])
        yield _sample(problem, chosen[-1], number)


def features(problem: Problem) -> list[Feature]:
    """The variables, and the settings in which the operating points differ."""
    found = []
    for name, variable in problem.spec.variables.items():
        if variable.options:
            found += [Feature(name=name, option=str(n)) for n in range(len(variable.options))]
        else:
            found.append(Feature(name=name, lower=variable.lower, upper=variable.upper))
    standard = problem.fidelities["standard"]
    points = [standard.recipe.settings | point.settings for point in standard.points.values()]
    for name in points[0] if points else []:
        values = [point[name] for point in points]
        options = dict.fromkeys(map(spelt, values))
        numbers = [value for value in values if isinstance(value, int | float)]
        if len(numbers) == len(values) and min(numbers) < max(numbers):
            found.append(Feature(name=name, lower=min(numbers), upper=max(numbers)))
        elif len(options) > 1:
            found += [Feature(name=name, option=option) for option in options]
    return found


def _admissible(problem: Problem, seed: int) -> Iterator[Floats]:
    """It ends if the known constraints leave next to nothing."""
    random = np.random.default_rng(seed)
    variables = problem.variables
    # Each whole number gets an equal share.
    margin = np.where(variables.discrete, 0.499, 0)
    fruitless = 0
    while fruitless < _FRUITLESS_DRAWS:
        size = (_DRAWN_AT_ONCE, len(variables.lower))
        drawn = random.uniform(variables.lower - margin, variables.upper + margin, size)
        designs = problem.canonical(np.clip(drawn, variables.lower, variables.upper))
        designs = designs[problem.admissible(designs)]
        fruitless = 0 if len(designs) else fruitless + 1
        yield from designs


def _sample(problem: Problem, design: Floats, number: int) -> Sample:
    points = list(problem.fidelities["standard"].points.values())
    settings = points[number % len(points)].settings if points else {}
    return Sample(problem.variables.numbered(design), dict(settings))
