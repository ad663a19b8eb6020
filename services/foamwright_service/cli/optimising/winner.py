"""Saves the files of a search's winner: its shapes, its ready case and its pictures."""

import logging
from collections.abc import Iterator
from pathlib import Path

from foamwright import Client
from foamwright.errors import NotFound
from foamwright.model import Summary

log = logging.getLogger("foamwright")


def save_winner(client: Client, summary: Summary, folder: Path) -> Iterator[Path]:
    """Gives each file's path. The files are those of its solve at `reference`, if that held."""
    leader = summary.leader
    confirmed = leader and summary.confirmation_of(leader)
    winner = confirmed if confirmed and confirmed.feasible else leader
    if not (winner and winner.id):
        log.warning("There is no winner to save.")
        return
    try:
        artefacts = client.evaluation(winner.id).artefacts
    except NotFound:  # A saved run may have been made on another server.
        artefacts = []
    if not artefacts:
        log.warning("The winner has no files here. `evaluate --fresh` solves its design again.")
        return
    folder.mkdir(parents=True, exist_ok=True)
    for name in artefacts:
        yield client.download(winner.id, name, folder)
    for name in client.pictures(winner.id):
        yield client.picture(winner.id, name).save(folder)
