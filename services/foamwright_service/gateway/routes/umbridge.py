"""UM-Bridge 1.0: a model for each problem, from `[design]` to `[[*objectives, feasible]]`.

It is served at the root as well as under /umbridge, since some clients take only a host and a port.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ConfigDict, Field

from foamwright.errors import RequestError
from foamwright.model import State
from foamwright_service.gateway import bodies, refusals, schemas
from foamwright_service.gateway.routes import service_of
from foamwright_service.gateway.service import Service
from foamwright_service.problems.problem import Problem

router = APIRouter(include_in_schema=False)
_DERIVATIVES = ("Gradient", "ApplyJacobian", "ApplyHessian")
_PENALTY = 1e30


class _Config(schemas.Schema):
    fidelity: schemas.Fidelity | None = None
    timeout_s: schemas.Timeout | None = None
    tag: schemas.Label | None = None
    fresh: bool = False
    penalty: float | None = None


class _Call(schemas.Schema):
    model_config = ConfigDict(extra="ignore")

    name: schemas.Label
    input: schemas.Designs = Field([], fail_fast=True)
    # MATLAB and R encode an empty dictionary as [].
    config: _Config | tuple[()] | None = None


class _Failure(Exception):
    def __init__(self, kind: str, message: str, status: int = 400) -> None:
        self.response = bodies.reply({"error": {"type": kind, "message": message}}, status)


@router.get("/Info")
@router.get("/umbridge/Info")
async def info(request: Request) -> Response:
    service = service_of(request)
    names = await service.in_problem_thread(service.intake.catalogue.names)
    return bodies.reply({"protocolVersion": 1.0, "models": names})


async def umbridge(request: Request) -> Response:
    operation = request.scope["path"].rpartition("/")[2]
    try:
        return bodies.reply(await _answer(request, operation))
    except _Failure as failure:
        return failure.response
    except refusals.EXPECTED as error:
        refusal = refusals.as_refusal(error)
        if refusal.kind == "unknown_problem":
            return _Failure("ModelNotFound", refusal.detail).response
        if refusal.status in (400, 413, 422):
            return _Failure("InvalidInput", refusal.detail).response
        return _Failure("InvalidOutput", refusal.detail, 500).response


router.add_api_route("/umbridge/{operation}", umbridge, methods=["POST"])
for _operation in ("ModelInfo", "InputSizes", "OutputSizes", "Evaluate", *_DERIVATIVES):
    router.add_api_route(f"/{_operation}", umbridge, methods=["POST"])


async def _answer(request: Request, operation: str) -> dict[str, Any]:
    service = service_of(request)
    call = await bodies.read(request, _Call)
    problem = await service.in_problem_thread(service.intake.problem, call.name)
    match operation:
        case "ModelInfo":
            return {"support": {"Evaluate": True, **dict.fromkeys(_DERIVATIVES, False)}}
        case "InputSizes":
            return {"inputSizes": [len(problem.spec.variables)]}
        case "OutputSizes":
            return {"outputSizes": [len(problem.description.objectives) + 1]}
        case "Evaluate":
            return {"output": [await _evaluate(service, problem, call, request.is_disconnected)]}
    raise _Failure(
        "UnsupportedFeature", "Of the operations on a model, only Evaluate is supported."
    )


async def _evaluate(
    service: Service, problem: Problem, call: _Call, is_gone: Callable[[], Awaitable[bool]]
) -> list[float]:
    if len(call.input) != 1:
        raise _Failure("InvalidInput", f"input holds {len(call.input)} vectors. Give [design].")
    config = call.config or _Config()
    try:
        penalised = problem.description.penalised(config.penalty, _PENALTY)
    except RequestError as error:
        raise _Failure("InvalidInput", str(error)) from None
    options = config.model_dump(exclude={"penalty"})
    asked = schemas.EvaluationRequest(problem=problem.name, designs=call.input, **options)
    [record] = await service.wait(await service.submit(asked), float("inf"), is_gone=is_gone)
    if not record.finished:  # the caller has no id with which to come back for it
        await service.cancel([record.id])
        raise _Failure("InvalidOutput", "The server is stopping.", 500)
    if record.state != State.DONE:
        raise _Failure("InvalidOutput", record.error or "The evaluation was cancelled.", 500)
    if record.feasible:
        return [*record.objectives, 1.0]
    return [*penalised, 0.0]
