"""An evaluation's pictures, drawn when they are first asked for."""

import contextlib
import reprlib
from typing import Any

from fastapi import APIRouter, Request, Response

from foamwright.errors import DesignError
from foamwright.model import Evaluation
from foamwright_service.casekit import Missing
from foamwright_service.errors import ProblemError
from foamwright_service.gateway import schemas
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.routes import service_of
from foamwright_service.gateway.schemas import Label
from foamwright_service.gateway.service import Service
from foamwright_service.pictures.request import PictureRequest
from foamwright_service.problems import snapshot

router = APIRouter(tags=["evaluations"])


class Pictures(schemas.Schema):
    pictures: dict[str, str]


@router.get("/v1/evaluations/{id}/pictures")
async def pictures(request: Request, id: Label) -> Pictures:
    """Captions by name, the main picture first. Each is drawn as the artefact `NAME.png`."""
    service = service_of(request)
    [record] = await service.get([id])
    try:
        return Pictures(pictures=await _ask(service, record, None))
    except Missing:
        return Pictures(pictures={})


async def drawn(service: Service, record: Evaluation, name: str) -> Response:
    try:
        return Response(await _ask(service, record, name), media_type="image/png")
    except Missing as why:
        detail = f"Evaluation {record.id} has no picture {reprlib.repr(name)}. {why}"
        raise Refusal(404, "unknown_artefact", detail) from None


async def _ask(service: Service, record: Evaluation, name: str | None) -> Any:
    """The version that was evaluated may be gone, or too old for the drawing functions."""
    *first, last = await service.in_problem_thread(_requests, service, record, name)
    for request in first:
        with contextlib.suppress(ProblemError):
            return await service.drawing.ask(request)
    return await service.drawing.ask(last)


def _requests(service: Service, record: Evaluation, name: str | None) -> list[PictureRequest]:
    """With the version that was evaluated, then with the present one if the design fits that."""
    catalogue = service.intake.catalogue
    file = None
    versions = [snapshot.find(record.fingerprint)]
    with contextlib.suppress(KeyError, DesignError):
        file = catalogue.pictures(record.problem)
        present = catalogue.get(record.problem)
        present.canonical([record.design])
        names = service.store.evaluations.variables([record])[record.fingerprint]
        if names == list(present.spec.variables) and record.fidelity in present.fidelities:
            versions.append(present.snapshot)
    if not any(versions):
        raise Missing(f"This server no longer has that version of {record.problem}.")
    rest = service.store.archives.find(record.id), file, file.stat().st_mtime_ns if file else 0
    return [
        PictureRequest(record.to_json(), version, *rest, name)
        for version in dict.fromkeys(versions)
        if version
    ]
