"""A store that commit 9d3326c filled, at schema 0001, opens whole in both databases."""

import json
import tarfile
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from foamwright_service.store import Store, schema, tables
from tests.store.test_searches import begin
from tests.store.test_store import solve_next, submit

RELEASED = Path(__file__).parents[1] / "released/9d3326c.tar.xz"


def copy_at_first_schema(source, url):
    """Migration 0001 makes the tables, and the released SQLite file gives their rows."""
    old = sa.create_engine(f"sqlite:///{source}")
    new = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with old.connect() as reading, new.begin() as writing:
        command.upgrade(schema.alembic_config(writing), "0001")
        found = sa.MetaData()
        found.reflect(reading)
        for table in found.sorted_tables:
            rows = reading.execute(table.select()).mappings().all()
            if rows and table.name != "alembic_version":
                writing.execute(table.insert(), rows)
    old.dispose()
    new.dispose()


def test_every_answer_and_archive_survives_and_the_store_then_takes_searches(url, tmp_path):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")
    copy_at_first_schema(tmp_path / "data/foamwright.sqlite", url)
    store = Store(tmp_path / "data", url)
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []

    before = [json.loads(line) for line in (tmp_path / "evaluations.jsonl").open()]
    after = store.evaluations.get([each["id"] for each in before])
    assert len(after) > 10
    for now, then in zip(after, before, strict=True):
        then.pop("variables", None)
        assert {key: now.to_json()[key] for key in then} == then
        assert (now.revision, now.search) == (now.fingerprint, None)
        assert bool(store.archives.find(now.id)) == bool(then["artefacts"])

    search = begin(store)
    [new] = submit(store, [1], search=search)
    assert solve_next(store) == 1
    assert [each.id for each in store.evaluations.page({"search": search}, 5)[0]] == [new]
    store.database.close()
