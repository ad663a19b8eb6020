"""What an operator is told when the store cannot be used."""

import psycopg
import pytest

from foamwright_service.store import Store
from foamwright_service.store.errors import StoreUnavailable
from tests.store.test_store import submit


def execute(postgres, statement):
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(statement)


def encoded(postgres, encoding):
    name = encoding.lower()
    execute(postgres, f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    return f"{postgres.url.rpartition('/')[0]}/{name}"


@pytest.mark.parametrize("inside", ["", "data"])
def test_a_data_folder_that_cannot_be_made_is_explained(tmp_path, inside):
    (tmp_path / "file").touch()
    with pytest.raises(StoreUnavailable, match=r"Cannot keep results in .*file.*--data-dir"):
        Store(tmp_path / "file" / inside)


@pytest.mark.parametrize("password", ["a@s3cret", "a@s3cret/b", "a@s3cret?b", "a@s3cret=b"])
def test_an_at_sign_in_a_password_is_explained_and_not_quoted(tmp_path, password):
    with pytest.raises(ValueError, match="%40") as raised:
        Store(tmp_path, f"postgresql://me:{password}@localhost/name")
    assert "s3cret" not in str(raised.value)


def test_an_at_sign_in_an_option_is_no_mistake(postgres, tmp_path):
    store = Store(tmp_path, f"{postgres.new_database()}?application_name=me@head")
    assert len(submit(store, [1])) == 1
    store.database.close()


def test_a_user_who_may_not_create_tables_is_told_the_remedy(postgres, tmp_path):
    execute(postgres, "CREATE USER guest PASSWORD 's3cret'")
    url = f"postgresql://guest:s3cret@{postgres.new_database().partition('@')[2]}"
    with pytest.raises(StoreUnavailable, match=r"permission denied for schema public\. .*OWNER"):
        Store(tmp_path, url)


def test_a_database_made_in_the_c_locale_keeps_any_text(postgres, tmp_path):
    store = Store(tmp_path, encoded(postgres, "SQL_ASCII"))
    assert store.evaluations.get(submit(store, [1], tag="ζ"))[0].tag == "ζ"
    store.database.close()


def test_a_new_database_that_cannot_keep_any_text_is_refused(postgres, tmp_path):
    with pytest.raises(StoreUnavailable, match="encoding is LATIN1"):
        Store(tmp_path, encoded(postgres, "LATIN1"))


def test_nothing_is_acknowledged_once_the_sqlite_file_is_replaced(tmp_path):
    store = Store(tmp_path / "data")
    kept = submit(store, [1])
    (tmp_path / "data").rename(tmp_path / "moved")
    Store(tmp_path / "data").database.close()
    with pytest.raises(StoreUnavailable, match="moved, replaced or deleted"):
        submit(store, [2])
    store.database.close()
    moved = Store(tmp_path / "moved")
    assert [each.id for each in moved.evaluations.page({}, 10)[0]] == kept
    moved.database.close()
