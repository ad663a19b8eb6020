"""Requests and replies of the routes for searches."""

import hashlib
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from foamwright.model import Origin, Reason, Search, State, Summary
from foamwright_service.gateway.schemas import (
    MAX_DESIGNS,
    Designs,
    Fidelity,
    Label,
    Parameters,
    Schema,
    example,
)

MAX_BUDGET = 1_000_000
MAX_AT_ONCE = 10_000

Budget = Annotated[
    int, Field(ge=1, le=MAX_BUDGET, description="Solver runs, failed ones included.")
]
AtOnce = Annotated[int, Field(ge=1, le=MAX_AT_ONCE)]


class SearchRequest(Schema):
    model_config = example(problem="pitzdaily", budget=30, fidelity="coarse")

    problem: Label
    budget: Budget
    method: Label = "default"
    seed: int = Field(0, ge=0, lt=2**63)
    fidelity: Fidelity | None = Field(None, description="Default: standard.")
    confirm: bool = Field(True, description="Solve the winner, or the front, again at reference.")
    baseline: bool = Field(True, description="Begin with the problem's example.")
    from_stored: bool = Field(False, description="Learn from the stored evaluations, for free.")
    start: Designs = Field([], max_length=MAX_DESIGNS, description="Designs to begin with.")
    parallel: AtOnce | None = Field(None, description="Default: its share of the slots.")
    batch: AtOnce | None = Field(None, description="Work in batches, so that the run repeats.")
    feasibility: Literal["none", "offline", "online"] = "none"
    coarse_cost: float | None = None
    options: dict[str, Any] = Field({}, description="The method's own.")
    tag: Label | None = None
    holder: Label | None = Field(None, description="From a client that runs it: a secret.")
    label: Label | None = Field(None, description="From such a client: the method's name.")
    resumes: Label | None = Field(None, description="From such a client: the id that it had.")

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def settings(self) -> dict[str, Any]:
        """The arguments of the optimisers' `Settings`, but for the budget."""
        others = {"problem", "budget", "tag", "holder", "label", "resumes"}
        return self.model_dump(exclude=others) | {
            "fidelity": self.fidelity or "standard",
            "batch": self.batch or 1,
            "parallel": self.parallel or (1 if self.batch else "auto"),
        }


class Extension(Schema):
    budget: Budget | None = Field(None, description="The new total. Default: the present one.")


class SearchListing(Parameters):
    problem: Label | None = None
    state: State | None = None
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, pattern=r"^[0-9]{1,18}$", description="A `next_cursor`.")


class Searches(Schema):
    searches: list[Search]
    next_cursor: str | None
    limit_running: int = Field(description="How many the server runs at once.")


class HistoryQuery(Parameters):
    after: int = Field(0, ge=0, lt=2**31, description="The `next` of an earlier reply.")
    designs: bool = False


class History(Schema):
    """Columns, with a value for each design in the order in which they were answered."""

    next: int
    spent: list[float]
    id: list[str | None]
    reason: list[Reason]
    fidelity: list[str]
    origin: list[Origin]
    objectives: list[list[float] | None]
    margins: list[list[float] | None] = Field(description="In the order of `subject_to`.")
    design: list[list[float]] | None = None


class Journal(Schema):
    entries: list[dict[str, Any]] = Field(description="The lines of a run file.")


class News(Journal):
    # A record's JSON holds values that follow from its others, and a method's notes may hold NaN.
    model_config = ConfigDict(extra="ignore", allow_inf_nan=True)

    first: int = Field(ge=0, description="The number of the first entry, from 0.")
    summary: Summary | None = None
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    error: str | None = None


class Share(Schema):
    slots: int = Field(description="How many designs the search should keep under way.")


class Method(Schema):
    name: str
    label: str


class Methods(Schema):
    methods: list[Method]
