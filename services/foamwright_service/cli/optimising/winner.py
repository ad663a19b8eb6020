"""Saves the files of a search's winner: its shapes, its ready case and its pictures."""

import logging
from collections.abc import Iterator
from pathlib import Path

from foamwright import Client
from foamwright.errors import NotFound
from foamwright.model import Summary

log = logging.getLogger("foamwright")


def save_winner(
    client: Client, summary: Summary, folder: Path | None, default: Path | None = None
) -> Iterator[Path]:
    """Gives each file's path. Without a `folder`, only a winner that has a shape is saved, and
    then to `default`. The files are those of its solve at `reference`, if that held."""
    leader = summary.leader
    confirmed = leader and summary.confirmation_of(leader)
    winner = confirmed if confirmed and confirmed.feasible else leader
    if not (winner and winner.id and (folder or default)):
        return
    try:
        artefacts = client.evaluation(winner.id).artefacts
    except NotFound:  # A saved run may have been made on another server.
        artefacts = []
    if folder and not artefacts:
        log.warning("The winner has no files here. `evaluate --fresh` solves its design again.")
    has_shape = any(name.endswith(".stl") for name in artefacts)
    folder = folder or (default if has_shape else None)
    if not (folder and artefacts):
        return
    folder.mkdir(parents=True, exist_ok=True)
    for name in artefacts:
        yield client.download(winner.id, name, folder)
    for name in client.pictures(winner.id):
        yield client.picture(winner.id, name).save(folder)
