"""Requests and replies. Requests are checked against these; for replies they are documentation."""

import hashlib
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, WithJsonSchema

from foamwright_service.errors import Reason

MAX_DESIGNS = 10_000
MAX_ADMISSIBLE = 100_000
MAX_IDS = 200
MAX_WAIT_S = 3600

State = Literal["queued", "running", "done", "failed", "cancelled"]
Fidelity = Literal["standard", "reference", "coarse"]
Label = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Timeout = Annotated[float, Field(gt=0, le=1e9)]
# The problem checks each value, since only it can name the variable and its bounds.
Value = Annotated[Any, WithJsonSchema({"type": ["number", "string"]})]
Designs = list[list[Value]]


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class EvaluationRequest(Schema):
    problem: Label
    designs: Designs = Field(min_length=1, max_length=MAX_DESIGNS, fail_fast=True)
    fidelity: Fidelity | None = Field(None, description="Default: standard.")
    timeout_s: Timeout | None = Field(None, description="CPU seconds. Default: the problem's.")
    tag: Label | None = None
    fresh: bool = Field(False, description="Solve again, even if an equal request has an answer.")

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


class AdmissibleRequest(Schema):
    designs: Designs = Field(max_length=MAX_ADMISSIBLE, fail_fast=True)


class Parameters(Schema):
    """Of a URL. Unlike a route's plain arguments, these refuse a name that is misspelt."""

    model_config = ConfigDict(defer_build=False)


class Wait(Parameters):
    wait_s: float = Field(
        0, ge=0, le=MAX_WAIT_S, description="Hold the reply until the work is done, or this long."
    )


class Listing(Wait):
    id: list[Label] = Field([], max_length=MAX_IDS, description="Just these, in this order.")
    wait_for: Literal["all", "any"] = "all"
    problem: Label | None = None
    state: State | None = None
    reason: Reason | None = None
    feasible: bool | None = None
    fidelity: Fidelity | None = None
    tag: Label | None = None
    batch: Label | None = None
    limit: int = Field(100, ge=1, le=MAX_DESIGNS)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$", description="A `next_cursor`.")


class Evaluation(Schema):
    id: str
    problem: str
    fingerprint: str = Field(description="Of the problem's files when it was asked.")
    design: list[float | str] = Field(description="As sent.")
    fidelity: Fidelity
    state: State
    feasible: bool | None
    reason: Reason | None
    evidence: str | None
    objective: float | None
    outputs: dict[str, Any]
    iterations: int | None
    cpu_s: float | None
    mesh_cpu_s: float | None
    wall_s: float | None
    cached: bool = Field(description="Whether it shares the solve of an earlier request.")
    attempts: int
    error: str | None = Field(description="The last fault.")
    artefacts: list[str]
    tag: str | None
    batch: str
    created_at: datetime
    finished_at: datetime | None
    notice: str | None = Field(None, description="Why it may be slow, for whoever waits.")


class Evaluations(Schema):
    evaluations: list[Evaluation]
    next_cursor: str | None = None
    variables: dict[str, list[str]] = Field({}, description="In a list: names, by fingerprint.")
    notice: str | None = Field(None, description="Why they may be slow, for whoever waits.")


class Cancelled(Schema):
    cancelled: int


class Admissible(Schema):
    admissible: list[bool]


class Variable(Schema):
    name: str
    kind: Literal["continuous", "integer", "categorical"]
    lower: float
    upper: float
    options: list[str]
    unit: str
    description: str


class Problem(Schema):
    model_config = ConfigDict(extra="allow")

    name: str
    description: str
    fingerprint: str
    openfoam: str | None
    variables: list[Variable]
    constraints: list[str]
    objective: str
    sense: Literal["minimise", "maximise"]
    outputs: list[dict[str, str]]
    fidelities: list[Fidelity]
    example: list[float | str]


class Problems(Schema):
    problems: list[Problem]
    broken: dict[str, str] = Field(description="What is wrong with those that do not load.")


class Worker(Schema):
    id: str
    name: str
    remote: bool
    slots: int
    busy: int
    accepting: bool = Field(description="False while it drains, or is cut off from the broker.")
    declined: dict[str, str] = Field(description="Why it cannot run a problem, by fingerprint.")


class Workers(Schema):
    workers: list[Worker]


class ProblemDetails(Schema):
    type: str = Field(examples=["urn:foamwright:invalid_design"])
    title: str
    status: int
    detail: str
    field: str | None = None
    index: int | None = Field(None, description="Of the bad design, from 0.")
    variable: str | None = None
    value: str | None = None
