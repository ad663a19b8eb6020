import concurrent.futures
import math
import pickle
import tarfile

import numpy as np
import pandas
import pytest

import foamwright
from foamwright import _tracker
from tests.client.fixtures import FAULTY
from tests.support import problems


def test_results_come_in_order_and_infeasible_is_an_answer(quick):
    results = quick.evaluate_many(np.array([[1, 2], [5, 5], [0, -4.5], [3, 0]]))
    assert [r.reason for r in results] == ["converged", "out_of_region", "diverged", "converged"]
    np.testing.assert_array_equal(results.objectives, [5, np.nan, np.nan, 9])
    assert results.feasible.tolist() == [True, False, False, True]
    assert quick.best(results) is results[0]
    assert quick.evaluate_many([]) == []


@pytest.mark.parametrize(
    "design",
    [
        (1.5, 3, "steel"),
        [np.float32(1.5), np.int64(3), " STEEL"],
        np.array([1.5, 2.5, 0.6]),
        {"material": 1, "count": 3, "length": 1.5, "note": "ignored"},
        pandas.Series({"count": 3, "material": "steel", "length": 1.5}),
    ],
)
def test_every_form_of_a_design_means_the_same(client, design):
    problem = client.problem("mixed")
    assert problem(design) == 9.75
    assert problem.named(design) == {"length": 1.5, "count": 3, "material": "steel"}


def test_data_frame_is_read_by_column_name(client):
    frame = pandas.DataFrame({"material": ["steel"], "count": [3], "length": [2.0], "id": [7]})
    assert client.problem("mixed").evaluate_many(frame).objectives.tolist() == [10]


def test_infeasible_is_the_worst_value_in_either_sense(client, quick):
    mixed = client.problem("mixed")
    assert (quick([5, 5]), quick.loss([5, 5]), quick([5, 5], penalty=0)) == (math.inf, math.inf, 0)
    assert (mixed([2, 3, 1]), mixed.loss([2, 3, 1])) == (10, -10)
    assert (mixed([8, 8, 0]), mixed.loss([8, 8, 0])) == (-math.inf, math.inf)
    penalised = client.problem("mixed", penalty=-99)
    results = penalised.evaluate_many([[8, 8, 0], [2, 3, 1], [2, 3, 0]])
    assert penalised.losses(results).tolist() == [99, -10, -5]
    assert penalised.best(results).objective == 10


@pytest.mark.parametrize(
    ("design", "words"),
    [
        ([math.nan, 0], "x is nan. Give a number from -5 to 5"),
        ([0, 5.5], "y is 5.5"),
        ([True, 0], "x is True"),
        ([0, None], "y is empty"),
        ([10**400, 0], "x is 1000"),
        ([1], "1 value. Give 2: x, y"),
        ({"x": 1}, "no value for y"),
        ("12", "not a list"),
        (0.5, "a list of its own"),
    ],
)
def test_bad_design_is_named_and_nothing_is_queued(client, quick, design, words, monkeypatch):
    monkeypatch.setattr(_tracker, "_DESIGNS_PER_REQUEST", 1)
    with pytest.raises(foamwright.DesignError, match=f"Design 1: .*{words}") as caught:
        quick.evaluate_many([[0, 0], design])
    assert pickle.loads(pickle.dumps(caught.value)).index == 1
    assert client.evaluations(tag=quick.tag) == []


def test_fault_is_raised_with_the_other_results_and_never_scored(client):
    problem = client.problem("mixed")
    with pytest.raises(foamwright.EvaluationFailed, match=r"1 of 2 .*disk is full") as caught:
        problem.evaluate_many([FAULTY, [2, 3, 1]])
    results = caught.value.results
    assert [(r.state, r.objective) for r in results] == [("failed", None), ("done", 10)]
    with pytest.raises(foamwright.EvaluationFailed):
        problem.losses(results, penalty=1)


def test_more_designs_than_one_request_holds(client, quick):
    designs = np.column_stack([np.linspace(4.5, 5, 10_050), np.full(10_050, 5)])
    designs[-1] = 1, 1
    results = quick.evaluate_many(designs)
    assert [r.design for r in results] == designs.tolist()
    assert results[-1].objective == 2
    assert [r.id for r in client.evaluations(tag=quick.tag)] == [r.id for r in results]


def test_progress_counts_up_to_the_total(quick, monkeypatch):
    monkeypatch.setattr(_tracker, "_IDS_PER_REQUEST", 7)
    seen = []
    designs = quick.sample(40, seed=1)
    results = quick.client.wait(quick.submit(designs, fresh=True), progress=seen.append)
    assert [r.design for r in results if r.state == "done"] == designs.tolist()
    counts = [each.finished for each in seen]
    assert counts == sorted(counts)
    assert (counts[0], counts[-1], seen[-1].total) == (0, 40, 40)


