"""Connections and transactions, in SQLite and in PostgreSQL."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from foamwright_service.store import schema
from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.store.sqlite import SqliteFile

_PATIENCE_S = 60
_WRITERS_LOCK = 0x466F616D
# The first @ ends a password, so the rest of it would be taken for the host, and quoted in errors.
_AT_IN_PASSWORD = re.compile(r"://[^:/]*:[^@]*@([^?]*|[^=]*)@")


class Database:
    """Writers take turns, in both databases, so no transaction sees another's half-done work.

    A turn lasts about a millisecond and a solve lasts seconds, so this costs little, and it rules
    out deadlocks between submitting, cancelling and finishing.
    """

    def __init__(self, url: str | None, data_dir: Path) -> None:
        default = sa.URL.create("sqlite", database=str(data_dir / "foamwright.sqlite"))
        self.url = _parsed(url) if url else default
        self._is_sqlite = self.url.get_backend_name() == "sqlite"
        with _failures_explained():
            self._file = SqliteFile(self.url, _PATIENCE_S) if self._is_sqlite else None
        self.engine = self._file.engine if self._file else _postgresql(self.url)
        try:
            self._set_up()
        except BaseException:
            self.close()
            raise

    def _set_up(self) -> None:
        try:
            with self.writing() as connection:
                if not self._is_sqlite and schema.is_absent(connection):
                    _require_unicode(connection)
                schema.bring_up_to_date(connection)
        except sa.exc.ProgrammingError as error:
            raise StoreUnavailable(
                f"The tables cannot be set up: {_cause(error)}. Give Foamwright a database of its "
                "own, as made by CREATE DATABASE NAME OWNER USER."
            ) from error

    @contextlib.contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        if self._file:
            self._file.check()
        with _failures_explained(), self.engine.begin() as connection:
            yield connection

    @contextlib.contextmanager
    def walking(self) -> Iterator[sa.Connection]:
        """For reading the first rows of an index, where sorting all that match would be slow."""
        with self.reading() as connection:
            if not self._is_sqlite:
                connection.exec_driver_sql("BEGIN; SET LOCAL enable_sort = off").close()
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        locking = f"BEGIN; SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        with self.reading() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._is_sqlite else locking).close()
            yield connection
        if self._file:  # what went into a file that was taken from us must not be acknowledged
            self._file.check()

    def flush(self) -> None:
        """A commit to SQLite survives any crash of ours at once, and a power cut after this."""
        if self._is_sqlite:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()

    def check(self) -> None:
        with self.reading() as connection:
            connection.scalar(sa.select(1))

    def close(self) -> None:
        if self._file:
            self._file.close()
        else:
            self.engine.dispose()


@contextlib.contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except (sa.exc.IntegrityError, sa.exc.DataError, sa.exc.ProgrammingError):
        raise
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        raise StoreUnavailable(f"The database cannot be used: {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _require_unicode(connection: sa.Connection) -> None:
    """Otherwise an answer with a ζ in it could not be stored. SQL_ASCII keeps any bytes."""
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding not in ("UTF8", "SQL_ASCII"):
        raise StoreUnavailable(
            f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8'."
        )


def _parsed(text: str) -> sa.URL:
    if _AT_IN_PASSWORD.search(text):
        raise ValueError("Write an @ in the database's password as %40.")
    with contextlib.suppress(sa.exc.ArgumentError, ValueError):
        url = sa.make_url(text)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return url
    raise ValueError("Give the database as postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")


def _postgresql(url: sa.URL) -> sa.Engine:
    limit_ms = _PATIENCE_S * 1000
    session = {"lock_timeout": limit_ms, "idle_in_transaction_session_timeout": limit_ms}
    # Every query has its index. A queue fills and drains faster than statistics and kept plans
    # follow, and by those the planner would read whole tables.
    session |= dict.fromkeys(("enable_seqscan", "enable_bitmapscan", "jit"), 0)
    defaults = {
        "client_encoding": "utf8",
        "connect_timeout": 5,
        "tcp_user_timeout": limit_ms,
        "keepalives_idle": 10,
        "options": " ".join(f"-c {name}={value}" for name, value in session.items()),
    }
    try:
        return sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            pool_size=10,
            connect_args={k: v for k, v in defaults.items() if k not in url.query},
        )
    except ImportError as error:
        raise ValueError(
            'PostgreSQL needs the postgres extra: pip install ".[postgres]"'
        ) from error
