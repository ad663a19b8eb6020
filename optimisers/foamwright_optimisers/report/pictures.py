"""The picture of a best design. The service draws it, and the results folder keeps it, so a report
can be written again with no server."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from foamwright.errors import FoamwrightError, NotFound
from foamwright.files.replacing import replacing
from foamwright_optimisers.report.blocks import Picture
from foamwright_optimisers.runs import Record
from foamwright_optimisers.study.plan import slug

if TYPE_CHECKING:
    from foamwright import Client

log = logging.getLogger(__name__)


def pictures_of(record: Record | None, folder: Path, client: "Client | None") -> list[Picture]:
    """The record's main picture, or nothing if its problem draws none."""
    if record is None or record.id is None:
        return []
    image = folder / f"{slug(record.id)}.png"
    caption = image.with_suffix(".txt")
    if client and not (image.exists() and caption.exists()):
        try:
            for name, text in list(client.pictures(record.id).items())[:1]:
                drawn = client.picture(record.id, name).png
                folder.mkdir(parents=True, exist_ok=True)
                for path, content in [(image, drawn), (caption, text.encode())]:
                    with replacing(path) as file:
                        file.write(content)
        except NotFound:
            pass  # Another server made the run, or this one has dropped its artefacts.
        except FoamwrightError as error:
            log.warning("The report has no picture of the best design. %s", error)
    if not (image.exists() and caption.exists()):
        return []
    return [Picture(caption.read_text("utf-8"), image.read_bytes())]
