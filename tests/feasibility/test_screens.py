"""The two frameworks, in a user's own loop and round our methods."""

import json

import numpy as np
import pandas
import pytest
from sklearn.dummy import DummyClassifier

from foamwright.model import Result
from foamwright_optimisers import FunctionTarget, SettingError, Settings, Space, create, drive
from foamwright_optimisers.feasibility import OfflineScreen, OnlineScreen, Screened, check
from foamwright_optimisers.feasibility.classifier import CLASSIFIERS

SPACE = Space([0, 100, -1], [1, 300, 1])
REJECTING = DummyClassifier(strategy="constant", constant=0)


def holds(xs):
    return xs[..., 0] + xs[..., 1] / 200 < 1.5


def cliff(x):
    return float(x[2] ** 2 - x[0] - x[1] / 200) if holds(x) else None


def failures(run):
    return sum(record.reason.is_failure for record in run.records)


def designs(n, seed=0):
    return SPACE.uniform(np.random.default_rng(seed), n)


def generation(screen, xs, rule=holds):
    keep = screen.select(xs)
    for x in xs[keep]:
        screen.tell(x, rule(x))
    return keep


@pytest.mark.parametrize("name", [*CLASSIFIERS, "sklearn.neighbors.KNeighborsClassifier"])
def test_offline_screen_learns_the_boundary_with_any_classifier(name):
    known, fresh = designs(200), designs(300, seed=1)
    screen = OfflineScreen(SPACE, known, holds(known), classifier=name, generation=10)
    keep = screen.select(fresh)
    assert keep[:10].all()
    assert np.mean(keep[10:] == holds(fresh[10:])) > 0.88


def test_online_screen_trains_again_only_after_an_imprecise_generation():
    screen = OnlineScreen(SPACE, generation=100)
    kept = [generation(screen, designs(100, seed)).sum() for seed in range(4)]
    assert kept[0] == 100 > kept[1]
    assert screen.trainings == 1
    generation(screen, designs(100, 4), lambda x: holds(x) and x[2] < 0)
    screen.select(designs(100, 5))
    assert screen.trainings == 2


def test_online_screen_forgets_the_oldest_of_each_verdict():
    screen, xs = OnlineScreen(SPACE, generation=60, capacity=20), designs(60)
    screen.select(xs)
    for x in xs:
        screen.tell(x, holds(x))
    for x in designs(60, seed=1):
        screen.tell(x, not holds(x))
    fresh = designs(100, seed=2)
    assert np.mean(screen.select(fresh) == ~holds(fresh)) > 0.85


def test_a_fault_is_never_a_label():
    screen = OnlineScreen(SPACE, generation=30)
    for seed in range(3):
        assert generation(screen, designs(30, seed), lambda x: holds(x) or None).all()
    xs = designs(40)
    assert (
        screen.trainings == OfflineScreen(SPACE, xs, [h or None for h in holds(xs)]).trainings == 0
    )


@pytest.mark.parametrize(("method", "budget"), [("sapso", 110), ("de", 110), ("default", 9)])
def test_a_classifier_that_rejects_everything_cannot_stall_a_run(method, budget):
    xs = designs(20)
    screen = OfflineScreen(SPACE, xs, holds(xs), classifier=REJECTING, generation=budget - 3)
    optimiser, paid = Screened(create(method, SPACE, budget), screen), 0
    while proposals := optimiser.ask(2):
        for each in proposals:
            optimiser.tell(each, cliff(each.x))
            paid += 1
    assert paid == budget
    assert sum(each["rejected"] for each in screen.measures()["generations"]) > 20


def test_both_frameworks_halve_the_failures_and_rejections_cost_nothing():
    target, shared = FunctionTarget("cliff", cliff, SPACE), {"method": "random", "budget": 400}
    plain = drive(target, Settings(**shared))
    for framework in ("offline", "online"):
        run = drive(target, Settings(feasibility=framework, **shared))
        assert run.spent == len(run.records) == 400
        assert failures(run) < failures(plain) / 2
        assert (run.prepared is not None) == (framework == "offline")


def test_a_known_constraint_is_not_learnt_as_a_failure():
    space = Space(SPACE.lower, SPACE.upper, constraint=holds)
    settings = Settings(method="sapso", budget=200, feasibility="online")
    run = drive(FunctionTarget("cliff", cliff, space), settings)
    assert any(record.reason == "out_of_region" for record in run.records)
    assert run.measures["screen"]["trainings"] == 0


