"""Errors as RFC 9457 problem details."""

import reprlib
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from foamwright.errors import DesignError
from foamwright_service.errors import Fault, ProblemError
from foamwright_service.store.errors import (
    BatchConflict,
    BatchTooLarge,
    QueueFull,
    SearchConflict,
    SearchStopped,
    StoreUnavailable,
    TooManySearches,
    UnknownSearch,
)

MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "1"},
}
_KINDS: dict[type[Exception], tuple[int, str]] = {
    UnknownSearch: (404, "unknown_search"),
    SearchConflict: (409, "search_conflict"),
    SearchStopped: (409, "search_stopped"),
    TooManySearches: (409, "too_many_searches"),
    BatchConflict: (409, "batch_conflict"),
    ProblemError: (409, "broken_problem"),
    Fault: (409, "broken_problem"),
    BatchTooLarge: (413, "too_large"),
    QueueFull: (429, "queue_full"),
    StoreUnavailable: (503, "store_unavailable"),
    ClientDisconnect: (400, "incomplete_request"),
}


class Refusal(Exception):
    def __init__(self, status: int, kind: str, detail: str, **fields: Any) -> None:
        super().__init__(detail)
        self.status = status
        self.kind = kind
        self.fields = fields
        self.detail = detail.encode(errors="replace").decode()

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        body = {
            "type": f"urn:foamwright:{self.kind}",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "detail": self.detail,
            **{name: value for name, value in self.fields.items() if value is not None},
        }
        headers = headers or _HEADERS.get(self.status)
        return Response(orjson.dumps(body), self.status, headers, MEDIA_TYPE)


def invalid(errors: Sequence[Any]) -> Refusal:
    """From pydantic's errors. The input is quoted briefly and as text, since it may be NaN."""
    # A misspelt name is the cause of the right one's being missing.
    error = next((each for each in errors if each["type"] == "extra_forbidden"), errors[0])
    place = [part for part in error["loc"] if part not in ("query", "path", "header", "body")]
    name = "".join(f"[{p}]" if isinstance(p, int) else f".{p[:80]}" for p in place).lstrip(".")
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "json_invalid":
        return Refusal(
            400, "invalid_json", f"The body cannot be read. {message}. Send one JSON object."
        )
    if error["type"] == "missing":
        detail = f"{name} is missing."
    elif error["type"] == "extra_forbidden" and error["loc"] == ("wait_s",):
        detail = "wait_s belongs in the URL, as in /v1/evaluations?wait_s=60."
    elif error["type"] == "extra_forbidden":
        detail = f"{name} is not known here. Check its spelling against /docs."
    else:
        detail = f"{name or 'The body'} is {reprlib.repr(error['input'])}. {message}."
        detail += _remedy(error)
    return Refusal(422, "invalid_request", detail, field=name or None)


def _remedy(error: Any) -> str:
    """For the shapes that MATLAB's and R's encoders give to what looked right."""
    if error["type"] == "list_type" and error["loc"][0] in ("designs", "input"):
        return (
            " Give a list of designs, each a list of values in the order of the variables. One"
            " design is [[1, 2]], which in MATLAB is {[1 2]} and in R list(c(1, 2))."
        )
    is_single = error["type"] in ("string_type", "float_type", "bool_type", "literal_error")
    if is_single and isinstance(error["input"], list) and len(error["input"]) == 1:
        return " Give it without brackets; in R, with toJSON(auto_unbox = TRUE, digits = NA)."
    if is_single and error["input"] in ([], {}):
        return " Leave out a field that has no value."
    return ""


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, DesignError):
        fields = {"index": error.index, "variable": error.variable, "value": error.value}
        return Refusal(422, "invalid_design", error.detail, **fields)
    if isinstance(error, RequestValidationError):
        return invalid(error.errors())
    if isinstance(error, HTTPException):
        kind = HTTPStatus(error.status_code).name.lower()
        return Refusal(error.status_code, kind, f"{error.detail}. /docs lists the routes.")
    for family, (status, kind) in _KINDS.items():
        if isinstance(error, family):
            return Refusal(status, kind, str(error))
    return Refusal(500, "internal", "The gateway failed. Its log has the details.")


EXPECTED: tuple[type[Exception], ...] = (
    Refusal,
    DesignError,
    RequestValidationError,
    HTTPException,
    *_KINDS,
)


def install(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> Response:
        return as_refusal(error).response(getattr(error, "headers", None))

    for family in (*EXPECTED, Exception):
        app.add_exception_handler(family, handle)
