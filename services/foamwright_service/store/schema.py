"""Creates or migrates the tables. Alembic is slow to import, so only a migration loads it."""

from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from foamwright_service.store import tables

if TYPE_CHECKING:
    from alembic.config import Config

_version = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


def is_absent(connection: sa.Connection) -> bool:
    return not sa.inspect(connection).has_table(_version.name)


def bring_up_to_date(connection: sa.Connection) -> None:
    if is_absent(connection):
        tables.metadata.create_all(connection, checkfirst=False)
        _version.create(connection)
        connection.execute(_version.insert().values(version_num=tables.REVISION))
    elif connection.scalar(_version.select()) != tables.REVISION:
        migrate(connection)


def migrate(connection: sa.Connection) -> None:
    from alembic import command, util

    try:
        command.upgrade(alembic_config(connection), "head")
    except util.CommandError as error:
        raise ValueError(
            f"The database was written by a newer Foamwright ({error}). Upgrade this one, or "
            "choose another --data-dir or --database."
        ) from error


def alembic_config(connection: sa.Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config
