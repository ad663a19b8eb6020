"""The packed artefacts of solves, on disk. They may be dropped; an answer never is.

Only the budget ever deletes one. A full disk, which may be another program's doing, just stops
new ones from being kept.
"""

import contextlib
import logging
import os
import shutil
import time
from pathlib import Path

import sqlalchemy as sa

from foamwright_service import artefacts
from foamwright_service.reuse.stored import SharedFiles
from foamwright_service.store import retention
from foamwright_service.store.database import Database
from foamwright_service.store.privacy import keep_private
from foamwright_service.store.retention import HAS_ARCHIVE
from foamwright_service.store.tables import evaluations, solves

_FIRST_BUDGET_BYTES = 5e9
_LEFT_FOR_THE_DATABASE = 200_000_000
_ABANDONED_AFTER_S = 3600
_DROPPED_AT_ONCE = 500
_TOTAL_BYTES = sa.select(sa.func.sum(solves.c.archive_bytes)).where(HAS_ARCHIVE)
_RAISE_THE_BUDGET = "Raise FOAMWRIGHT_ARTEFACT_BUDGET_MB to keep more. Answers are always kept."
_log = logging.getLogger(__name__)


class Archives:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder
        self._incoming = folder / "incoming"
        self._shared = SharedFiles(folder)
        self._bytes_kept: int | None = None  # as far as this process knows
        self._why_not_kept: str | None = None  # of the latest archive
        self._why_dropped: str | None = None
        self._make_folders()
        keep_private(folder)
        for draft in self._incoming.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                    draft.unlink()

    @property
    def warning(self) -> str | None:
        """A sentence for the user, while artefacts are being dropped or cannot be kept."""
        return self._why_not_kept or self._why_dropped

    def set_budget(self, size: float) -> None:
        if size != self._budget_bytes():
            draft = self._new_draft()
            draft.write_text(repr(size))
            draft.replace(self._folder / "budget")

    def draft(self, size: int) -> Path | None:
        """A file to write an archive to as it arrives, or None if budget or disk has no room."""
        budget = self._budget_bytes()
        if size > budget:
            if budget:  # a budget of 0 asks for none to be kept
                self._note_not_kept(f"they exceed the whole budget. {_RAISE_THE_BUDGET}")
            return None
        self._make_folders()
        if shutil.disk_usage(self._incoming).free - size <= _LEFT_FOR_THE_DATABASE:
            self._note_not_kept(f"the disk of {self._folder} is nearly full. Make room on it.")
            return None
        return self._new_draft()

    def note_write_failed(self, error: OSError) -> None:
        self._note_not_kept(f"{self._folder} cannot be written to: {error.strerror}.")

    def keep(self, connection: sa.Connection, solve: int, draft: Path) -> None:
        path = self._path(draft.name)
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            self._shared.add(draft.name, artefacts.index_of(draft))
            size = draft.replace(path).stat().st_size
        except OSError as error:
            self.note_write_failed(error)
            return
        if self._bytes_kept is None:
            self._bytes_kept = int(connection.scalar(_TOTAL_BYTES) or 0) + self._shared.size()
        values = {"archive": draft.name, "archive_bytes": size}
        connection.execute(solves.update().where(solves.c.id == solve), values)
        self._why_not_kept = None
        # A short command trims only as it ends, so this is its one chance to tell the user.
        self._note_total(self._bytes_kept + size)

    def find(self, evaluation: str) -> Path | None:
        """The archive of a finished evaluation, for `artefacts.read`."""
        query = sa.select(solves.c.archive).join(evaluations).where(HAS_ARCHIVE)
        query = query.where(evaluations.c.id == evaluation, evaluations.c.reason.is_not(None))
        with self._database.reading() as connection:
            name = connection.scalar(query)
        return self._path(name) if name and self._path(name).exists() else None

    def total_bytes(self) -> int:
        with self._database.reading() as connection:
            return int(connection.scalar(_TOTAL_BYTES) or 0) + self._shared.size()

    def trim(self) -> None:
        """Drops archives until the rest fit the budget."""
        total = self.total_bytes()
        budget = self._budget_bytes()
        self._note_total(total)
        if total <= budget:
            return
        with self._database.reading() as connection:
            archives = retention.in_order_of_dropping(connection)
        # Another server may have trimmed meanwhile.
        total = sum(archive.size for archive in archives) + self._shared.size()
        for start in range(0, len(archives), _DROPPED_AT_ONCE):
            if total > budget:
                total -= self._drop(archives[start : start + _DROPPED_AT_ONCE], total - budget)
        self._note_total(total)

    def _drop(self, archives: list[retention.Archive], excess: float) -> int:
        """Drops them in turn until it has freed `excess` bytes, and gives how many it freed."""
        dropped = []
        freed = 0
        with self._database.writing() as connection:
            for archive in archives:
                if freed >= excess:
                    break
                path = self._path(archive.name)
                index = artefacts.index_of(path)
                path.unlink(missing_ok=True)
                freed += archive.size + self._shared.remove(archive.name, index)
                dropped.append(archive.solve)
            theirs = solves.c.id.in_(dropped)
            connection.execute(solves.update().where(theirs).values(archive_bytes=None))
        return freed

    def _note_not_kept(self, cause: str) -> None:
        sentence = f"The logs and cases of new solves are not being kept, since {cause}"
        if sentence != self._why_not_kept:
            _log.warning("artefacts not kept", extra={"cause": cause})
        self._why_not_kept = sentence

    def _note_total(self, total: int) -> None:
        self._bytes_kept = total
        budget = self._budget_bytes()
        if total > budget and not self._why_dropped:
            _log.warning("artefacts past their budget", extra={"budget_mb": budget / 1e6})
            self._why_dropped = (
                f"Logs and cases have passed their budget of {budget / 1e6:,g} MB, so the oldest "
                f"are being deleted, and those of the best designs last. {_RAISE_THE_BUDGET}"
            )

    def _budget_bytes(self) -> float:
        """It is kept in the folder, or a passing command would trim a larger server's archives."""
        try:
            return float((self._folder / "budget").read_text())
        except FileNotFoundError:
            return _FIRST_BUDGET_BYTES

    def _make_folders(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._incoming.mkdir(mode=0o700, exist_ok=True)

    def _new_draft(self) -> Path:
        draft = self._incoming / os.urandom(16).hex()
        draft.touch(mode=0o600)
        return draft

    def _path(self, name: str) -> Path:
        return self._folder / name[:2] / f"{name}.tar.zst"
