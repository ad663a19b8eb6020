"""The packed artefacts of solves, on disk. They may be dropped; an answer never is."""

import contextlib
import os
import shutil
import time
from pathlib import Path

import sqlalchemy as sa

from foamwright_service.store.database import Database
from foamwright_service.store.tables import evaluations, solves

_FIRST_BUDGET_BYTES = 5e9
_LEFT_FOR_THE_DATABASE = 200_000_000
_ABANDONED_AFTER_S = 3600
_KEPT = solves.c.archive_bytes.is_not(None)


class Archives:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database, self._folder = database, folder
        self._incoming = folder / "incoming"
        self._incoming.mkdir(parents=True, exist_ok=True)
        for draft in self._incoming.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                    draft.unlink()

    def _budget_bytes(self) -> float:
        """It is kept in the folder, or a passing command would trim a larger server's archives."""
        try:
            return float((self._folder / "budget").read_text())
        except FileNotFoundError:
            return _FIRST_BUDGET_BYTES

    def set_budget(self, size: float) -> None:
        if size != self._budget_bytes():
            (draft := self._incoming / os.urandom(16).hex()).write_text(repr(size))
            draft.replace(self._folder / "budget")

    def draft(self, size: int) -> Path | None:
        """Where to write an archive as it arrives, or None if budget or disk has no room."""
        if size > self._budget_bytes():
            return None
        self._incoming.mkdir(parents=True, exist_ok=True)
        has_room = shutil.disk_usage(self._incoming).free - size > _LEFT_FOR_THE_DATABASE
        return self._incoming / os.urandom(16).hex() if has_room else None

    def keep(self, connection: sa.Connection, solve: int, draft: Path) -> None:
        with contextlib.suppress(OSError):
            (path := self._path(draft.name)).parent.mkdir(exist_ok=True)
            values = {"archive": draft.name, "archive_bytes": draft.replace(path).stat().st_size}
            connection.execute(solves.update().where(solves.c.id == solve), values)

    def find(self, evaluation: str) -> Path | None:
        """The archive of a finished evaluation, for `artefacts.read`."""
        query = sa.select(solves.c.archive).join(evaluations).where(_KEPT)
        query = query.where(evaluations.c.id == evaluation, evaluations.c.reason.is_not(None))
        with self._database.reading() as connection:
            name = connection.scalar(query)
        return path if name and (path := self._path(name)).exists() else None

    def total_bytes(self) -> int:
        with self._database.reading() as connection:
            query = sa.select(sa.func.sum(solves.c.archive_bytes)).where(_KEPT)
            return int(connection.scalar(query) or 0)

    def trim(self) -> None:
        """Drops the oldest until the rest fit the budget, and leave room on the disk."""
        total = self.total_bytes()
        short = 2 * _LEFT_FOR_THE_DATABASE - shutil.disk_usage(self._folder).free
        excess = min(total, max(total - self._budget_bytes(), short))
        oldest = sa.select(*solves.c["id", "archive", "archive_bytes"]).where(_KEPT).order_by("id")
        while excess > 0:
            with self._database.writing() as connection:
                dropped = []
                for solve, name, size in connection.execute(oldest.limit(500)).all():
                    if excess > 0:
                        self._path(name).unlink(missing_ok=True)
                        dropped.append(solve)
                        excess -= size
                if not dropped:
                    return
                forget = solves.update().where(solves.c.id.in_(dropped))
                connection.execute(forget.values(archive_bytes=None))

    def _path(self, name: str) -> Path:
        return self._folder / name[:2] / f"{name}.tar.zst"
