"""The ask/tell contract that every method keeps."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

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

    `value` is always to be minimised. For an infeasible design it is inf, or the penalty where a
    protocol sets one. `cost` is what the budget was charged: 0 for a design that a known
    constraint refused or a classifier screened out.
    """

    value: float
    feasible: bool = True
    reason: str = "converged"
    cost: float = 1.0

    @classmethod
    def infeasible(cls, reason: str, cost: float = 1.0) -> Self:
        return cls(math.inf, False, reason, cost)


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

    A method implements `_ask` and `_tell`, and draws from `self.rng`.
    """

    #: True if the points proposed do not depend on `n`: the method has generations of its own,
    #: and a driver may ask for the whole of one.
    generational = False

    def __init__(self, space: Space, budget: float, seed: int = 0) -> None:
        if not 1 <= budget < math.inf:
            raise SettingError(f"The budget is {budget}. Give 1 or more evaluations.")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise SettingError(f"The seed is {seed!r}. Give a whole number, 0 or more.")
        self.space, self.budget, self.seed = space, budget, seed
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
        n, left, proposals = int(n), self.remaining, []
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
        # Python's own numbers, since NumPy's would not go into the JSON of `save`.
        if isinstance(answer, Answer):
            answer = Answer(
                one_value(answer.value), bool(answer.feasible), answer.reason, float(answer.cost)
            )
        else:
            answer = Answer(one_value(answer), cost=float(proposal.cost))
        if not math.isfinite(answer.value):
            answer = Answer.infeasible(
                "diverged" if answer.feasible else answer.reason, answer.cost
            )
        stored = asdict(answer) | {"value": answer.value if answer.value < math.inf else None}
        self._calls.append({"tell": self.pending.pop(proposal), "answer": stored})
        self.spent += answer.cost
        self._tell(proposal, answer)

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
                value = call["answer"]["value"]
                fields = call["answer"] | {"value": math.inf if value is None else value}
                self.tell(asked[call["tell"]], Answer(**fields))
                continue
            asked += self.ask(call["ask"])
            if self._calls[-1] != call:
                raise OptimiserError(
                    "The saved run went another way. Restore it with the method, space, budget, "
                    "seed and library versions that made it."
                )
        return list(self.pending)

    @abstractmethod
    def _ask(self, n: int) -> list[Proposal]:
        """At most n new proposals. `ask` drops any that costs more than `remaining`."""

    @abstractmethod
    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        """Learn from an answer, which has already been added to `spent`."""
