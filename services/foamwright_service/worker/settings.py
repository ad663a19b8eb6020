"""Settings that come from options, or else from the environment."""

import difflib
import logging
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

_log = logging.getLogger(__name__)


def _fits_a_header(token: str) -> str:
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise ValueError("a token is printable ASCII without spaces")
    return token


def _parts(url: str, schemes: tuple[str, ...], form: str) -> SplitResult:
    """A library that misread the URL would quote pieces of its password in the log."""
    if not url.startswith(schemes):
        raise ValueError(form)
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        parts = None
    if not parts or "@" in parts.path + parts.fragment + parts.query.partition("=")[0]:
        raise ValueError(f"{form}. In a password, write / as %2F, ? as %3F and # as %23")
    return parts


def _is_redis(url: str) -> str:
    if url.startswith("redis+socket://"):
        return url
    form = "give redis://:PASSWORD@HOST:PORT/0, or rediss:// for TLS"
    parts = _parts(url, ("redis://", "rediss://"), form)
    if parts.username and parts.password is None:
        raise ValueError(f"{form}. A colon comes before the password")
    if not re.fullmatch(r"/?\d*", parts.path):
        raise ValueError(f"{form}. It ends with the number of a database")
    return url


def _is_http(url: str) -> str:
    form = "give http://HOST:PORT or https://HOST"
    if not _parts(url, ("http://", "https://"), form).hostname:
        raise ValueError(form)
    return url


Token = Annotated[str, Field(min_length=1), AfterValidator(_fits_a_header)]
BrokerUrl = Annotated[str, AfterValidator(_is_redis)]
_ANY_CASE = BeforeValidator(str.lower)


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

    log_level: Annotated[Literal["debug", "info", "warning", "error"], _ANY_CASE] | None = None
    log_format: Annotated[Literal["json", "text"], _ANY_CASE] | None = None

    @classmethod
    def load(cls, **options: Any) -> Self:
        """Options that are not None come first. The ValueError never quotes a secret."""
        values = {name: value for name, value in options.items() if value is not None}
        for name in cls.model_fields.keys() - values.keys():
            value = _from_environment(f"FOAMWRIGHT_{name.upper()}")
            if value:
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

    @classmethod
    def warn_of_misspellings(cls) -> None:
        """Only of near misses, since other commands and Kubernetes use the same prefix."""
        known = [name.upper() for name in cls.model_fields]
        for variable in sorted(os.environ):
            match = re.fullmatch(r"FOAMWRIGHT_(.+?)(_FILE)?", variable)
            if not match or {match[1], match[1] + (match[2] or "")} & set(known):
                continue
            for meant in difflib.get_close_matches(match[1].upper(), known, n=1, cutoff=0.75):
                fields = {"variable": variable, "resembles": f"FOAMWRIGHT_{meant}{match[2] or ''}"}
                _log.warning("unknown setting ignored", extra=fields)


def _from_environment(variable: str) -> str | None:
    value, file = os.environ.get(variable), os.environ.get(f"{variable}_FILE")
    if value or not file:
        return value
    try:
        value = Path(file).read_text("utf-8-sig").strip()
    except OSError as error:
        raise ValueError(f"{variable}_FILE: cannot read {file}: {error.strerror}.") from error
    except UnicodeError:
        raise ValueError(f"{variable}_FILE: save {file} as UTF-8 text.") from None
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
