"""What came of a design, and the stored request that asked for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from foamwright.model import records


class _Word(StrEnum):
    def __repr__(self) -> str:
        """As in JSON, so that a printed list or dict of them reads plainly."""
        return repr(self.value)


class State(_Word):
    """Where an evaluation stands. Only one that is done has a verdict."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def is_final(self) -> bool:
        return self not in (State.QUEUED, State.RUNNING)


class Reason(_Word):
    """The verdict on a design. `CONVERGED` is the only feasible one."""

    CONVERGED = "converged"
    UNMET_CONSTRAINT = "unmet_constraint"
    OUT_OF_REGION = "out_of_region"
    BAD_MESH = "bad_mesh"
    DIVERGED = "diverged"
    NOT_CONVERGED = "not_converged"
    TIMED_OUT = "timed_out"

    @property
    def is_solved(self) -> bool:
        """Whether the outputs are sound. They are, even if they break a limit."""
        return self in (Reason.CONVERGED, Reason.UNMET_CONSTRAINT)

    @property
    def is_failure(self) -> bool:
        """Whether the design was tried, and the mesher or the solver could not cope with it."""
        return not self.is_solved and self is not Reason.OUT_OF_REGION


@dataclass(kw_only=True)
class Result:
    """What came of a design. Without a verdict, `reason` and `feasible` are None.

    `objectives` has the value of each objective in the problem's own sign, whenever the outputs
    are sound. `margins` says by how much each limit holds, and is negative for a broken one.
    `objective` is the score: it is set only for a feasible design with a single objective.
    """

    # A field that follows from others needs a default, or the gateway's replies would lack it.
    feasible: bool | None = field(init=False, default=None)
    reason: Reason | None = None
    evidence: str | None = None
    objective: float | None = field(init=False, default=None)
    objectives: list[float] = field(default_factory=list)
    margins: dict[str, float] = field(default_factory=dict)
    outputs: dict[str, Any] = field(default_factory=dict)
    iterations: int | None = None
    cpu_s: float | None = None
    mesh_cpu_s: float | None = None  # the part of cpu_s before the solver started
    wall_s: float | None = None
    artefacts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.reason is None:
            self.feasible = None
        else:
            self.reason = Reason(self.reason)
            self.feasible = self.reason is Reason.CONVERGED
        has_score = self.feasible and len(self.objectives) == 1
        self.objective = self.objectives[0] if has_score else None

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        """Keys that are no field are ignored. A stored record may have `objective` alone."""
        given = records.arguments(cls, record)
        if "objectives" not in given and record.get("objective") is not None:
            given["objectives"] = [record["objective"]]
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        return records.record_of(self)


@dataclass(kw_only=True, repr=False)
class Evaluation(Result):
    """A stored request for one design, with its result once `state` is done.

    `fingerprint` names the problem's files as they were when it was asked. `revision` names what
    decides its answer, so results compare only within one revision. `cached` says that it shares
    the solve of an earlier request, and `error` tells of the last fault. Times are in ISO 8601.
    """

    id: str
    problem: str
    design: list[int | float | str]  # as it was sent
    fidelity: str
    state: State
    cached: bool = False
    attempts: int = 0
    error: str | None = None
    tag: str | None = None
    batch: str | None = None
    search: str | None = None
    created_at: str | None = None
    finished_at: str | None = None
    fingerprint: str = ""
    revision: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.state = State(self.state)

    @property
    def finished(self) -> bool:
        return self.state.is_final

    def __repr__(self) -> str:
        if self.objective is not None:
            answer = f"objective={self.objective!r}"
        elif self.feasible:
            answer = f"objectives={self.objectives!r}"
        else:
            answer = self.reason or self.state
        return f"<Evaluation {self.id} of {self.problem}: {answer}>"
