"""Working in parallel, starting from what is known, extending, repeats, fronts and confirmation."""

import json
from dataclasses import replace

import numpy as np
import pytest

from foamwright_optimisers import (
    FunctionTarget,
    Optimiser,
    Proposal,
    SettingError,
    Settings,
    Space,
    drive,
    read_run,
)
from foamwright_optimisers.driver import Driver, new_run
from foamwright_optimisers.preparing import space_for
from foamwright_optimisers.queues import Queue
from foamwright_optimisers.run_file import writer
from tests.optimisers.test_driver import DE, Ramp, answers, scripted


class Walker(Optimiser):
    """Each proposal depends on everything that it was told before, and in which order."""

    takes_several_objectives = True

    def __init__(self, target, settings):
        super().__init__(space_for(target, settings), settings.budget, settings.seed)
        self.memory, self.observed = 0.0, []

    def _ask(self, n):
        points = (self.rng.random((n, self.space.dimension)) + self.memory) % 0.7
        return [Proposal(x) for x in points]

    def _tell(self, proposal, answer):
        self.memory = self.memory / 2 + proposal.x[0]

    def _observe(self, design, answer):
        self.observed.append(design[0])


class Uneven(Queue):
    """Four slots, on a clock of its own. A solve takes from 1 to 10."""

    def __init__(self, target, fail_after=None):
        self.target, self.fail_after = target, fail_after
        self.now, self.busy, self.ends = 0.0, 0.0, {}

    def slots(self):
        return 4

    def add(self, tasks):
        for task in tasks:
            duration = 10 ** (task.design[0] * 1e3 % 1)
            self.ends[task] = self.now + duration
            self.busy += duration
        assert len(self.ends) <= 4

    def collect(self):
        if self.target.solves == self.fail_after:
            raise KeyboardInterrupt
        task = min(self.ends, key=self.ends.get)
        self.now = self.ends.pop(task)
        [task.result] = self.target.evaluate(task.design[None], task.fidelity)


def carry_on(settings, path, queue):
    method = Walker(queue.target, settings)
    run = read_run(path) if path.exists() else new_run(queue.target, settings, method, "Walker")
    with writer(path) as file:
        driver = Driver(queue.target, run, method)
        driver.replay()
        assert not driver.has_parted
        file.begin(run)
        driver.carry_on(settings.budget, queue, [file.write])
    return run


def with_example(x):
    target = Ramp()
    target.description.example = [x]
    return target


@pytest.mark.parametrize(
    ("how", "least", "most"), [({"batch": 4}, 0, 0.7), ({"parallel": "auto"}, 0.95, 1)]
)
def test_in_parallel_no_slot_waits_for_the_slowest(tmp_path, how, least, most):
    queue = Uneven(Ramp())
    run = carry_on(Settings(budget=100, confirm=False, **how), tmp_path / "run", queue)
    assert run.spent == queue.target.solves == 100
    assert least < queue.busy / (4 * queue.now) <= most


@pytest.mark.parametrize("stop", [0, 1, 7, 28])
def test_a_parallel_run_resumes_with_the_designs_that_were_under_way(tmp_path, stop):
    settings = Settings(budget=30, parallel=4, confirm=False, baseline=True, start=[[0.123456]])
    before = Uneven(with_example(0.6789), fail_after=stop)
    with pytest.raises(KeyboardInterrupt):
        carry_on(settings, tmp_path / "run", before)
    after = Uneven(with_example(0.6789))
    run = carry_on(settings, tmp_path / "run", after)
    assert (run.spent, after.target.solves) == (30, 30 - stop)
    designs = [record.design for record in run.records]
    assert all(task.design.tolist() in designs for task in before.ends)
    assert run == read_run(tmp_path / "run")


def test_the_baseline_and_given_designs_are_charged_once_and_shown_to_the_method():
    target = with_example(0.5)
    settings = Settings(budget=6, baseline=True, start=np.array([[0.001], [0.5], [0.95], [0.001]]))
    method = Walker(target, settings)
    run = drive(target, settings, optimiser=method)
    assert method.observed == [0.5, 0.001, 0.95]
    firsts = [(record.origin, record.cost) for record in run.records[:4]]
    assert firsts == [("baseline", 1), ("given", 1), ("given", 0), ("method", 1)]
    assert (run.spent, run.baseline.objective, run.gain) == (6, 0.5, [pytest.approx(0.998)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"start": [[2]]}, "Design 0 to start from: x1 is 2"),
        ({"start": [0.1, 0.2]}, "Give a list of designs"),
        ({"start": [[0.1], [0.2]], "baseline": True}, "and the baseline take 3 runs"),
        ({"batch": 2, "parallel": 2}, "either batch or parallel"),
    ],
)
def test_a_start_that_cannot_work_is_refused_before_any_solve(settings, message):
    target = with_example(0.5)
    with pytest.raises(SettingError, match=message):
        drive(target, Settings(budget=2, **settings))
    assert target.solves == 0


