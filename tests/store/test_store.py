import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from foamwright.model import Result
from foamwright_service.store import Store, schema, tables
from foamwright_service.store.errors import QueueFull
from foamwright_service.store.leases import Claimant, Lease
from foamwright_service.store.submissions import Design, Submission

ALIVE, DEAD = Claimant("alive", "v1", 3600), Claimant("dead", "v1", -1)


def submit(store, values, pool="", max_queue=10**6, fingerprint="f", **fields):
    designs = [Design([value], [value], f"{fingerprint}{value}") for value in values]
    request = Submission(
        os.urandom(8).hex(), "d", "p", fingerprint, fingerprint, "v1", ["x"], designs, **fields
    )
    return [record.id for record in store.submissions.add(request, pool, max_queue)]


def converged(value):
    return Result(reason="converged", objectives=[value], artefacts=["log"])


def claim(store, claimant=ALIVE, pool=""):
    """The next lease and its design's value."""
    for job in store.leases.claim_next(pool, [os.urandom(8).hex()], claimant):
        return Lease(job["solve"], job["attempt"]), job["design"][0]
    return None, None


def solve_next(store, archive=None):
    lease, value = claim(store)
    if lease:
        store.leases.answer(lease, converged(value), archive=archive)
    return value


def test_migrations_build_the_schema_that_a_new_store_starts_with(url, tmp_path):
    store = Store(tmp_path, url)
    with store.database.writing() as connection:
        tables.metadata.drop_all(connection)
        connection.exec_driver_sql("DELETE FROM alembic_version")
    Store(tmp_path, url).database.close()
    with store.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        with pytest.raises(ValueError, match="newer Foamwright"):
            schema.bring_up_to_date(connection)
    store.database.close()


def test_servers_that_start_at_once_each_claim_different_solves(url, tmp_path):
    def serve(_):
        store = Store(tmp_path, url)
        submit(store, range(20))
        solved = list(iter(lambda: solve_next(store), None))
        store.database.close()
        return solved

    with ThreadPoolExecutor(4) as threads:
        assert sorted(x for each in threads.map(serve, range(4)) for x in each) == list(range(20))


def test_late_result_from_expired_attempt_is_ignored(store):
    ids = submit(store, [1])
    late, _ = claim(store, DEAD)
    assert store.leases.expire(3) == {late.solve: []}
    current, _ = claim(store)
    assert store.leases.expire(3) == {}
    assert store.leases.renew([late, current], 60) == [late]
    assert store.leases.answer(late, converged(666)) is None
    assert store.leases.fault(late, "late", 1) is None
    assert store.leases.answer(current, converged(1)) == ids
    assert store.leases.answer(current, converged(666)) is None
    assert store.evaluations.get(ids)[0].objective == 1


def test_a_design_that_kills_its_workers_fails_after_three(store):
    ids = submit(store, [1, 1])
    failed = []
    while claim(store, DEAD)[0]:
        failed += store.leases.expire(3).values()
    assert [sorted(each) for each in failed] == [[], [], ids]
    record = store.evaluations.get(ids)[0]
    assert (record.state, record.feasible) == ("failed", None)
    assert "dead" in record.error


def test_only_the_winner_can_repeat_a_claim(store):
    submit(store, [1])
    [waiting] = store.leases.waiting("", 5)
    job = store.leases.claim(Lease(waiting.id, "a"), ALIVE)
    assert job["attempts"] == 1
    assert store.leases.claim(Lease(waiting.id, "a"), ALIVE) == job
    assert store.leases.claim(Lease(waiting.id, "b"), ALIVE) is None


def test_other_code_never_answers_under_the_same_key(store):
    submit(store, [1])
    lease, _ = claim(store, ALIVE._replace(code_version="v2"))
    assert store.leases.answer(lease, converged(1))
    assert store.evaluations.get(submit(store, [1]))[0].state == "queued"


def test_batches_take_turns(store):
    submit(store, range(100, 200))
    assert [solve_next(store) for _ in range(3)] == [100, 101, 102]
    submit(store, [200, 201, 202])
    submit(store, [199])  # it shares the last solve of the first batch
    assert [solve_next(store) for _ in range(8)] == [103, 104, 199, 200, 105, 201, 106, 202]


def test_a_stream_of_single_designs_does_not_starve_a_batch(store):
    submit(store, range(100, 110))
    solved = []
    for value in range(20):
        submit(store, [value])
        solved.append(solve_next(store))
    assert sum(value >= 100 for value in solved) >= 5


def test_a_full_queue_refuses_all_of_a_batch_but_still_gives_what_is_stored(store):
    submit(store, [0, 1, 2], max_queue=3)
    solve_next(store)
    with pytest.raises(QueueFull, match="holds 2 designs, and 2 more"):
        submit(store, [0, 3, 4], max_queue=3)
    assert store.history.states() == dict.fromkeys(tables.STATES, 0) | {"queued": 2, "done": 1}
    assert len(submit(store, [0, 1], max_queue=1)) == 2


def test_a_private_pool_is_shared_only_once_its_server_is_gone(store):
    facts = {"name": "n", "pool": "own", "remote": False, "slots": 1, "draining": False}
    store.workers.beat("w", 3600, **facts)
    submit(store, [1], pool="own")
    store.leases.adopt_abandoned()
    assert claim(store) == claim(store, pool="other") == (None, None)
    store.workers.leave("w")
    store.leases.adopt_abandoned()
    assert solve_next(store) == 1


