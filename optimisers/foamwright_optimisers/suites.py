"""The BBOB suite, through `ioh`: `bbob-f8-10` is function 8 in 10 variables."""

import re
from typing import Any

from foamwright.errors import require_extra
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Floats, Space
from foamwright_optimisers.targets import FunctionTarget

FUNCTIONS = 24
#: Most functions hold a rotation, which takes cubic time to build.
MOST_VARIABLES = 640

_PROBLEM = re.compile(r"bbob[-_]f(\d{1,4})[-_](\d{1,9})d?(?:[-_]i(\d{1,4}))?", re.IGNORECASE)
_SUITE = re.compile(r"bbob[-_](\d{1,9})d?", re.IGNORECASE)


def members(name: str) -> list[str]:
    """The problems that a name stands for: all 24 for `bbob-10`, and else itself."""
    suite = _SUITE.fullmatch(name.strip())
    if not suite:
        return [name]
    return [f"bbob-f{function}-{suite[1]}" for function in range(1, FUNCTIONS + 1)]


def suite_problem(name: str) -> FunctionTarget | None:
    """The problem `bbob-fFUNCTION-DIMENSION[-iINSTANCE]`, or None if that is not the name's form.

    Its value is the distance above the optimum, so the least is 0.
    """
    match = _PROBLEM.fullmatch(name.strip())
    if not match:
        return None
    function, dimension, instance = map(int, match.groups(default="1"))
    if not (1 <= function <= FUNCTIONS and 2 <= dimension <= MOST_VARIABLES and instance >= 1):
        raise SettingError(
            f"There is no problem {name}. Give a function from f1 to f{FUNCTIONS}, 2 to "
            f"{MOST_VARIABLES} variables, and an instance from i1, as in bbob-f8-10-i2."
        )
    require_extra("suites", "BBOB", "ioh")
    import ioh

    problem: Any = ioh.get_problem(function, instance, dimension, ioh.ProblemClass.BBOB)
    optimum = problem.optimum.y

    def above_optimum(x: Floats) -> float:
        return float(problem(x) - optimum)

    full_name = f"bbob-f{function}-{dimension}" + (f"-i{instance}" if instance > 1 else "")
    space = Space(problem.bounds.lb, problem.bounds.ub)
    return FunctionTarget(full_name, above_optimum, space, exact=True)
