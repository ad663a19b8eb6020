"""Cheap test problems, evaluated in this process: `ackley-30`, `welded-beam`."""

import re
from collections.abc import Callable

import numpy as np

from foamwright_optimisers.design_problems import DESIGN_PROBLEMS
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Floats, Space
from foamwright_optimisers.suites import suite_problem
from foamwright_optimisers.targets import FunctionTarget

MOST_VARIABLES = 10_000


def ellipsoid(x: Floats) -> float:
    return float(np.arange(1, len(x) + 1) @ x**2)


def rosenbrock(x: Floats) -> float:
    return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


def ackley(x: Floats) -> float:
    bowl = -20 * np.expm1(-0.2 * np.sqrt(np.mean(x**2)))
    return float(bowl + np.e - np.exp(np.mean(np.cos(2 * np.pi * x))))


def griewank(x: Floats) -> float:
    return float(x @ x / 4000 + 1 - np.prod(np.cos(x / np.sqrt(np.arange(1, len(x) + 1)))))


#: name: (function, half the width of the box)
FUNCTIONS: dict[str, tuple[Callable[[Floats], float], float]] = {
    "ellipsoid": (ellipsoid, 5.12),
    "rosenbrock": (rosenbrock, 2.048),
    "ackley": (ackley, 32.768),
    "griewank": (griewank, 600.0),
}
_NAME = re.compile(rf"(shifted-)?({'|'.join(FUNCTIONS)})(?:-?(\d{{1,9}})d?)?")


def shift(dimension: int) -> Floats:
    """How far a shifted function is moved, in half-widths: spread evenly over ±0.5 by the golden
    ratio, which keeps every optimum in its box and depends on no random generator."""
    return np.asarray(np.arange(1, dimension + 1) * (1 + 5**0.5) / 2 % 1 - 0.5)


def cheap_problem(name: str) -> FunctionTarget | None:
    """One of `DESIGN_PROBLEMS` or of BBOB, or the problem `[shifted-]FUNCTION[-DIMENSION]`, whose
    dimension is 10 unless given and whose least value is 0. None for any other name."""
    spelt = name.strip().lower().replace("_", "-")
    if spelt in DESIGN_PROBLEMS:
        problem = DESIGN_PROBLEMS[spelt]
        return FunctionTarget(spelt, problem.function, problem.space)
    match = _NAME.fullmatch(spelt)
    if not match:
        return suite_problem(spelt)
    shifted = bool(match[1])
    kind = match[2]
    dimension = int(match[3] or 10)
    least = 2 if kind == "rosenbrock" else 1
    if not least <= dimension <= MOST_VARIABLES:
        raise SettingError(f"{name} has {dimension} variables. Give {least} to {MOST_VARIABLES:,}.")
    function, half = FUNCTIONS[kind]
    offset = shifted * half * shift(dimension)
    return FunctionTarget(
        f"{'shifted-' * shifted}{kind}-{dimension}",
        lambda x: function(x - offset),
        Space([-half] * dimension, [half] * dimension),
        exact=True,
    )
