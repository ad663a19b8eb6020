"""The OpenAPI document. Schemas are built when it is first asked for, not at every start."""

import functools
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from foamwright_service.gateway import refusals, schemas

_REFERENCE = "#/components/schemas/{model}"
_MODELS: dict[type, None] = {}


def _content(model: type, media_type: str = "application/json") -> dict[str, Any]:
    _MODELS[model] = None
    return {media_type: {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}}


_REFUSED = {
    "description": "Refused",
    "content": _content(schemas.ProblemDetails, refusals.MEDIA_TYPE),
}


def described(gives: type | None = None, takes: type | None = None) -> dict[str, Any]:
    """Keyword arguments for a route that uses `bodies.reply` and `bodies.read`."""
    responses: dict[int | str, Any] = {"default": _REFUSED}
    responses[200] = {"content": _content(gives) if gives else {"*/*": {}}}
    body = {"requestBody": {"required": True, "content": _content(takes)}} if takes else None
    return {"responses": responses, "openapi_extra": body}


def install(app: FastAPI) -> None:
    plain = app.openapi

    @functools.cache
    def document() -> dict[str, Any]:
        found = plain()
        models = [(model, "serialization", TypeAdapter(model)) for model in _MODELS]  # type: ignore[var-annotated]
        _, schemas = TypeAdapter.json_schemas(models, ref_template=_REFERENCE)  # type: ignore[arg-type]
        components = found.setdefault("components", {})
        components.setdefault("schemas", {}).update(schemas["$defs"])
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        found["security"] = [{"token": []}, {}]
        _add_examples(found, app.state.service.intake.problem("pitzdaily").example)
        return found

    app.openapi = document  # type: ignore[method-assign]


def _add_examples(document: dict[str, Any], design: list[Any]) -> None:
    examples: dict[str, Any] = {
        "/v1/evaluations": {"problem": "pitzdaily", "designs": [design], "fidelity": "coarse"},
        "/v1/problems/{name}/admissible": {"designs": [design]},
    }
    for path, example in examples.items():
        body = document["paths"][path]["post"]["requestBody"]
        body["content"]["application/json"]["example"] = example