def test_sample_is_admissible_uniform_and_repeatable(client):
    problem = client.problem("mixed", tag="sampling")
    designs = problem.sample(3000, seed=0)
    assert np.all(designs[:, 0] + designs[:, 1] <= 12)
    assert set(designs[:, 1]) == set(range(10))
    assert np.bincount(designs[:, 2].astype(int)) == pytest.approx([1000] * 3, rel=0.1)
    np.testing.assert_array_equal(problem.sample(5, seed=0), designs[:5])
    assert problem.admissible([[8, 8, 0], [1, 1, "wood"]]).tolist() == [False, True]
    assert client.evaluations(tag="sampling") == []


def test_sample_gives_up_on_an_empty_region(client, folder, monkeypatch):
    problems.edit(problems.quick(folder, "nowhere") / "problem.toml", "<= 8", "<= -80")
    monkeypatch.setattr("foamwright.problem._DRAWS_PER_DESIGN", 1000)
    with pytest.raises(foamwright.RequestError, match="Only 0 of"):
        client.problem("nowhere").sample(1)


def test_as_completed_does_not_wait_for_a_slow_design(client, sleeper):
    slow, fast = queued = sleeper.submit([[3000, 1], [0.01, 2]])
    finished = client.as_completed(queued)
    assert next(finished).id == fast.id
    assert [r.finished for r in client.wait(queued, wait_for="any")] == [False, True]
    assert not client.wait([slow], timeout_s=0)[0].finished
    client.cancel(slow)
    assert [(r.id, r.state) for r in finished] == [(slow.id, "cancelled")]


def test_cancelling_one_leaves_the_rest_of_its_batch(client, sleeper):
    first, second = queued = sleeper.submit([[3000, 3], [3000, 4]])
    client.cancel(first)
    assert [r.finished for r in client.wait(queued, timeout_s=0)] == [True, False]
    client.cancel(second)
    assert client.evaluation(second.id).state == "cancelled"


def test_listing_filters_and_keeps_the_names_that_variables_had(client, folder):
    edited = problems.quick(folder, "edited")
    client.problem("edited").evaluate_many([[1, 2], [5, 5], [3, 1]])
    problems.edit(edited / "problem.toml", "variables.x", "variables.w")
    stored = client.evaluations("edited", feasible=True)
    assert stored.to_dataframe()[["x", "y"]].to_numpy().tolist() == [[1, 2], [3, 1]]
    assert [r.design for r in client.evaluations("edited", limit=2)] == [[5, 5], [3, 1]]


def test_artefacts_of_a_real_solve(client, tmp_path):
    result = client.problem("channel").evaluate([0.1, 0.01])
    assert b"Time = " in client.artefact(result, "log")
    with tarfile.open(client.download(result.id, "case.tar.gz", tmp_path)) as case:
        assert "case/system/controlDict" in case.getnames()
    (kept := tmp_path / "kept").write_text("old")
    with pytest.raises(foamwright.NotFound, match="It has: log"):
        client.download(result, "nothing", kept)
    assert kept.read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["case.tar.gz", "kept"]


def test_problem_may_be_shared_by_threads_and_pickled(quick):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(quick, [[n / 4, 0] for n in range(12)])) == [
            (n / 4) ** 2 for n in range(12)
        ]
    copy = pickle.loads(pickle.dumps(quick))
    with copy.client:
        assert copy([1, 2]) == 5


def test_mistakes_name_their_remedy(client, quick):
    with pytest.raises(foamwright.NotFound, match="pitzdaily") as caught:
        client.problem("pitz?daily")
    assert caught.value.kind == "unknown_problem"
    with pytest.raises(foamwright.RequestError, match="standard"):
        quick.evaluate([0, 0], fidelity="best")
    with pytest.raises(foamwright.RequestError, match="timeout_s"):
        quick.evaluate([0, 0], timeout_s=math.inf)
    with pytest.raises(TypeError, match="timeout_s"):
        quick.evaluate([0, 0], timeout=3)


def test_path_in_place_of_a_name_is_explained(client, quick, tmp_path):
    result = quick.evaluate([1, 2])
    for kind, call in [
        ("problem", lambda: client.problem("quick/best")),
        ("problem", lambda: client.problem(tmp_path)),
        ("evaluation", lambda: client.evaluation("a/b")),
        ("evaluation", lambda: client.pictures("a/b")),
        ("evaluation", lambda: client.artefact("", "log")),
        ("artefact", lambda: client.download(result, "out/log", tmp_path)),
        ("artefact", lambda: result.picture("out/flow.png")),
    ]:
        with pytest.raises(foamwright.NotFound, match=f"no {kind} .*not a path") as caught:
            call()
        assert caught.value.kind == f"unknown_{kind}"
    assert list(tmp_path.iterdir()) == []
