"""The page at /, and Swagger UI at /docs. Their files are served as they are, and need no token."""

import functools
import hashlib
import importlib.resources
from pathlib import Path

from fastapi import APIRouter, Request, Response

from foamwright_service.gateway.refusals import Refusal

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parents[1] / "page"
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# The browser itself refuses outside requests, inline scripts, and markup made from strings.
# Pictures and problems' editors are fetched with the token, and so come to it as blobs.
_CONFINED = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_POLICY = (
    f"{_CONFINED}; img-src 'self' blob:; script-src 'self' blob:; "
    "require-trusted-types-for 'script'"
)
# Swagger UI draws its icons from data, and renders Markdown.
_DOCS_POLICY = f"{_CONFINED}; img-src 'self' blob: data:; style-src 'self' 'unsafe-inline'"


@functools.cache
def _files() -> dict[str, Path]:
    ours = {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*")}
    swagger = Path(str(importlib.resources.files("fastapi_swagger.resources")))
    found = ours | {f"swagger/{path.name}": path for path in swagger.iterdir()}
    return {name: path for name, path in found.items() if path.suffix in _TYPES}


@router.get("/")
def page(request: Request) -> Response:
    return static(request, "index.html")


@router.get("/docs")
def docs(request: Request) -> Response:
    return static(request, "docs.html")


@router.get("/favicon.ico")
def icon(request: Request) -> Response:
    return static(request, "icon.svg")


@router.get("/static/{name:path}")
def static(request: Request, name: str) -> Response:
    path = _files().get(name)
    if not path:
        raise Refusal(404, "not_found", "The page has no such file.")
    content = path.read_bytes()
    tag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'
    policy = _DOCS_POLICY if name == "docs.html" else _POLICY
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Security-Policy": policy}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[path.suffix])
