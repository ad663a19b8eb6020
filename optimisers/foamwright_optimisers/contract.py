"""The ask/tell contract that every method keeps."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.space import Floats, Space

STATE_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Proposal:
    """A point to evaluate. Hand this very object back to `tell`.

    `x` lies in the box; `space.snap(x)` is the design that it stands for. `fidelity` is None for
    the run's own, or a key of `space.cheaper`, and then `cost` is its share of one evaluation.
    `notes` is JSON that is stored with the evaluation. `x` is a read-only copy, since the method
    learns from it after `tell`.
    """

    x: Floats
    fidelity: str | None = None
    cost: float = 1.0
    notes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "x", np.array(self.x, float))
        self.x.flags.writeable = False


@dataclass(frozen=True)
class Answer:
    """What came of a proposal.

        Answer(0.08)                            # one objective and no limits
        Answer.of([drag, -thickness], [lift - 0.8])
        Answer.infeasible("bad_mesh")

    `objectives` are all to be minimised, and a limit holds where its margin is 0 or more. A design
    that was solved has both, even if it breaks a limit. One that failed has neither.

    `value` is all that a method for one objective needs. It is the first objective of a feasible
    design. For any other it is inf, or the penalty where a protocol sets one.

    `cost` is what the budget was charged: 0 for a design that a known constraint refused, that a
    classifier screened out, or that was known already.
    """

    value: float
    feasible: bool = True
    reason: str = "converged"
    cost: float = 1.0
    objectives: tuple[float, ...] = ()
    margins: tuple[float, ...] = ()

    @classmethod
    def of(
        cls, objectives: Iterable[float], margins: Iterable[float] = (), cost: float = 1.0
    ) -> Self:
        """The answer for a solved design, which is feasible unless a margin is negative."""
        objectives = tuple(map(one_value, objectives))
        margins = tuple(map(one_value, margins))
        if not objectives:
            raise SettingError("Give at least one objective, or use Answer.infeasible.")
        if not all(map(math.isfinite, objectives + margins)):
            return cls.infeasible("diverged", cost)
        if min(margins, default=0) < 0:
            return cls(math.inf, False, "unmet_constraint", cost, objectives, margins)
        return cls(objectives[0], True, "converged", cost, objectives, margins)

    @classmethod
    def infeasible(cls, reason: str, cost: float = 1.0) -> Self:
        """The answer for a design that failed, or was never solved."""
        return cls(math.inf, False, reason, cost)

    @property
    def solved(self) -> bool:
        """Whether the solver did its work: the design is feasible, or only breaks a limit."""
        return self.feasible or self.reason == "unmet_constraint"


def one_value(value: Any) -> float:
    """An objective as a float, also from an array of one. None is NaN."""
    try:
        number = value.item() if hasattr(value, "item") else value
        return math.nan if number is None else float(number)
    except (TypeError, ValueError):
        raise SettingError(
            f"The objective is {reprlib.repr(value)}. Give one number, or None if the design is "
            "infeasible."
        ) from None


class Optimiser(ABC):
    """A minimiser whose caller owns the loop.

        optimiser = create("lsade", Space([-1, -1], [1, 1]), budget=150, seed=0)
        while proposals := optimiser.ask(4):
            for proposal in proposals:
                optimiser.tell(proposal, float(proposal.x @ proposal.x))

    The promises:

    - `ask(n)` gives at most n proposals, and never more than the budget can pay for. It gives
      none only while it waits for answers, or when the search is over.
    - Proposals may be answered in any order, and `ask` may be called while some are pending.
    - The seed and the sequence of calls decide every proposal: no clock, no global generator.
      So a run resumes by replay; see `save`.
    - Any answer may be infeasible, and all of them may be.

    A method implements `_ask` and `_tell`, and draws from `self.rng`. If it reads only an answer's
    `value`, it sees a design that breaks a limit as it sees one that failed.
    """

    #: True if the points proposed do not depend on `n`: the method has generations of its own,
    #: and a driver may ask for the whole of one.
    generational = False
    #: True if the method can search a space with more than one objective.
    takes_several_objectives = False
    #: Raised whenever the method's proposals change for a problem with one objective and no
    #: limits, asked one at a time. A study compares with stored runs only of the same revision.
    revision = "1"

    def __init__(self, space: Space, budget: float, seed: int = 0) -> None:
        if not 1 <= budget < math.inf:
            raise SettingError(f"The budget is {budget}. Give 1 or more evaluations.")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise SettingError(f"The seed is {seed!r}. Give a whole number, 0 or more.")
        if space.objectives > 1 and not self.takes_several_objectives:
            raise SettingError(
                f"{type(self).__name__} takes one objective, and this problem has "
                f"{space.objectives}. Use the default method, or keep one objective and turn the "
                "others into limits."
            )
        self.space = space
        self.budget = budget
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.spent = 0.0
        #: The unanswered proposals, each with its serial number.
        self.pending: dict[Proposal, int] = {}
        self._asked = 0
        self._calls: list[dict[str, Any]] = []

    @property
    def remaining(self) -> float:
        """The budget that is neither spent nor promised to a pending proposal."""
        return round(self.budget - self.spent - sum(each.cost for each in self.pending), 9)

    def ask(self, n: int = 1) -> list[Proposal]:
        if not isinstance(n, int | np.integer) or n < 1:
            raise SettingError(f"n is {n!r}. Ask for 1 or more proposals, as a whole number.")
        n = int(n)
        left = self.remaining
        proposals = []
        if left >= min([1.0, *self.space.cheaper.values()]):
            for proposal in self._ask(min(n, max(1, int(left)))):
                if not isinstance(proposal, Proposal) or proposal.x.shape != self.space.lower.shape:
                    raise OptimiserError(
                        f"{type(self).__name__}._ask gave {reprlib.repr(proposal)}. Give a list of "
                        f"Proposal(x), each x of the shape {self.space.lower.shape}."
                    )
                if proposal.cost <= left + 1e-9:
                    left -= proposal.cost
                    self.pending[proposal] = self._asked
                    self._asked += 1
                    proposals.append(proposal)
        self._calls.append({"ask": n, "points": [each.x.tolist() for each in proposals]})
        return proposals

    def tell(self, proposal: Proposal, answer: Answer | float | None) -> None:
        """Give an `Answer`, or just the value; None, NaN and infinities mean infeasible."""
        if not isinstance(proposal, Proposal) or proposal not in self.pending:
            raise OptimiserError(
                "This proposal is not pending. Tell each one from `ask` once, on its own: the very "
                "object, not a copy or its x."
            )
        answer = self._checked(answer, proposal.cost)
        self._calls.append({"tell": self.pending.pop(proposal), "answer": _as_json(answer)})
        self.spent += answer.cost
        self._tell(proposal, answer)

    def observe(self, design: ArrayLike, answer: Answer | float | None, cost: float = 0) -> None:
        """Give a design that the method did not propose, with its answer at the run's own
        fidelity, before or between asks. The budget is charged `cost`, not the answer's own."""
        x = np.array(design, float)
        if x.shape != self.space.lower.shape or not np.isfinite(x).all():
            raise SettingError(
                f"The known design is {reprlib.repr(design)}. Give {self.space.dimension} numbers."
            )
        if np.any((x < self.space.lower) | (x > self.space.upper)):
            raise SettingError(f"The known design {reprlib.repr(design)} is outside the bounds.")
        answer = replace(self._checked(answer, cost), cost=float(cost))
        self._calls.append({"observe": x.tolist(), "answer": _as_json(answer)})
        self.spent += answer.cost
        self._observe(self.space.snap(x), answer)

    def extend(self, budget: float) -> None:
        """Raise the budget to this total, and go on from here. Many methods pace themselves by
        their budget, so a replay begins with the first budget and extends it at the same call."""
        if not self.budget <= budget < math.inf:
            raise SettingError(f"The new budget is {budget}. Give {self.budget:g} or more.")
        self._calls.append({"extend": float(budget)})
        self.budget = budget

    def measures(self) -> dict[str, Any]:
        """JSON about the run so far, stored with it: a classifier's precision, say."""
        return {}

    def save(self) -> dict[str, Any]:
        """The conversation so far, as JSON for `restore`."""
        return {"format": STATE_FORMAT, "calls": list(self._calls)}

    def restore(self, state: Mapping[str, Any]) -> list[Proposal]:
        """Replay a saved conversation into a new optimiser with the same settings, which brings
        back everything, the random generator too. Returns the proposals still pending."""
        if state.get("format") != STATE_FORMAT:
            raise OptimiserError(f"The state has format {state.get('format')}, not {STATE_FORMAT}.")
        if self._calls:
            raise OptimiserError("This optimiser has been used. Restore into a new one.")
        asked: list[Proposal] = []
        for call in state["calls"]:
            if "tell" in call:
                self.tell(asked[call["tell"]], _from_json(call["answer"]))
            elif "observe" in call:
                self.observe(call["observe"], _from_json(call["answer"]), call["answer"]["cost"])
            elif "extend" in call:
                self.extend(call["extend"])
            else:
                asked += self.ask(call["ask"])
                if self._calls[-1] != call:
                    raise OptimiserError(
                        "The saved run went another way. Restore it with the method, space, "
                        "budget, seed and library versions that made it."
                    )
        return list(self.pending)

    @abstractmethod
    def _ask(self, n: int) -> list[Proposal]:
        """At most n new proposals. `ask` drops any that costs more than `remaining`."""

    @abstractmethod
    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        """Learn from an answer, which has already been added to `spent`."""

    def _observe(self, design: Floats, answer: Answer) -> None:  # noqa: B027
        """Learn from a design that the method did not propose. It is free to ignore it."""

    def _checked(self, given: Answer | float | None, cost: float) -> Answer:
        """A whole answer in Python's own numbers, since NumPy's would not go into JSON."""
        answer = given if isinstance(given, Answer) else Answer(one_value(given), cost=cost)
        value = one_value(answer.value)
        cost = float(answer.cost)
        objectives = tuple(map(one_value, answer.objectives))
        margins = tuple(map(one_value, answer.margins))
        if answer.feasible:
            objectives = objectives or (value,)
        if not all(map(math.isfinite, objectives + margins)):
            return Answer.infeasible("diverged" if answer.solved else answer.reason, cost)
        sizes = (len(objectives), len(margins))
        if objectives and sizes != (self.space.objectives, self.space.limits):
            raise SettingError(
                f"The answer has {sizes[0]} objectives and {sizes[1]} margins, but the space has "
                f"objectives={self.space.objectives} and limits={self.space.limits}. Give "
                "Answer.of(objectives, margins), with one number for each."
            )
        if answer.feasible:
            return Answer.of(objectives, margins, cost)
        value = value if math.isfinite(value) else math.inf
        return Answer(value, False, str(answer.reason), cost, objectives, margins)


def _as_json(answer: Answer) -> dict[str, Any]:
    return asdict(answer) | {
        "value": answer.value if answer.value < math.inf else None,
        "objectives": list(answer.objectives),
        "margins": list(answer.margins),
    }


def _from_json(fields: Mapping[str, Any]) -> Answer:
    value = math.inf if fields["value"] is None else fields["value"]
    return Answer(**{**fields, "value": value})
