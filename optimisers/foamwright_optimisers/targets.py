"""What a run evaluates: a problem of the service, or a function in this process."""

import time
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from foamwright.model import (
    Evaluation,
    Objective,
    ProblemDescription,
    Reason,
    Result,
    Sense,
    State,
)
from foamwright_optimisers.contract import Answer, one_value
from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Bools, Floats, Space

_SENSES: dict[str, Sense] = {"minimise": "minimise", "maximise": "maximise"}


class Target(Protocol):
    description: ProblemDescription

    def admissible(self, designs: Floats) -> Bools:
        """Which of the (n, d) designs meet the known constraints."""

    def evaluate(self, designs: Floats, fidelity: str) -> Iterable[Result]:
        """Results in order, each as soon as it is there. A fault raises."""


class FunctionTarget:
    """A function of one design. It returns None, NaN or an infinity if the design is infeasible.

    target = FunctionTarget("bowl", lambda x: x @ x, Space([-1, -1], [1, 1]))

    If the space has several objectives or any limits, it returns the pair (objectives, margins),
    where a limit holds if its margin is 0 or more, or None if the design failed.

    An `exact` function is a formula, in which every digit of a design counts. For any other, two
    designs within rounding of each other are one.
    """

    def __init__(
        self,
        name: str,
        function: Callable[[Floats], Any],
        space: Space,
        sense: str = "minimise",
        *,
        exact: bool = False,
    ) -> None:
        spelt = _SENSES.get(sense.lower().replace("ize", "ise"))
        if spelt is None:
            raise SettingError(f"sense is {sense!r}. Give minimise or maximise.")
        self.exact = exact
        self._function = function
        self._space = space
        self.description = _describe(name, space, spelt)

    def admissible(self, designs: Floats) -> Bools:
        return self._space.admissible(designs)

    def evaluate(self, designs: Floats, fidelity: str) -> Iterable[Evaluation]:
        return (self._evaluate(design, fidelity) for design in designs)

    def _evaluate(self, design: Floats, fidelity: str) -> Evaluation:
        problem = self.description
        started = time.thread_time()
        answer = self._answer(self._function(np.array(design)))
        cpu_s = time.thread_time() - started
        names = [objective.expression for objective in problem.objectives]
        return Evaluation(
            id="",
            problem=problem.name,
            design=design.tolist(),
            fidelity=fidelity,
            state=State.DONE,
            reason=Reason(answer.reason),
            objectives=list(answer.objectives),
            margins=dict(zip(problem.subject_to, answer.margins, strict=False)),
            outputs=dict(zip(names, answer.objectives, strict=False)),
            iterations=0,
            cpu_s=cpu_s,
        )

    def _answer(self, returned: Any) -> Answer:
        sizes = (self._space.objectives, self._space.limits)
        if returned is None or sizes == (1, 0):
            return Answer.of([one_value(returned)])
        is_pair = isinstance(returned, tuple | list) and len(returned) == 2
        if not is_pair or (np.size(returned[0]), np.size(returned[1])) != sizes:
            raise SettingError(
                f"{self.description.name} gave {returned!r}. Give the pair (objectives, margins), "
                f"with {sizes[0]} and {sizes[1]} numbers, or None if the design failed."
            )
        return Answer.of(np.atleast_1d(returned[0]), np.atleast_1d(returned[1]))


def _describe(name: str, space: Space, sense: Sense) -> ProblemDescription:
    """The objectives are f, or f1, f2, …, and the margins g1, g2, …."""
    numbered = [f"f{number + 1}" for number in range(space.objectives)]
    return ProblemDescription(
        name=name,
        variables=space.variables,
        objectives=[Objective(each, sense) for each in (numbered if numbered[1:] else ["f"])],
        subject_to=[f"g{number + 1} >= 0" for number in range(space.limits)],
    )
