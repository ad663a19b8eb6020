"""Two nodes of a cluster see one data folder. Here a node is a host name."""

import contextlib
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from foamwright_service.store import Store, sqlite, tenancy
from foamwright_service.store.errors import StoreUnavailable
from tests.store.test_store import submit

_login = threading.local()


@pytest.fixture(autouse=True)
def nodes(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: getattr(_login, "node", "login1"))
    monkeypatch.setattr(tenancy, "_BEAT_S", 0.05)


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """`mount(kind)` gives a data folder on a file system of that kind."""

    def mounted(kind):
        table = f"/dev/sda / ext4 rw 0 0\nserver:/home {tmp_path}/my\\040home {kind} rw 0 0\n"
        (tmp_path / "mounts").write_text(table)
        return tmp_path / "my home/data"

    monkeypatch.setattr(sqlite, "_MOUNTS", tmp_path / "mounts")
    return mounted


def opened_on(node, folder):
    _login.node = node
    try:
        return Store(folder)
    finally:
        del _login.node


def pragma(store, name):
    with store.database.reading() as connection:
        return connection.exec_driver_sql(f"PRAGMA {name}").scalar()


def stored(store):
    return sorted(each.id for each in store.evaluations.page({}, 1000)[0])


def freeze(store):
    store.database._file._tenancy._is_closed.set()


@pytest.mark.parametrize("kind", ["nfs4", "ext4"])  # the file server's own logins see ext4
def test_a_second_node_is_refused_until_the_first_has_left(mount, kind):
    folder = mount(kind)
    first, neighbour = opened_on("login1", folder), opened_on("login1", folder)
    ids = submit(first, [1]) + submit(neighbour, [2])
    first.database.close()
    with pytest.raises(StoreUnavailable, match=r"in use on login1 \(process \d+\).*--data-dir"):
        opened_on("login2", folder)
    ids += submit(neighbour, [3])
    neighbour.database.close()
    second = opened_on("login2", folder)
    assert stored(second) == sorted(ids)
    second.database.close()


def test_of_nodes_that_start_together_one_gets_the_store(mount, monkeypatch):
    folder = mount("lustre")
    monkeypatch.setattr("fcntl.flock", lambda *_: None)  # as with Lustre's localflock

    def start(node):
        with contextlib.suppress(StoreUnavailable):
            return opened_on(node, folder)

    with ThreadPoolExecutor(6) as pool:
        [store] = filter(None, pool.map(start, "abcdef"))
    store.database.close()


@pytest.mark.parametrize("kind", ["nfs4", "ext4"])
def test_a_node_that_froze_in_a_transaction_cannot_harm_its_successor(mount, monkeypatch, kind):
    folder = mount(kind)
    frozen = opened_on("node1", folder)
    ids = submit(frozen, range(50))
    monkeypatch.setattr(tenancy, "_SILENCE_S", 0.5)
    with contextlib.ExitStack() as transaction:
        connection = transaction.enter_context(frozen.database.writing())
        connection.exec_driver_sql("DELETE FROM evaluations")
        freeze(frozen)
        successor = opened_on("node2", folder)
        ids += submit(successor, range(50, 100))
        with pytest.raises(StoreUnavailable):
            transaction.close()
    with pytest.raises(StoreUnavailable, match="another machine"):
        submit(frozen, [0])
    frozen.database.close()
    successor.database.close()
    later = opened_on("node3", folder)
    assert (stored(later), pragma(later, "integrity_check")) == (sorted(ids), "ok")
    later.database.close()


def test_a_node_that_slept_alone_carries_on(mount, monkeypatch):
    store = opened_on("laptop", mount("ext4"))
    freeze(store)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr("time.time", lambda: tomorrow)
    assert len(submit(store, [1])) == 1
    store.database.close()


@pytest.mark.parametrize(
    ("kind", "journal"),
    [("xfs", "wal"), ("nfs", "truncate"), ("lustre", "truncate"), ("fuse.new", "truncate")],
)
def test_a_store_with_answers_still_in_its_log_opens_whole(mount, tmp_path, kind, journal):
    folder = mount(kind)
    original = Store(tmp_path / "original")
    ids = submit(original, range(20))
    shutil.copytree(tmp_path / "original", folder, ignore=shutil.ignore_patterns("*.users"))
    original.database.close()
    without_log = sqlite3.connect(f"file:{folder}/foamwright.sqlite?immutable=1", uri=True)
    assert without_log.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,)
    without_log.close()

    store = Store(folder)
    assert (stored(store), pragma(store, "journal_mode")) == (sorted(ids), journal)
    assert (folder / "foamwright.sqlite-wal").exists() == (journal == "wal")
    store.database.close()
