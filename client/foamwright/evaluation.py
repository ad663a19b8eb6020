"""A stored request and its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

State = Literal["queued", "running", "done", "failed", "cancelled"]


@dataclass(frozen=True, repr=False)
class Evaluation:
    """An evaluation as the server last reported it: plain data, which outlives its client.

    `feasible` is None unless `state` is "done", and `objective` is None unless it is True.
    `objective` is the problem's own value, also where the problem maximises it.
    """

    id: str
    problem: str
    design: list[Any]
    fidelity: str
    state: State
    feasible: bool | None = None
    reason: str | None = None
    evidence: str | None = None
    objective: float | None = None
    outputs: dict[str, Any] = field(default_factory=dict)
    iterations: int | None = None
    cpu_s: float | None = None
    mesh_cpu_s: float | None = None
    wall_s: float | None = None
    cached: bool = False
    attempts: int = 0
    error: str | None = None
    tag: str | None = None
    batch: str | None = None
    artefacts: list[str] = field(default_factory=list)
    created_at: str | None = None
    finished_at: str | None = None
    fingerprint: str | None = None
    variables: Sequence[str] = ()  # the name of each value of `design`

    @classmethod
    def from_json(cls, record: Mapping[str, Any], variables: Sequence[str] = ()) -> Self:
        known = {name: value for name in _FIELDS if (value := record.get(name)) is not None}
        return cls(**{"variables": variables, **known})

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")

    def __repr__(self) -> str:
        answer = f"objective={self.objective!r}" if self.feasible else self.reason or self.state
        return f"<Evaluation {self.id} of {self.problem}: {answer}>"


_FIELDS = [each.name for each in fields(Evaluation)]