@pytest.mark.parametrize("framework", ["offline", "online"])
def test_a_screened_run_cut_short_resumes_to_the_same_end(tmp_path, framework):
    target, path = FunctionTarget("cliff", cliff, SPACE), tmp_path / "run.jsonl"
    settings = Settings(
        method="sapso", budget=100, feasibility=framework, options={"population": 10}
    )
    whole = drive(target, settings, path=path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:55]))
    resumed = drive(target, settings, path=path)
    assert [r.design for r in resumed.records] == [r.design for r in whole.records]
    assert list(tmp_path.glob("*.old")) == []
    json.dumps(resumed.measures, allow_nan=False)


@pytest.mark.parametrize(
    ("framework", "options", "message"),
    [
        ("online", {"samples": 5}, "no option 'samples'"),
        ("online", {"precision": 90}, "precision is 90"),
        ("online", {"classifier": "os.system"}, "classifier is 'os.system'"),
        ("online", {"classifier": "sklearn.svm.SVR"}, "classifier is"),
        ("offline", {"capacity": 0}, "capacity is 0"),
        ("offline", {"stored": "yes"}, "stored is 'yes'"),
    ],
)
def test_a_wrong_option_is_named(framework, options, message):
    with pytest.raises(SettingError, match=message):
        check(SPACE, Settings(budget=10, feasibility=framework, feasibility_options=options))


def test_wrong_designs_and_verdicts_are_refused():
    screen = OnlineScreen(SPACE)
    for wrong, message in [([1, 2, 3], "shape"), ([[0, np.nan, 0]], "nan"), ([["a"]], "numbers")]:
        with pytest.raises(SettingError, match=message):
            screen.select(wrong)
    with pytest.raises(SettingError, match="verdict is 'bad'"):
        screen.tell([0, 100, 0], "bad")
    with pytest.raises(SettingError, match="3 designs but 2 verdicts"):
        OfflineScreen(SPACE, designs(3), [True, False])


def test_fault_in_a_dataframe_of_results_is_no_label():
    xs = designs(40)
    verdicts = pandas.Series([*[None] * 20, *holds(xs[20:])], dtype="boolean")
    screens = OfflineScreen(SPACE, xs, verdicts), OfflineScreen(SPACE, xs[20:], holds(xs[20:]))
    first, second = (screen.select(designs(200, seed=1)).tolist() for screen in screens)
    assert first == second
    assert not all(first)


def test_a_dataframe_is_read_by_its_column_names():
    known, fresh = designs(100), designs(100, seed=1)

    def shuffled(xs):
        return pandas.DataFrame({"x3": xs[:, 2], "note": 7.0, "x1": xs[:, 0], "x2": xs[:, 1]})

    def screen(table):
        return OfflineScreen(SPACE, table, holds(known), classifier="tree", generation=1)

    expected = screen(known).select(fresh).tolist()
    assert screen(shuffled(known)).select(shuffled(fresh)).tolist() == expected
    assert screen(known).select(shuffled(fresh).to_dict("records")).tolist() == expected
    assert screen(known).select(pandas.DataFrame(fresh)).tolist() == expected
    online = OnlineScreen(SPACE, classifier="tree", generation=100)
    online.select(known)
    for (_, row), verdict in zip(shuffled(known).iterrows(), holds(known), strict=True):
        online.tell(row, verdict)
    assert online.select(fresh).tolist()[1:] == expected[1:]
    with pytest.raises(SettingError, match="no value for x1"):
        online.select(pandas.DataFrame(fresh, columns=["a", "x2", "x3"]))


@pytest.mark.parametrize("framework", ["offline", "online"])
def test_a_broken_limit_is_not_learnt_as_a_failure(framework):
    space = Space(SPACE.lower, SPACE.upper, limits=1)
    target = FunctionTarget("limited", lambda x: (x[2], [x[0] - 0.5]), space)
    run = drive(target, Settings(method="random", budget=60, feasibility=framework))
    assert any(record.reason == "unmet_constraint" for record in run.records)
    assert run.measures["screen"]["trainings"] == 0


def test_with_limits_a_screen_takes_results_and_refuses_a_bare_false():
    space, xs = Space(SPACE.lower, SPACE.upper, limits=1), designs(40)
    results = [Result(reason="converged" if each else "unmet_constraint") for each in holds(xs)]
    assert OfflineScreen(space, xs, results).trainings == 0
    with pytest.raises(SettingError, match="broken limit or a failed solve"):
        OfflineScreen(space, xs, [each.feasible for each in results])
