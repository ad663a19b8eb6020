"""What an optimiser aims at: the problem's objective, or several of its outputs."""

import math
from collections.abc import Mapping
from typing import Literal

from foamwright.errors import RequestError
from foamwright.evaluation import Evaluation
from foamwright.problem import Problem

Sense = Literal["minimise", "maximise", "minimize", "maximize"]
_SIGNS = {"minimise": 1.0, "minimize": 1.0, "maximise": -1.0, "maximize": -1.0}


class Aims:
    def __init__(self, problem: Problem, objectives: Mapping[str, Sense] | None) -> None:
        if not isinstance(objectives, Mapping | None):
            raise RequestError(
                f"objectives is {objectives!r}. Give each output with its aim, as in "
                '{"drag": "minimise", "lift": "maximise"}.'
            )
        self._outputs = list(objectives or ())
        self.senses = list(objectives.values()) if objectives else [problem.sense]
        for name, sense in (objectives or {}).items():
            if name not in problem.outputs:
                outputs = ", ".join(problem.outputs)
                raise RequestError(f"{problem.name} has no output {name}. Choose from: {outputs}.")
            if sense not in _SIGNS:
                raise RequestError(
                    f'The aim for {name} is {sense!r}. Give "minimise" or "maximise".'
                )
        self.signs = [_SIGNS[sense] for sense in self.senses]

    def values(self, result: Evaluation) -> list[float]:
        """With their own signs; the worst there are if the design is infeasible."""
        if result.objective is None:
            return [sign * math.inf for sign in self.signs]
        for name in self._outputs:
            if not isinstance(result.outputs.get(name), int | float):
                raise RequestError(f"The output {name} is not one number, so it is no objective.")
        return [result.outputs[name] for name in self._outputs] or [result.objective]
