"""A stored request and its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, Self

from foamwright.errors import FoamwrightError
from foamwright.picture import Picture, fetch

if TYPE_CHECKING:
    from foamwright._http import Http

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
    def from_json(
        cls, record: Mapping[str, Any], variables: Sequence[str] = (), http: "Http | None" = None
    ) -> Self:
        known = {name: value for name in _FIELDS if (value := record.get(name)) is not None}
        evaluation = cls(**{"variables": variables, **known})
        vars(evaluation)["_http"] = http  # not a field: it is never compared, exported or pickled
        return evaluation

    def picture(self, name: str | None = None) -> Picture:
        """The main picture, or a named one. The client that gave the evaluation must be open."""
        if not (http := vars(self).get("_http")):
            raise FoamwrightError("This evaluation has no client. Use client.picture(evaluation).")
        return fetch(http, self.id, name)

    def __getstate__(self) -> dict[str, Any]:
        return self.to_json()

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS}

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")

    def __repr__(self) -> str:
        answer = f"objective={self.objective!r}" if self.feasible else self.reason or self.state
        return f"<Evaluation {self.id} of {self.problem}: {answer}>"


_FIELDS = [each.name for each in fields(Evaluation)]
