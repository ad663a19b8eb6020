"""Requests and replies."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, WithJsonSchema

from foamwright.model import Evaluation, ProblemDescription, Reason, State

MAX_DESIGNS = 10_000
MAX_ADMISSIBLE = 100_000
MAX_IDS = 200
MAX_WAIT_S = 3600

Fidelity = Literal["standard", "reference", "coarse"]
Label = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Timeout = Annotated[float, Field(gt=0, le=1e9)]
# The problem checks each value, since only it can name the variable and its bounds.
Value = Annotated[Any, WithJsonSchema({"type": ["number", "string"]})]
Remark = Annotated[str | None, Field(exclude_if=lambda text: text is None)]
Designs = list[list[Value]]
_EXAMPLE_DESIGN = [0.04, -0.004, 0.08, -0.01, 0.12, -0.015, 0.17, -0.019, 0.22, -0.02]


def example(**fields: Any) -> ConfigDict:
    """The request that /docs offers to send."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class EvaluationRequest(Schema):
    model_config = example(problem="pitzdaily", designs=[_EXAMPLE_DESIGN], fidelity="coarse")

    problem: Label
    designs: Designs = Field(min_length=1, max_length=MAX_DESIGNS, fail_fast=True)
    fidelity: Fidelity | None = Field(None, description="Default: standard.")
    timeout_s: Timeout | None = Field(None, description="CPU seconds. Default: the problem's.")
    tag: Label | None = None
    fresh: bool = Field(False, description="Solve again, even if an equal request has an answer.")
    stored_only: bool = Field(False, description="Solve nothing: omit designs with no answer yet.")
    search: Label | None = Field(None, description="From whoever runs a search: its id.")

    def digest(self) -> str:
        """A field that came later is left out unless it is used, so stored digests still hold."""
        unused = {name for name in ("stored_only", "search") if not getattr(self, name)}
        text = self.model_dump_json(exclude=unused)
        return hashlib.sha256(text.encode()).hexdigest()


class AdmissibleRequest(Schema):
    model_config = example(designs=[_EXAMPLE_DESIGN])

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
    search: Label | None = None
    text: Label | None = Field(None, description="A part of the tag, or of the id.")
    order: Literal["newest", "lowest", "highest"] = Field(
        "newest", description="Or by objective, with those that have none last."
    )
    count: bool = Field(False, description="Also count all that match.")
    limit: int = Field(100, ge=1, le=MAX_DESIGNS)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$", description="A `next_cursor`.")


@dataclass(kw_only=True)
class AwaitedEvaluation(Evaluation):
    """An evaluation. `notice` says why it may be slow, and `warning` why its files may go."""

    notice: Remark = None
    warning: Remark = None


class Evaluations(Schema):
    evaluations: list[Evaluation]
    next_cursor: str | None = None
    count: int | None = Field(None, description="Of all that match, if it was asked for.")
    variables: dict[str, list[str]] = Field({}, description="In a list: names, by fingerprint.")
    notice: Remark = Field(None, description="Why they may be slow, for whoever waits.")
    warning: Remark = Field(None, description="Why logs and cases are being lost.")


class Health(Schema):
    status: Literal["ok"] = "ok"


class Cancelled(Schema):
    cancelled: int


class Admissible(Schema):
    admissible: list[bool]


class Problems(Schema):
    problems: list[ProblemDescription]
    broken: dict[str, str] = Field(description="What is wrong with those that do not load.")


class Worker(Schema):
    model_config = ConfigDict(from_attributes=True)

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
