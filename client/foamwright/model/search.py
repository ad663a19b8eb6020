"""A search: one optimiser's run on one problem, and what it has found so far."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Self

from foamwright.model import records
from foamwright.model.problem import Objective, ProblemDescription
from foamwright.model.result import Reason, Result, State

Activity = Literal["starting", "searching", "confirming"]


class Origin(StrEnum):
    """How a design came into a search."""

    METHOD = "method"
    BASELINE = "baseline"
    GIVEN = "given"  # by the user, to start from
    STORED = "stored"  # evaluated before the search began
    REPEAT = "repeat"  # proposed within rounding of a known design, and answered from that
    CONFIRMATION = "confirmation"


@dataclass(kw_only=True)
class Record(Result):
    """A design of a search, with its result and what the budget was charged for it.

    `id` names the service's evaluation, if there is one. `own_s` is the CPU time that the method
    spent on the design, and `notes` are the method's own.
    """

    reason: Reason
    cpu_s: float = 0.0
    design: list[float]
    fidelity: str
    cost: float
    origin: Origin = Origin.METHOD
    id: str | None = None
    own_s: float = 0.0
    notes: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.origin = Origin(self.origin)


@dataclass(kw_only=True)
class Summary:
    """Where a search stands, as whoever runs it last said.

    `leader` is the design to hand on, and `closest` the nearest miss while none is feasible.
    `gain` is the leader's over the `baseline`, as a share of each objective's size there.
    `notice` says why the search waits, or why it ended short of its budget.
    """

    activity: Activity | None = None
    notice: str | None = None
    spent: float = 0.0
    pending: int = 0
    time_left_s: float | None = None
    cpu_s: float = 0.0
    reasons: dict[str, int] = field(default_factory=dict)
    leader: Record | None = None
    closest: Record | None = None
    baseline: Record | None = None
    gain: list[float | None] | None = None
    front_size: int = 0
    front: list[Record] = field(default_factory=list)
    confirmations: list[Record] = field(default_factory=list)
    sensitivities: dict[str, Any] | None = None

    def confirmation_of(self, record: Record) -> Record | None:
        """The same design at `reference`, if it has been solved there."""
        return next((each for each in self.confirmations if each.design == record.design), None)

    def to_json(self) -> dict[str, Any]:
        fields = records.record_of(self)
        for name in _SINGLE_RECORDS:
            fields[name] = fields[name] and fields[name].to_json()
        for name in _LISTS_OF_RECORDS:
            fields[name] = [each.to_json() for each in fields[name]]
        return fields


@dataclass(kw_only=True, repr=False)
class Search(Summary):
    """A search, as `GET /v1/searches/{id}` gives it. The `runner` is the server or a client.

    A list of searches leaves out `front`, `confirmations`, `sensitivities` and `description`.
    """

    id: str
    problem: str
    revision: str
    runner: Literal["server", "client"]
    state: State
    error: str | None = None
    method: str
    label: str
    seed: int
    fidelity: str
    budget: int
    tag: str | None = None
    created_at: str
    finished_at: str | None = None
    elapsed_s: float = 0.0
    objectives: list[Objective]
    subject_to: list[str] = field(default_factory=list)
    description: ProblemDescription | None = None

    @property
    def finished(self) -> bool:
        return self.state.is_final

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        given = records.arguments(cls, record)
        given["state"] = State(record["state"])
        given["objectives"] = [Objective(**each) for each in record["objectives"]]
        if "description" in given:
            given["description"] = ProblemDescription.from_json(given["description"])
        for name in given.keys() & _SINGLE_RECORDS:
            given[name] = Record.from_json(given[name])
        for name in given.keys() & _LISTS_OF_RECORDS:
            given[name] = [Record.from_json(each) for each in given[name]]
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "objectives": [records.record_of(each) for each in self.objectives],
            "description": self.description and self.description.to_json(),
        }

    def __repr__(self) -> str:
        return f"<Search {self.id} of {self.problem}: {self.state}, {self.spent:g}/{self.budget}>"


_SINGLE_RECORDS = ("leader", "closest", "baseline")
_LISTS_OF_RECORDS = ("front", "confirmations")
