"""Searches that the server runs, embedded and in a cluster."""

import pytest

import foamwright
from foamwright_optimisers import fetch_run
from tests.support.processes import until
from tests.support.servers import is_alive


@pytest.fixture
def client(gateway):
    with foamwright.connect(gateway.url, gateway.token) as client:
        yield client
        for search in client.searches():
            search.stop()


def test_a_search_spends_its_budget_from_the_baseline_on_and_can_be_extended(client):
    search = client.search("quick", 12, seed=3, tag="whole").wait(120)
    assert (search.state, search.spent, search.runner) == ("done", 12, "server"), search.error
    theirs = client.evaluations(search=search.id)
    assert [(each.search, each.tag) for each in theirs] == [(search.id, "whole")] * 12
    best = min(each.objective for each in theirs if each.feasible)
    assert search.leader.objective == best
    assert (search.baseline.design, search.baseline.objective) == ([1, 2], 5)
    assert search.gain == [pytest.approx((5 - best) / 5)]
    history = search.history(designs=True)
    assert sorted(history["id"]) == sorted(each.id for each in theirs)
    assert history["spent"] == list(range(1, 13))

    assert search.extend(15).wait(120).spent == 15
    assert search.history(after=history["next"])["spent"] == [13, 14, 15]
    run = fetch_run(client, search.id)
    assert (run.finished, run.spent, run.best) == (True, 15, search.leader)
    assert [record.design for record in run.records[:12]] == history["design"]
    assert len(client.evaluations(search=search.id)) == 15


def test_a_stopped_search_keeps_what_it_found_and_frees_its_workers(client):
    start = [[0, 7], [3000, 1], [3000, 2]]
    search = client.search("sleeper", 9, method="random", baseline=False, start=start)
    until(lambda: search.refresh().spent, 120)
    assert search.stop().state == "cancelled"
    assert (search.leader.objective, search.pending) == (7, 0)
    states = [each.state for each in client.evaluations(search=search.id)]
    assert states == ["done", "cancelled", "cancelled"]
    assert search.id in [each.id for each in client.searches("sleeper", state="cancelled")]
    search.extend()
    until(lambda: len(client.evaluations(search=search.id, state="running")) == 2, 120)


def test_a_search_goes_on_after_kill_9_of_the_gateway_and_solves_nothing_twice(
    site, gateway, gate, client
):
    first, second, third = gate.designs(3)
    gate.open(first)
    search = client.search("gate", 3, baseline=False, start=[first, second, third], parallel=2)
    gate.reached(third)
    family = gateway.family()
    gateway.kill()
    until(lambda: not any(map(is_alive, family)))
    gate.open(second, third)
    gateway.start()
    assert (search.wait(120).state, search.spent) == ("done", 3), search.error
    assert [each.design for each in client.evaluations(search=search.id)] == [first, second, third]
    assert gate.starts(first) == 1


def test_a_stopped_search_keeps_an_answer_that_came_just_before(gate, client):
    first, second = gate.designs(2)
    search = client.search("gate", 2, baseline=False, start=[first, second])
    until(lambda: search.refresh().pending == 2, 120)
    gate.reached(second)
    gate.open(first)
    client.wait(client.evaluations(search=search.id), wait_for="any")
    assert (search.stop().spent, search.leader.design) == (1, first)


def test_a_single_evaluation_takes_the_next_free_slot_before_a_searchs_designs(gate, client):
    *start, single = gate.designs(7)
    client.search("gate", 6, baseline=False, start=start)
    gate.reached(start[0]), gate.reached(start[1])
    gate.open(single)
    queued = client.problem("gate").submit([single])
    gate.open(start[0])
    assert client.wait(queued, timeout_s=60)[0].objective == single[0]
