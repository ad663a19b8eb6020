"""The page, at / and /docs. Its files are served as they are, and need no token."""

import functools
import hashlib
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
_POLICY = (
    "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)


@functools.cache
def _files() -> dict[str, Path]:
    paths = (path for path in _FOLDER.rglob("*") if path.suffix in _TYPES)
    return {path.relative_to(_FOLDER).as_posix(): path for path in paths}


@router.get("/")
@router.get("/docs")
def page(request: Request) -> Response:
    return static(request, "index.html")


@router.get("/favicon.ico")
def icon(request: Request) -> Response:
    return static(request, "icon.svg")


@router.get("/static/{name:path}")
def static(request: Request, name: str) -> Response:
    if not (path := _files().get(name)):
        raise Refusal(404, "not_found", "The page has no such file.")
    content = path.read_bytes()
    tag = f'"{hashlib.sha256(content).hexdigest()[:16]}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Content-Security-Policy": _POLICY}
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[path.suffix])
