"""Pictures of designs, which the service draws."""

import hashlib
import logging
from pathlib import Path

from foamwright import Client
from foamwright.errors import FoamwrightError, NotFound
from foamwright.model import ProblemDescription, Record
from foamwright.replacing import replacing
from foamwright_optimisers.report.blocks import Picture
from foamwright_optimisers.study.plan import slug

log = logging.getLogger(__name__)


def drawn(client: Client | None, evaluation: str | None, most: int = 1) -> dict[str, Picture]:
    """An evaluation's first pictures by name, or none if they cannot be had."""
    if client is None or evaluation is None:
        return {}
    try:
        captions = list(client.pictures(evaluation).items())[:most]
        return {
            name: Picture(text, client.picture(evaluation, name).png) for name, text in captions
        }
    except NotFound:
        pass  # Another server made the run, or this one has dropped its artefacts.
    except FoamwrightError as error:
        log.warning("The report lacks a picture. %s", error)
    return {}


def kept_picture(
    problem: ProblemDescription, record: Record, folder: Path, client: Client | None
) -> list[Picture]:
    """The record's main picture, if it has one. The folder keeps it, so that the report can be
    written again with no server."""
    design_digest = hashlib.sha256(repr((problem.name, record.design)).encode()).hexdigest()[:24]
    image = folder / f"{slug(record.id or design_digest)}.png"
    caption = image.with_suffix(".txt")
    if image.exists() and caption.exists():
        return [Picture(caption.read_text("utf-8"), image.read_bytes())]
    pictures = list(drawn(client, record.id or _solved_again(problem, record, client)).values())
    for picture in pictures:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(image) as file:
            file.write(picture.png)
        with replacing(caption) as file:
            file.write(picture.caption.encode())
    return pictures


def _solved_again(problem: ProblemDescription, record: Record, client: Client | None) -> str | None:
    """A shipped design has no evaluation on this server until it is asked for."""
    if client is None or not problem.openfoam:
        return None
    try:
        served = client.problem(problem.name, fidelity=record.fidelity)
        if served.info.revision == problem.revision:
            return served.evaluate(record.design).id
    except FoamwrightError as error:
        log.warning("The report lacks a picture. %s", error)
    return None
