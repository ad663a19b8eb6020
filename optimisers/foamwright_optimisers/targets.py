"""What a run evaluates: a problem of the service, or a function in this process."""

import time
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from foamwright_optimisers.contract import Answer, one_value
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

    If the space has several objectives or any limits, it returns the pair (objectives, margins),
    where a limit holds if its margin is 0 or more, or None if the design failed.
    """

    def __init__(
        self,
        name: str,
        function: Callable[[Floats], Any],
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
        if space.objectives > 1 or space.limits:
            names = [f"f{number + 1}" for number in range(space.objectives)]
            self.description["objectives"] = [
                {"expression": name, "sense": spelt} for name in (names if names[1:] else ["f"])
            ]
            self.description["subject_to"] = [f"g{n + 1} >= 0" for n in range(space.limits)]

    def admissible(self, designs: Floats) -> Bools:
        return self._space.admissible(designs)

    def evaluate(self, designs: Floats, fidelity: str) -> Iterable[Evaluation]:
        return (self._evaluate(design, fidelity) for design in designs)

    def _evaluate(self, design: Floats, fidelity: str) -> Evaluation:
        started = time.thread_time()
        returned = self._function(np.array(design))
        if returned is not None and "objectives" in self.description:
            objectives, margins = returned
            answer = Answer.of(np.atleast_1d(objectives), np.atleast_1d(margins))
        else:
            answer = Answer.of([one_value(returned)])
        objective = answer.value if answer.feasible and self._space.objectives == 1 else None
        limits = self.description.get("subject_to", [])
        return {
            "id": None,
            "problem": self.description["name"],
            "design": design.tolist(),
            "fidelity": fidelity,
            "state": "done",
            "feasible": answer.feasible,
            "reason": answer.reason,
            "objectives": list(answer.objectives),
            "margins": dict(zip(limits, answer.margins, strict=answer.solved)),
            "objective": objective,
            "outputs": {} if objective is None else {"f": objective},
            "iterations": 0,
            "cpu_s": time.thread_time() - started,
            "cached": False,
        }
