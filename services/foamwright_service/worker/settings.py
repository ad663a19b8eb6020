"""Settings that come from options, or else from the environment."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError


def _fits_a_header(token: str) -> str:
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ValueError("a token is printable ASCII without spaces")
    return token


def _is_redis(url: str) -> str:
    if not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise ValueError("give redis://:PASSWORD@HOST:PORT/0, or rediss:// for TLS")
    return url


def _is_http(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise ValueError("give http://HOST:PORT or https://HOST")
    return url


Token = Annotated[str, Field(min_length=1), AfterValidator(_fits_a_header)]
BrokerUrl = Annotated[str, AfterValidator(_is_redis)]


def cores() -> int:
    """Those that we may use, within a container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return allowed or 1
    return max(1, min(allowed or 1, quota // period))


class FromEnvironment(BaseModel):
    """A field `name` is read from FOAMWRIGHT_NAME, or from the file in FOAMWRIGHT_NAME_FILE."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    log_level: Literal["debug", "info", "warning", "error"] | None = None
    log_format: Literal["json", "text"] | None = None

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Options that are not None come first. The ValueError never quotes a secret."""
        values = {name: value for name, value in options.items() if value is not None}
        for name in cls.model_fields.keys() - values.keys():
            if value := _from_environment(f"FOAMWRIGHT_{name.upper()}"):
                values[name] = value
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            message = first["msg"].removeprefix("Value error, ")
            for name in map(str, first["loc"][:1]):
                option = f"--{name.replace('_', '-')} or " if name in options else ""
                message = f"{option}FOAMWRIGHT_{name.upper()}: {message}."
            raise ValueError(message) from None


def _from_environment(variable: str) -> str | None:
    value, file = os.environ.get(variable), os.environ.get(f"{variable}_FILE")
    if value or not file:
        return value
    try:
        value = Path(file).read_text("utf-8-sig").strip()
    except OSError as error:
        raise ValueError(f"{variable}_FILE: cannot read {file}: {error.strerror}.") from error
    if not value:
        raise ValueError(f"{variable}_FILE: {file} is empty.")
    return value


class WorkerSettings(FromEnvironment):
    gateway: Annotated[str, AfterValidator(_is_http)]
    broker: BrokerUrl = Field(repr=False)
    worker_token: Token | None = Field(None, repr=False)
    workers: int = Field(default_factory=cores, ge=1, le=100_000)
    worker_name: str | None = None
    alive_file: Path | None = None
