"""Leases and journals of searches, and their place in the queue."""

import os

import pytest

from foamwright.model import (
    Objective,
    ProblemDescription,
    Record,
    State,
    Summary,
    Variable,
    Variables,
)
from foamwright_service.store.errors import SearchConflict, SearchStopped
from foamwright_service.store.journals import Entry, News
from foamwright_service.store.leases import Claimant
from foamwright_service.store.searches import NewSearch
from tests.store.test_store import claim, converged, solve_next, submit

PROBLEM = ProblemDescription(
    name="p",
    variables=Variables([Variable(name="x", kind="continuous", lower=0, upper=9)]),
    objectives=[Objective("x")],
)


def begin(store, holder="client", lease_s=3600, pool="", resumes=None):
    settings = {"method": "random", "seed": 0, "fidelity": "standard"}
    new = NewSearch(os.urandom(8).hex(), "d", PROBLEM, settings, "RS", 10, holder=holder)
    return store.searches.add(new, pool, lease_s, resumes).id


def tell(store, search, holder, first, values, slots=1, **news):
    shared = {"reason": "converged", "fidelity": "standard", "cost": 1.0}
    records = [Record(design=[x], objectives=[x], **shared) for x in values]
    entries = [Entry(record.to_json(), record) for record in records]
    return store.journals.add(search, holder, News(first, entries, **news), 3600, slots)


def test_only_so_many_run_at_once_and_the_oldest_that_waits_is_next(store):
    ids = [begin(store, holder=None) for _ in range(4)]
    begin(store)  # A client's takes no place.
    _, claims = store.searches.tend("", {}, 3600, most=2)
    assert [each.search for each in claims] == ids[:2]
    held = {each.search: each.holder for each in claims}
    assert store.searches.tend("", held, 3600, most=2) == ([], [])
    store.searches.stop(ids[0])
    lost, [following] = store.searches.tend("", held, 3600, most=2)
    assert (lost, following.search) == ([ids[0]], ids[2])


def test_a_process_that_lost_its_lease_cannot_write_and_news_sent_twice_counts_once(store):
    search = begin(store, holder=None)
    _, [late] = store.searches.tend("", {}, -1, most=1)
    _, [current] = store.searches.tend("", {}, 3600, most=1)
    with pytest.raises(SearchStopped):
        tell(store, search, late.holder, 0, [9])
    tell(store, search, current.holder, 0, [1, 2])
    tell(store, search, current.holder, 1, [2, 3])
    with pytest.raises(SearchConflict, match="has 3 entries"):
        tell(store, search, current.holder, 4, [5])
    for _ in range(2):
        tell(store, search, current.holder, 3, [4], state=State.DONE)
    assert store.journals.history(search)["objectives"] == [[1], [2], [3], [4]]
    assert store.searches.get(search).state == "done"


def test_a_search_fails_only_if_its_process_dies_three_times_without_an_answer(store):
    search = begin(store, holder=None)
    for death in range(5):
        _, [held] = store.searches.tend("", {}, 3600, most=1)
        if death == 2:
            tell(store, search, held.holder, 0, [1])
        store.searches.died(search, held.holder, "It died.")
    found = store.searches.get(search)
    assert (found.state, found.error) == ("failed", "It died.")
    store.searches.extend(search, None, "")
    assert store.searches.get(search).state == "queued"


def test_a_silent_clients_search_fails_until_it_is_heard_again_or_resumed(store):
    search = begin(store, lease_s=-1)
    assert store.searches.tend("", {}, 3600, most=1) == ([], [])
    assert "has not been heard from" in store.searches.get(search).error
    tell(store, search, "client", 0, [1, 2])
    assert store.searches.get(search).state == "running"
    with pytest.raises(SearchConflict, match="A client is running"):
        store.searches.extend(search, 20, "")
    assert begin(store, holder="again", resumes=search) == search
    tell(store, search, "again", 0, [1])
    assert store.journals.history(search)["spent"] == [1]


def test_a_private_server_runs_only_its_own_and_a_shared_one_what_that_leaves(store):
    store.workers.beat("w", 3600, name="n", pool="own", remote=False, slots=1, draining=False)
    search = begin(store, holder=None, pool="own")
    for pool in ("", "other"):
        assert store.searches.tend(pool, {}, 3600, 1, ["p"]) == ([], [])
    store.workers.leave("w")
    assert store.searches.tend("other", {}, 3600, 1, ["p"]) == ([], [])
    assert store.searches.tend("", {}, 3600, 1, ["another problem"]) == ([], [])
    assert store.searches.tend("", {}, 3600, 1, ["p"])[1][0].search == search


def test_searches_take_turns_however_they_send_and_a_single_design_passes_them_all(store):
    first, second = begin(store), begin(store)
    for value in range(100, 105):
        submit(store, [value], search=first)
    submit(store, range(200, 203), search=second)
    assert [solve_next(store) for _ in range(3)] == [100, 101, 200]
    submit(store, [1])
    assert [solve_next(store) for _ in range(6)] == [1, 102, 201, 103, 202, 104]


def test_a_stream_of_single_designs_does_not_starve_a_search(store):
    submit(store, range(100, 110), search=begin(store))
    solved = []
    for value in range(20):
        lease, taken = claim(store)
        submit(store, [value])
        store.leases.answer(lease, converged(taken))
        solved.append(taken)
    assert sum(value >= 100 for value in solved) >= 5


def test_a_stopped_search_queues_nothing_more(store):
    search = begin(store)
    ids = submit(store, [1, 2], search=search)
    assert sorted(store.searches.stop(search).evaluations) == ids
    with pytest.raises(SearchStopped):
        submit(store, [3], search=search)


def test_slots_are_shared_equally_and_those_left_unused_are_lent(store):
    ids = [begin(store) for _ in range(3)]

    def share(search, pending):
        return tell(store, search, "client", 0, [], 30, summary=Summary(pending=pending)).slots

    assert [share(ids[0], 30), share(ids[1], 1), share(ids[2], 50)] == [30, 20, 19]
    share(ids[1], 12)
    assert [share(search, 10) for search in ids] == [10, 10, 10]


def test_a_searchs_solve_outlasts_many_deaths_of_the_gateway(store):
    store.workers.beat("own", -1, name="n", pool="", remote=False, slots=1, draining=False)
    theirs, other = submit(store, [1], search=begin(store)) + submit(store, [2])
    for _ in range(10):
        while claim(store, Claimant("own", "v1", -1))[0]:
            pass
        store.leases.expire(3)
    assert [each.state for each in store.evaluations.get([theirs, other])] == ["queued", "failed"]
