"""Reports to download. Each is written by `foamwright report`, run as a client of this gateway,
so that its seconds of mathematics hold up no other request."""

import asyncio
import contextlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from foamwright_service.gateway.refusals import Refusal
from foamwright_service.gateway.routes import service_of
from foamwright_service.gateway.routes.problems import Name
from foamwright_service.gateway.schemas import Fidelity, Label, Schema

router = APIRouter(tags=["reports"])

MOST_AT_ONCE = 4
_PATIENCE_S = 300
# -P keeps files in the working folder from shadowing imports.
_COMMAND = [sys.executable, "-P", "-m", "foamwright_service.cli", "report"]
_BAD_REQUEST_STATUS = 2
_places = asyncio.Semaphore(MOST_AT_ONCE)


class Choice(Schema):
    fidelity: Fidelity | None = None
    tag: Label | None = None


@router.get("/v1/searches/{id}/report", response_class=Response)
async def search_report(request: Request, id: Label) -> Response:
    """One HTML file about the search as far as it has come. It takes some seconds."""
    search = await asyncio.to_thread(service_of(request).store.searches.get, id)
    if not search.reasons:
        raise Refusal(409, "no_report", f"The search {search.id} has no verdict yet.")
    return await _report(request, search.id)


@router.get("/v1/problems/{name}/report", response_class=Response)
async def problem_report(
    request: Request, name: Name, query: Annotated[Choice, Query()]
) -> Response:
    """One HTML file about the problem's stored evaluations. It takes some seconds."""
    service = service_of(request)
    await service.in_problem_thread(service.intake.problem, name)
    chosen = query.model_dump(exclude_none=True)
    verdicts = {"problem": name, "state": "done", **chosen}
    if not await asyncio.to_thread(service.store.evaluations.count, verdicts):
        among = " and".join(f" with the {key} {value!r}" for key, value in chosen.items())
        raise Refusal(409, "no_report", f"{name} has no stored verdict{among}.")
    return await _report(request, name, *(f"--{key}={value}" for key, value in chosen.items()))


async def _report(request: Request, subject: str, *options: str) -> Response:
    if _places.locked():
        raise Refusal(429, "too_many_reports", f"{MOST_AT_ONCE} reports are being written.")
    environment = os.environ | {
        "FOAMWRIGHT_URL": request.app.state.own_url,
        "FOAMWRIGHT_TOKEN": service_of(request).settings.token or "",
    }
    async with _places:
        with tempfile.TemporaryDirectory() as folder:
            await _run([*_COMMAND, *options, "--", subject], folder, environment)
            content = Path(folder, "report.html").read_bytes()
    headers = {"Content-Disposition": 'attachment; filename="report.html"'}
    return Response(content, media_type="text/html", headers=headers)


async def _run(command: list[str], folder: str, environment: dict[str, str]) -> None:
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=environment,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        _, said = await asyncio.wait_for(process.communicate(), _PATIENCE_S)
    except TimeoutError:
        detail = f"The report took over {_PATIENCE_S} s. Write it with `foamwright report`."
        raise Refusal(500, "no_report", detail) from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        last_line = said.decode(errors="replace").strip().rpartition("\n")[2]
        status = 409 if process.returncode == _BAD_REQUEST_STATUS else 500
        raise Refusal(status, "no_report", last_line.removeprefix("Error: "))
