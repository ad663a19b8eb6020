"""What an optimiser aims at: the problem's objectives or some of its outputs, and its limits."""

import math
from collections.abc import Mapping
from typing import Literal

from foamwright.errors import RequestError
from foamwright.evaluation import Evaluation
from foamwright.problem import Problem

Sense = Literal["minimise", "maximise", "minimize", "maximize"]
_SIGNS = {"minimise": 1.0, "minimize": 1.0, "maximise": -1.0, "maximize": -1.0}


class Aims:
    def __init__(self, problem: Problem, objectives: Mapping[str, Sense] | None = None) -> None:
        if not isinstance(objectives, Mapping | None):
            raise RequestError(
                f"objectives is {objectives!r}. Give each output with its aim, as in "
                '{"drag": "minimise", "lift": "maximise"}.'
            )
        for name, sense in (objectives or {}).items():
            if name not in problem.outputs:
                outputs = ", ".join(problem.outputs)
                raise RequestError(f"{problem.name} has no output {name}. Choose from: {outputs}.")
            if sense not in _SIGNS:
                raise RequestError(
                    f'The aim for {name} is {sense!r}. Give "minimise" or "maximise".'
                )
        self._outputs = list(objectives or ())
        self.limits = problem.subject_to
        self.signs = problem.info.signs
        if objectives:
            self.signs = [_SIGNS[sense] for sense in objectives.values()]

    def values(self, result: Evaluation) -> list[float]:
        """With their own signs, also where a limit is broken. A failure has the worst values."""
        if not result.objectives:
            return [sign * math.inf for sign in self.signs]
        for name in self._outputs:
            if not isinstance(result.outputs.get(name), int | float):
                raise RequestError(f"The output {name} is not one number, so it is no objective.")
        return [result.outputs[name] for name in self._outputs] or result.objectives

    def violations(self, result: Evaluation) -> list[float]:
        """1 if the design has no outputs, or else 0; then by how much it breaks each limit.

        None is above 0 for a feasible design. A failure breaks every limit without bound, so that
        it ranks below any design that was solved.
        """
        if not result.objectives:
            return [1.0] + [math.inf] * len(self.limits)
        return [0.0] + [-result.margins[limit] for limit in self.limits]
