"""The gateway's side of `worker/link.py`. These need the workers' token, and are not public API."""

import functools
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from foamwright_service.gateway import bodies, reports
from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.routes import service_of
from foamwright_service.problems import snapshot
from foamwright_service.store.leases import Claimant, Lease
from foamwright_service.worker.protocol import (
    CODE_VERSION,
    MAX_REPORT_BYTES,
    Claim,
    Hello,
    Report,
    Word,
)

router = APIRouter(prefix="/worker", include_in_schema=False)
Solve = Annotated[int, Path(ge=0, lt=2**63)]
_ATTEMPT = "/solves/{solve}/attempts/{attempt}"


@router.put("/workers/{worker}")
async def hello(request: Request, worker: Word) -> Response:
    service = service_of(request)
    said = await bodies.read(request, Hello)
    _check_version(said.code_version)
    facts = said.model_dump(exclude={"code_version"}) | {"pool": service.pool, "remote": True}
    lease_s = service.settings.lease_s
    await service.write(functools.partial(service.store.workers.beat, worker, lease_s, **facts))
    was_accepting = any(each.id == worker and each.accepting for each in service.workers)
    is_accepting = not said.draining
    if is_accepting != was_accepting:
        await service.look_at_workers()
    return bodies.reply({"lease_s": lease_s})


@router.delete("/workers/{worker}")
async def leave(request: Request, worker: Word) -> Response:
    service = service_of(request)
    await service.write(service.store.leases.release_all, worker)
    await service.write(service.store.workers.leave, worker)
    await service.look_at_workers()
    return bodies.reply({})


@router.get("/problems/{fingerprint}")
async def files(request: Request, fingerprint: Word) -> Response:
    service = service_of(request)
    folder = await service.in_problem_thread(service.intake.snapshot, fingerprint)
    if not folder:
        detail = "This version of the problem is gone from the gateway. Submit the design again."
        raise Refusal(404, "unknown_problem", detail)
    return Response(
        await service.in_problem_thread(snapshot.pack, folder), media_type="application/zstd"
    )


@router.put(_ATTEMPT)
async def claim(request: Request, solve: Solve, attempt: Word) -> Response:
    service = service_of(request)
    said = await bodies.read(request, Claim)
    _check_version(said.code_version)
    claimant = Claimant(said.worker, said.code_version, service.settings.lease_s)
    job = await service.write(service.store.leases.claim, Lease(solve, attempt), claimant)
    service.dispatch()
    return bodies.reply(job | {"lease_s": claimant.lease_s}) if job else _lost()


@router.post(f"{_ATTEMPT}/lease")
async def renew(request: Request, solve: Solve, attempt: Word) -> Response:
    service = service_of(request)
    leases = [Lease(solve, attempt)]
    lost = await service.write(service.store.leases.renew, leases, service.settings.lease_s)
    return _lost() if lost else bodies.reply({})


@router.post(f"{_ATTEMPT}/report")
async def report(request: Request, solve: Solve, attempt: Word) -> Response:
    service = service_of(request)
    stream = request.stream()
    head = bytearray()
    async for chunk in stream:
        head += chunk
        if b"\n" in chunk or len(head) > MAX_REPORT_BYTES:
            break
    line, _, begun = bytes(head).partition(b"\n")
    said = bodies.parse(line, Report)

    async def rest() -> AsyncIterator[bytes]:
        yield begun
        async for chunk in stream:
            yield chunk

    async with reports.archive_from(service, said.archive_bytes, rest()) as archive:
        used = await reports.settle(service, Lease(solve, attempt), said, archive)
    return bodies.reply({}) if used else _lost()


def _check_version(theirs: str) -> None:
    if theirs != CODE_VERSION:
        detail = f"The worker's code is {theirs}, and the gateway's is {CODE_VERSION}."
        raise Refusal(409, "other_version", f"{detail} Install the same Foamwright on both.")


def _lost() -> Response:
    return Refusal(410, "lease_lost", "The solve is finished, cancelled or another's.").response()
