"""What anyone who calls a problem needs to know about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from foamwright.errors import RequestError
from foamwright.model import records
from foamwright.model.variables import Variable, Variables

Sense = Literal["minimise", "maximise"]


@dataclass(frozen=True)
class Objective:
    expression: str
    sense: Sense = "minimise"

    @property
    def sign(self) -> float:
        """The factor that turns its value into one to be minimised."""
        return -1.0 if self.sense == "maximise" else 1.0


@dataclass(frozen=True)
class Output:
    name: str
    unit: str = ""
    description: str = ""


@dataclass(kw_only=True)
class ProblemDescription:
    """A problem, as `GET /v1/problems/{name}` gives it.

    `fingerprint` names its files, and `revision` what decides its answers. `constraints` are
    known before a solve; the limits in `subject_to` are tested on the outputs. `example` is the
    user's baseline. `objective` and `sense` are those of the first of the `objectives`.
    """

    name: str
    description: str = ""
    fingerprint: str = ""
    revision: str = ""
    openfoam: str | None = None
    variables: Variables
    shapes: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    all_admissible: bool = False  # no constraint, hook or limit on the geometry refuses a design
    objective: str = field(init=False, default="")
    sense: Sense = field(init=False, default="minimise")
    objectives: list[Objective]
    subject_to: list[str] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)
    fidelities: list[str] = field(default_factory=lambda: ["standard"])
    example: list[int | float | str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.objective = self.objectives[0].expression
        self.sense = self.objectives[0].sense

    @property
    def signs(self) -> list[float]:
        return [each.sign for each in self.objectives]

    @property
    def aim(self) -> str:
        """In words, such as "minimise drag, maximise lift"."""
        return ", ".join(f"{each.sense} {each.expression}" for each in self.objectives)

    def penalised(self, penalty: float | None, worst: float) -> list[float]:
        """The objectives to report for an infeasible design: the penalty, or else ±`worst`."""
        if penalty is None:
            return [sign * worst for sign in self.signs]
        if len(set(self.signs)) > 1:
            raise RequestError(
                f"{self.name} is to {self.aim}, and no one penalty is bad for all. Leave it out."
            )
        return [penalty] * len(self.objectives)

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> Self:
        """A stored description may have `objective` alone, and a fingerprint for its revision."""
        given = records.arguments(cls, record)
        given.setdefault("revision", record.get("fingerprint", ""))
        given["variables"] = Variables(Variable.from_json(each) for each in record["variables"])
        given["outputs"] = [Output(**each) for each in record.get("outputs", [])]
        if "objectives" in record:
            given["objectives"] = [Objective(**each) for each in record["objectives"]]
        else:
            given["objectives"] = [Objective(record["objective"], record["sense"])]
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        return records.record_of(self) | {
            "variables": [each.to_json() for each in self.variables],
            "objectives": [records.record_of(each) for each in self.objectives],
            "outputs": [records.record_of(each) for each in self.outputs],
        }
