"""What a gateway and its workers say to each other, over a socket pair or HTTP."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from foamwright.model import Result
from foamwright_service.problems.identity import SOLVING_REVISION
from foamwright_service.problems.scoring import Solution

# Raise this with any change to the messages below, or to the routes that carry them.
PROTOCOL_VERSION = 2
# A worker must match its gateway in both: it has to be understood, and to give the same answers.
CODE_VERSION = f"protocol-{PROTOCOL_VERSION}.revision-{SOLVING_REVISION}"

CHUNK_BYTES = 1 << 20
MAX_REPORT_BYTES = 64_000_000
RENEWALS_PER_LEASE = 5
TASK = "foamwright.attempt"


def storable(text: Any) -> Any:
    """A message may quote a solver's output, which may hold anything."""
    if not isinstance(text, str):
        return text
    return text[:20_000].encode(errors="replace").decode().replace("\0", "\ufffd")


def _as_result(given: Any) -> Any:
    return Result.from_json(given) if isinstance(given, dict) else given


Text = Annotated[str, BeforeValidator(storable)]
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


class Report(Message):
    """How an attempt ended. It travels as one line, which `archive_bytes` of archive follow.

    answered   there is a verdict
    fault      our failure, which counts as an attempt
    declined   this worker lacks the OpenFOAM that the problem names
    released   it was told to stop
    """

    kind: Literal["answered", "fault", "declined", "released"]
    error: Text = ""
    result: Annotated[Result, BeforeValidator(_as_result)] | None = None
    solution: Solution | None = None
    archive_bytes: int = Field(default=0, ge=0)


def line(message: Message) -> bytes:
    return message.model_dump_json().encode() + b"\n"


def shared_queue(code_version: str) -> str:
    """Workers with other code listen elsewhere, so they are not even asked."""
    return f"foamwright.{code_version}"


def own_queue(worker: str) -> str:
    return f"foamwright.worker.{worker}"
