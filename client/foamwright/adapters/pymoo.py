"""pymoo, with each generation evaluated in parallel.

minimize(PymooProblem(problem), GA(pop_size=20), ("n_gen", 10))
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foamwright.adapters.aims import Aims, Sense
from foamwright.errors import require_extra
from foamwright.model import Floats
from foamwright.problem import Problem

require_extra("pymoo", "The pymoo adapter", "pymoo")

from pymoo.core.problem import Problem as Base  # noqa: E402


class PymooProblem(Base):  # type: ignore[misc]
    """F holds losses, so whatever is maximised is negated.

    G's first column is 1 for a design that failed, or else 0, and each limit has one more. To aim
    at other outputs than the problem does, give `objectives={"drag": "minimise", …}`.
    """

    def __init__(self, problem: Problem, objectives: Mapping[str, Sense] | None = None) -> None:
        self.problem = problem
        self._aims = Aims(problem, objectives)
        super().__init__(
            n_var=len(problem.variables),
            n_obj=len(self._aims.signs),
            n_ieq_constr=1 + len(problem.subject_to),
            xl=problem.lower.copy(),
            xu=problem.upper.copy(),
        )

    def _evaluate(self, x: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        results = self.problem.evaluate_many(x)
        out["F"] = np.array([self._aims.values(each) for each in results]) * self._aims.signs
        out["G"] = np.array([self._aims.violations(each) for each in results])
