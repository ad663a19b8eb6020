"""The gateway's settings. docs/http.md describes each."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from foamwright_service.worker.settings import BrokerUrl, FromEnvironment, Token, cores


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "foamwright"


def _split(separator: str) -> BeforeValidator:
    def split(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return [part.strip() for part in value.split(separator) if part.strip()]

    return BeforeValidator(split)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_host(name: str) -> str:
    if "/" in name or "*" in name:
        raise ValueError("give whole names such as cfd.example.org, without https:// or *")
    return name


_Host = Annotated[str, AfterValidator(_is_host)]
_Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(FromEnvironment):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8000, ge=0, le=65535)
    workers: int | None = Field(None, ge=0, le=4096)
    data_dir: _Folder = Field(default_factory=_default_data_dir)
    problems: Annotated[list[_Folder], _split(os.pathsep)] = Field([])
    broker: BrokerUrl | None = Field(None, repr=False)
    database: str | None = Field(None, repr=False)
    token: Token | None = Field(None, repr=False)
    worker_token: Token | None = Field(None, repr=False)
    allowed_hosts: Annotated[list[_Host], _split(",")] = Field([])
    max_body_mb: float = Field(32, gt=0)
    max_queue: int = Field(200_000, ge=1)
    max_searches: int = Field(16, ge=1)
    max_attempts: int = Field(3, ge=1)
    artefact_budget_mb: float | None = Field(None, ge=0)
    lease_s: float = Field(10, ge=1)

    @property
    def slots(self) -> int:
        """Of the gateway's own machine."""
        return self.workers if self.workers is not None else 0 if self.broker else cores()

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if not self.token and not is_loopback(self.host):
            raise ValueError(f"Others can reach {self.host}, so set a token in FOAMWRIGHT_TOKEN.")
        if self.broker and self.token and self.worker_token in (None, self.token):
            raise ValueError(
                "Workers need a token of their own, so that a client cannot forge results. "
                "Set FOAMWRIGHT_WORKER_TOKEN, unlike FOAMWRIGHT_TOKEN."
            )
        return self