def test_the_rate_counts_only_solves_and_the_time_that_they_took(store, monkeypatch):
    clock = [1000.0]
    monkeypatch.setattr("time.time", lambda: clock[0])
    for burst in (range(0, 60), range(100, 160)):
        ids = submit(store, burst)
        for _ in range(15):
            clock[0] += 1.5
            solve_next(store)
        store.evaluations.cancel(ids)
        clock[0] += 200
    submit(store, range(15))
    assert store.history.per_minute(600) == pytest.approx(40)
    assert store.history.throughput(600, 1) == [45]
    monkeypatch.setattr("foamwright_service.store.history._RECENT", 5)
    assert store.history.per_minute(600) == pytest.approx(40)


def test_a_list_is_searched_counted_and_sorted(store):
    wanted = submit(store, [3, 1, 2], tag="Sweep-A") + submit(store, [4], tag="100% sweep")
    submit(store, [0], tag="other")
    while solve_next(store) is not None:
        pass
    wanted += submit(store, [9], tag="sweep_b")
    stored = store.evaluations

    def found(text):
        records, _ = stored.page({"text": text, "problem": "p"}, 10)
        assert stored.count({"text": text, "problem": "p"}) == len(records)
        return [each.id for each in reversed(records)]

    assert found("sweep") == wanted
    assert (found("%"), found("p_"), found(" 100 ")) == (wanted[3:4], wanted[4:], wanted[3:4])
    assert found(wanted[1]) == found(wanted[1][-8:]) == wanted[1:2]
    first, skipped = stored.ranked_page({"text": "sweep"}, 3, 0, is_rising=False)
    rest, end = stored.ranked_page({"text": "sweep"}, 3, skipped, is_rising=False)
    assert ([each.objective for each in first + rest], end) == ([4, 3, 2, 1, None], None)
    assert stored.ranked_page({}, 1, 0, is_rising=True)[0][0].objective == 0


def test_history(store, monkeypatch):
    monkeypatch.setattr("foamwright_service.store.history._STRIDE", 3)
    values = random.Random(0).sample(range(-100, 100), 40)
    submit(store, values)
    submit(store, [-1000], fidelity="coarse")
    submit(store, [1000], fingerprint="edited")
    while solve_next(store) is not None:
        pass
    for sense, best in [("minimise", min), ("maximise", max)]:
        found = store.history.best_so_far("p", "standard", sense, "f")
        running = [best(values[: count + 1]) for count in range(len(values))]
        assert [each.objective for each in found] == list(dict.fromkeys(running))
    assert store.history.best_so_far("p", "standard", "maximise")[-1].objective == 1000
    assert store.history.throughput(3 * 3600, 3) == [0, 0, 42]
    assert (store.history.reasons(), store.history.problems()) == ({"converged": 42}, {"p": 42})


@pytest.mark.parametrize(
    ("filters", "index"),
    [
        ({"problem": "p", "feasible": False}, "feasible"),
        ({"problem": "p", "state": "done"}, "problem"),
        ({"state": "failed"}, "state"),
        ({"tag": "t", "fidelity": "standard"}, "tag"),
    ],
)
def test_a_list_walks_the_index_of_its_rarest_filter_and_sorts_nothing(store, filters, index):
    submit(store, range(300), tag="t")
    statements = []

    def note(_connection, _cursor, text, values, *_):
        statements.append((text, values))

    sa.event.listen(store.database.engine, "before_cursor_execute", note)
    store.evaluations.page(filters, 10, cursor=200)
    text, values = statements[-1]
    explain = "EXPLAIN QUERY PLAN" if store.database.engine.name == "sqlite" else "EXPLAIN"
    with store.database.walking() as connection:
        plan = str(connection.exec_driver_sql(f"{explain} {text}", values).all())
    assert f"evaluations_by_{index}" in plan
    assert "Sort" not in plan
    assert "TEMP B-TREE" not in plan


def test_no_request_reads_a_whole_table(tmp_path):
    """SQLite's plans do not depend on the number of rows, so a few show what 100,000 would."""
    store, statements = Store(tmp_path), []

    def note(_connection, _cursor, text, values, _context, many):
        statements.append((text, values[0] if many else values))

    sa.event.listen(store.database.engine, "before_cursor_execute", note)
    ids = submit(store, range(5)) + submit(store, range(5), fresh=True) + submit(store, [4])
    solve_next(store), solve_next(store), claim(store, DEAD), store.leases.expire(3)
    store.evaluations.pending(ids), store.evaluations.get(ids), store.archives.find(ids[0])
    store.evaluations.cancel(ids[:3]), store.evaluations.cancel_batch("b")
    store.evaluations.page({"state": "done", "problem": "p", "batch": "b"}, 10)
    store.history.best_so_far("p", "standard"), store.history.throughput(60, 2)
    sa.event.remove(store.database.engine, "before_cursor_execute", note)
    with store.database.reading() as connection:
        plans = [
            row.detail
            for text, values in statements
            for row in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {text}", values)
        ]
    assert len(plans) > 30
    slow = ("SCAN evaluations", "SCAN solves", "evaluations_by_state", "evaluations_by_problem")
    assert [plan for plan in plans if any(word in plan for word in slow)] == []
