"""Reads JSON bodies strictly and within limits, which FastAPI's own reading would not."""

from typing import Any, TypeVar

import orjson
from fastapi import Request, Response
from pydantic import BaseModel, ValidationError

from foamwright_service.gateway import refusals
from foamwright_service.gateway.refusals import Refusal

Model = TypeVar("Model", bound=BaseModel)

# Parsed, a value takes up to fifty times its bytes, so the size of a body does not bound memory.
MAX_LISTS = 200_000
MAX_VALUES = 5_000_000


async def read(request: Request, model: type[Model]) -> Model:
    """The body is JSON whatever its Content-Type says: curl calls it a form unless told."""
    limit = int(request.app.state.service.settings.max_body_mb * 1e6)
    body = bytearray()
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(f"{limit:,} bytes")
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise _too_large(f"{limit:,} bytes")
    if body.count(b"[") + body.count(b"{") > MAX_LISTS or body.count(b",") > MAX_VALUES:
        raise _too_large(f"{MAX_LISTS:,} lists or {MAX_VALUES:,} values")
    return parse(body.removeprefix(b"\xef\xbb\xbf"), model)


def documented(model: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads this model, since FastAPI cannot see that."""
    content = {"application/json": {"schema": model.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


def parse(text: bytes | bytearray, model: type[Model]) -> Model:
    try:
        return model.model_validate_json(text, strict=True)
    except ValidationError as error:
        raise refusals.invalid(error.errors(include_url=False)) from None


def reply(content: Any, status: int = 200) -> Response:
    """For routes outside the typed API. NaN and infinity become null, so it is valid JSON."""
    return Response(orjson.dumps(content), status, media_type="application/json")


def _too_large(limit: str) -> Refusal:
    return Refusal(
        413, "too_large", f"The body holds more than {limit}. Send fewer designs at once."
    )
