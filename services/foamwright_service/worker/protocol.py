"""What a gateway and its workers say to each other, over a socket pair or HTTP."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from foamwright_service.errors import Reason

CHUNK_BYTES = 1 << 20
MAX_REPORT_BYTES = 64_000_000
RENEWALS_PER_LEASE = 5
TASK = "foamwright.attempt"


def _storable(text: Any) -> Any:
    """A message may quote a solver's output, which may hold anything."""
    if not isinstance(text, str):
        return text
    return text[:20_000].encode(errors="replace").decode().replace("\0", "\ufffd")


Text = Annotated[str, BeforeValidator(_storable)]
Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,128}$")]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)


class Hello(Message):
    """A worker's sign of life."""

    name: Text
    code_version: Word
    slots: int = Field(ge=1, le=100_000)
    draining: bool = False


class Claim(Message):
    worker: Word
    code_version: Word


class Job(Message):
    solve: int
    attempt: str
    attempts: int
    problem: str
    fingerprint: str
    fidelity: str
    timeout_s: float | None
    design: list[float]
    lease_s: float


class Details(Message):
    evidence: Text
    outputs: dict[str, Any]
    iterations: int
    cpu_s: float
    mesh_cpu_s: float
    wall_s: float
    artefacts: list[str]


class Report(Message):
    """How an attempt ended. It travels as one line, which `archive_bytes` of archive follow.

    answered   there is a verdict
    fault      our failure, which counts as an attempt
    declined   this worker lacks the OpenFOAM that the problem names
    released   it was told to stop
    """

    kind: Literal["answered", "fault", "declined", "released"]
    error: Text = ""
    reason: Reason | None = None
    objective: float | None = None
    details: Details | None = None
    archive_bytes: int = Field(default=0, ge=0)


def line(message: Message) -> bytes:
    return message.model_dump_json().encode() + b"\n"


def shared_queue(code_version: str) -> str:
    """Workers with other code listen elsewhere, so they are not even asked."""
    return f"foamwright.{code_version}"


def own_queue(worker: str) -> str:
    return f"foamwright.worker.{worker}"