@pytest.mark.parametrize("method", ["de", "bis-saha", "default"])
def test_a_finished_run_is_extended_twice_and_pays_only_for_what_is_new(tmp_path, caplog, method):
    def bowl(x):
        calls.append(x)
        return (x - 0.3) @ (x - 0.3)

    target = FunctionTarget("bowl", bowl, Space([0] * 3, [1] * 3))
    calls, earlier = [], []
    for budget in (11, 14, 18):
        run = drive(target, Settings(method=method, budget=budget), path=tmp_path / "run")
        assert (run.finished, run.spent, len(calls)) == (True, budget, budget)
        assert answers(run)[: len(earlier)] == earlier
        earlier = answers(run)
    assert read_run(tmp_path / "run") == run
    assert "leaves the stored run" not in caplog.text


def test_a_run_that_need_not_be_exact_keeps_every_answer_if_the_method_goes_another_way(tmp_path):
    drive(Ramp(), DE, path=(path := tmp_path / "run"))
    lines = path.read_text().splitlines(keepends=True)[:25]
    lines[5] = json.dumps(json.loads(lines[5]) | {"design": [0.123]}) + "\n"
    path.write_text("".join(lines))
    stored = read_run(path)
    run = drive(target := Ramp(), DE, path=path, exact=False)
    assert run.records[:24] == stored.records
    assert (run.spent, target.solves) == (40, 40 - stored.spent + 1)


def test_a_run_never_goes_on_under_another_revision(tmp_path):
    drive(Ramp(), DE, path=tmp_path / "run")
    target = Ramp()
    target.description.revision = "later"
    for budget in (40, 50):
        with pytest.raises(SettingError, match="or the code that solves it has"):
            drive(target, replace(DE, budget=budget), path=tmp_path / "run")


def test_a_design_within_rounding_of_a_known_one_is_free_whether_that_failed_or_not():
    target = Ramp()
    run, script = scripted(target, [0.8, 0.8 + 7e-8, 0.5, 0.5 - 3e-10, 0.4], budget=3)
    assert [cost for _, cost in script.answers] == [1, 0, 1, 0, 1]
    assert [value for value, _ in script.answers] == [np.inf, np.inf, 0.5, 0.5, 0.4]
    assert target.solves == 3 + 1
    assert run.summary().reasons == {"converged": 2, "diverged": 1}


def test_a_method_that_only_repeats_itself_ends_the_run_and_says_so():
    run, _ = scripted(Ramp(), [0.5] * 2000, budget=3)
    assert (run.finished, run.spent) == (True, 1)
    assert "no new design" in run.summary().notice


class Shifted(FunctionTarget):
    """At reference, every margin is 0.1 smaller."""

    def __init__(self, function, **sizes):
        super().__init__("shifted", function, Space([0, 0], [1, 1], **sizes))
        self.description.fidelities.append("reference")

    def evaluate(self, designs, fidelity):
        for each in super().evaluate(designs, fidelity):
            if fidelity == "reference":
                margins = {limit: margin - 0.1 for limit, margin in each.margins.items()}
                holds = min(margins.values(), default=0) >= 0
                each = replace(
                    each, margins=margins, reason=each.reason if holds else "unmet_constraint"
                )
            yield each


def test_the_front_is_what_nothing_beats_and_is_confirmed_from_end_to_end():
    target = Shifted(lambda x: ([x[0], 1 - x[0] + x[1] / 10], []), objectives=2)
    run = drive(target, Settings(method="random", budget=120))
    values = np.array([record.objectives for record in run.records])
    unbeaten = [each for each in values if not (values < each).all(axis=1).any()]
    assert [record.objectives for record in run.front] == sorted(map(list, unbeaten))
    confirmed = [each.design for each in run.confirmations]
    assert len(confirmed) == 8 < len(run.front)
    assert all(each.design in confirmed for each in (run.front[0], run.best, run.front[-1]))
    assert run.best.objectives == pytest.approx([0.5, 0.5], abs=0.06)


def test_a_winner_that_breaks_its_limit_at_reference_gives_way_to_one_with_room():
    target = Shifted(lambda x: ([x[0]], [x[0] - 0.3]), limits=1)
    start = [[x, 0] for x in (0.2, 0.31, 0.35, 0.45, 0.6)]
    run = drive(target, Settings(budget=5, start=start))
    assert [(each.design[0], each.feasible) for each in run.confirmations] == [
        (0.31, False),
        (0.45, True),
    ]
    assert (run.best.objective, run.leader.objective) == (0.31, 0.45)
    assert run.verdict() == "f = 0.45 at standard, and 0.45 at reference."


def test_with_no_feasible_design_the_nearest_miss_is_named():
    target = Shifted(lambda x: ([x[0]], [x[0] - 0.3]), limits=1)
    run = drive(target, Settings(budget=2, start=[[0.1, 0], [0.25, 0]]))
    assert run.verdict() == "No design was feasible. Of the closest, it misses g1 >= 0 by 0.05."
