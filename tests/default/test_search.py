"""What the default method does beyond the contract that every method keeps."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from foamwright_optimisers import FunctionTarget, Settings, Space, cheap_problem, create, drive

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")

SQUARE = Space([0, 0], [1, 1])


def search(function, space, budget, **settings):
    return drive(FunctionTarget("f", function, space), Settings(budget=budget, **settings))


def steps(run):
    return Counter(record.notes["step"] for record in run.records)


@pytest.mark.parametrize("batch", [1, 4])
def test_it_closes_in_on_a_smooth_optimum(batch):
    run = drive(cheap_problem("shifted-ellipsoid-5"), Settings(budget=70, batch=batch))
    assert run.best.objective < 0.05  # random search gets about 20


def test_it_reaches_an_optimum_on_a_known_constraint_and_proposes_nothing_beyond():
    disc = Space([-1] * 3, [1] * 3, constraint=lambda xs: (xs**2).sum(1) <= 1)
    run = search(np.sum, disc, 40)
    assert len(run.records) == 40
    assert run.best.objective == pytest.approx(-(3**0.5), abs=0.01)


def test_it_learns_a_hidden_constraint_by_itself():
    def bowl(x):
        return None if x[0] + x[1] > 0.9 else float(np.sum((x - [0.3, 0.4, 0.6]) ** 2))

    run = search(bowl, Space([0] * 3, [1] * 3), 60)
    assert np.mean([not record.feasible for record in run.records[20:]]) < 0.15  # of uniform, 0.6
    assert run.best.objective < 1e-3


def test_it_presses_against_a_hidden_constraint_that_hides_the_optimum():
    run = search(lambda x: None if x.sum() > 1 else float(np.sum((x - 0.8) ** 2)), SQUARE, 60)
    assert run.best.objective == pytest.approx(0.18, abs=0.01)


def test_a_penalty_never_reaches_the_model():
    def bowl(x):
        return None if x[0] > 0.7 else float(x @ x)

    runs = [search(bowl, SQUARE, 20, count="calls", penalty=each) for each in (1.0, 1e50)]
    assert not all(record.feasible for record in runs[0].records)
    assert [r.design for r in runs[0].records] == [r.design for r in runs[1].records]


@pytest.mark.parametrize("scale", [1e-200, 1e300])
def test_the_objectives_unit_does_not_matter(scale):
    run = search(lambda x: scale * float(np.sum((x - 0.3) ** 2)), SQUARE, 30)
    assert run.best.objective / scale < 1e-3


def test_it_tries_each_option_in_every_slot_and_then_beats_them_all():
    rng = np.random.default_rng(0)
    wanted, worth = rng.integers(5, size=12), np.array([0, 4, 1, 3, 2])
    space = Space([0] * 12, [4] * 12, ["categorical"] * 12)
    run = search(lambda x: float(np.sum((worth[x.astype(int)] - worth[wanted]) ** 2)), space, 80)
    assert [record.design for record in run.records[:5]] == [[each] * 12 for each in range(5)]
    assert run.best.objective <= min(record.objective for record in run.records[:5]) / 5


@pytest.mark.parametrize(
    ("function", "runs", "found"),
    [
        (lambda parts: np.abs(parts - 0.4).sum(), 2, True),
        (lambda parts: 1e9 + np.abs(parts - 0.4) @ [1, 2, 3, 4], 1, False),
        (lambda parts: np.abs(parts - np.roll(parts, 1)).sum(), 2, False),  # a ring
        (lambda parts: 1.0, 1, False),
    ],
)
def test_two_solver_runs_tell_whether_parts_are_interchangeable(function, runs, found):
    optimiser, kinds = create("default", Space([0, 0] * 4, [1, 2] * 4), 20), Counter()
    while proposals := optimiser.ask(3):
        for each in proposals:
            kinds[each.notes["step"]] += 1
            optimiser.tell(each, function(each.x.view(complex)))
    assert (kinds["shuffle"], optimiser._parts is not None) == (runs, found)


def test_challengers_start_afresh_only_when_progress_is_slow():
    bowl = search(lambda x: float(np.sum((x - 0.3) ** 2)), Space([0] * 4, [1] * 4), 35)
    terraces = search(lambda x: np.floor(3 * x[0]), SQUARE, 35)
    assert steps(bowl)["opening"] == 4 < steps(terraces)["opening"]


def test_a_longer_run_begins_with_the_shorter():
    short, long = (drive(cheap_problem("ackley-2"), Settings(budget=each)) for each in (20, 30))
    assert [r.design for r in short.records] == [r.design for r in long.records[:20]]


class TwoFidelities(FunctionTarget):
    """`coarse` reads low, and has its optimum a little aside."""

    def __init__(self):
        super().__init__("f", lambda x: float(np.sum((x - 0.3) ** 2)), Space([0] * 4, [1] * 4))
        self.description.fidelities.append("coarse")

    def evaluate(self, designs, fidelity):
        bias = fidelity == "coarse"
        for each in super().evaluate(designs + 0.02 * bias, fidelity):
            yield replace(each, objectives=[each.objective - bias])


@pytest.mark.parametrize("batch", [1, 3])
def test_coarse_is_charged_its_share_and_gives_the_search_its_start(batch):
    run = drive(TwoFidelities(), Settings(budget=15, coarse_cost=0.125, batch=batch))
    assert [r.fidelity for r in run.records] == ["coarse"] * 40 + ["standard"] * 10
    assert run.spent == 15
    assert 0 <= run.records[40].objective < 0.01


def test_a_budget_too_small_to_share_is_spent_on_the_runs_own_fidelity():
    run = drive(TwoFidelities(), Settings(budget=1, coarse_cost=0.5))
    assert [record.fidelity for record in run.records] == ["standard"]


def test_it_finds_a_narrow_gain_for_a_part_in_a_corner():
    def cost(x):
        parts = x.view(complex)
        return float(np.abs(parts - 0.6 - 0.6j).sum() - 3 * (np.abs(parts).min() < 0.01))

    assert search(cost, Space([0] * 6, [1] * 6), 40).best.objective < 0
