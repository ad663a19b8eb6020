"""What a run evaluates: a problem of the service, or a function in this process."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from foamwright_optimisers.contract import one_value
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Bools, Floats, Space

Evaluation = dict[str, Any]


class Target(Protocol):
    #: As `GET /v1/problems/{name}` gives it.
    description: dict[str, Any]

    def admissible(self, designs: Floats) -> Bools:
        """Which of the (n, d) designs meet the known constraints."""

    def evaluate(self, designs: Floats, fidelity: str) -> Iterable[Evaluation]:
        """Evaluations in order, each as soon as it has finished, as the service's JSON. A fault
        raises."""


class FunctionTarget:
    """A function of one design. It returns None, NaN or an infinity if the design is infeasible.

    target = FunctionTarget("bowl", lambda x: x @ x, Space([-1, -1], [1, 1]))
    """

    def __init__(
        self,
        name: str,
        function: Callable[[Floats], float | None],
        space: Space,
        sense: str = "minimise",
    ) -> None:
        if (spelt := sense.lower().replace("ize", "ise")) not in ("minimise", "maximise"):
            raise SettingError(f"sense is {sense!r}. Give minimise or maximise.")
        self._function, self._space = function, space
        bounds = zip(space.kinds, space.lower.tolist(), space.upper.tolist(), strict=True)
        self.description: dict[str, Any] = {
            "name": name,
            "variables": [
                {"name": f"x{number}", "kind": kind, "lower": lower, "upper": upper}
                for number, (kind, lower, upper) in enumerate(bounds, 1)
            ],
            "objective": "f",
            "sense": spelt,
            "fidelities": ["standard"],
        }

    def admissible(self, designs: Floats) -> Bools:
        return self._space.admissible(designs)

    def evaluate(self, designs: Floats, fidelity: str) -> Iterable[Evaluation]:
        return (self._evaluate(design, fidelity) for design in designs)

    def _evaluate(self, design: Floats, fidelity: str) -> Evaluation:
        started = time.thread_time()
        value = one_value(self._function(np.array(design)))
        objective = value if math.isfinite(value) else None
        return {
            "id": None,
            "problem": self.description["name"],
            "design": design.tolist(),
            "fidelity": fidelity,
            "state": "done",
            "feasible": objective is not None,
            "reason": "diverged" if objective is None else "converged",
            "objective": objective,
            "outputs": {} if objective is None else {"f": objective},
            "iterations": 0,
            "cpu_s": time.thread_time() - started,
            "cached": False,
        }
