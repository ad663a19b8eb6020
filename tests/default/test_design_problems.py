"""The default method with limits, several objectives, known designs and many pending ones."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

from foamwright.model import Result
from foamwright.model.pareto import hypervolume
from foamwright_optimisers import Answer, Settings, Space, create, drive
from foamwright_optimisers.design_problems import DESIGN_PROBLEMS
from foamwright_optimisers.visited import Visited
from foamwright_service.catalogue import load_problem
from tests.support.problems import solve

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")

FAILING = Path(__file__).parents[1] / "failing/problems"


def search(function, space, budget, pending=1, known=()):
    """The designs and their answers. The oldest pending design is answered first."""
    optimiser = create("default", space, budget)
    for design in known:
        optimiser.observe(design, Answer.of(*function(design)))
    queue, designs, answers = [], [], []
    with threadpool_limits(1):
        while queue := queue + optimiser.ask(pending - len(queue)):
            proposal = queue.pop(0)
            outputs = function(proposal.x)
            designs.append(proposal.x)
            answers.append(Answer.of(*outputs) if outputs else Answer.infeasible("diverged"))
            optimiser.tell(proposal, answers[-1])
    return np.array(designs), answers


def best(answers):
    return min(answer.value for answer in answers)


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("pressure-vessel", [0.7781686, 0.3846492, 40.3196187, 200]),
        ("plate-vessel", [13, 7, 42.0984456, 176.6365958]),
        ("welded-beam", [0.2057296, 3.4704887, 9.0366239, 0.2057296]),
        ("speed-reducer", [3.5, 0.7, 17, 7.3, 7.7153199, 3.3502147, 5.2866545]),
    ],
)
def test_a_test_problem_has_its_published_optimum_on_its_limits(name, optimum):
    problem = DESIGN_PROBLEMS[name]
    [value], margins = problem.function(np.array(optimum))
    assert value == pytest.approx(problem.best, rel=1e-6)
    assert min(margins) == pytest.approx(0, abs=0.01)


def test_it_finds_where_limits_meet_whatever_their_units():
    vessel = DESIGN_PROBLEMS["pressure-vessel"]

    def rescaled(x):
        objectives, margins = vessel.function(x)
        return objectives, np.multiply(margins, [1e100, 1e-12, 1])

    _, answers = search(rescaled, vessel.space, 35)
    assert best(answers) == pytest.approx(vessel.best, rel=1e-3)


def test_it_gets_there_from_a_start_with_no_feasible_design_and_among_failures():
    def ball(x):
        return None if x[0] < 0.2 else ([x.sum()], [0.1**2 - np.sum((x - 0.7) ** 2)])

    _, answers = search(ball, Space([0] * 3, [1] * 3, limits=1), 45)
    assert not any(answer.feasible for answer in answers[:4])
    assert not all(answer.solved for answer in answers)
    assert best(answers) == pytest.approx(2.1 - 0.1 * 3**0.5, abs=0.005)


@pytest.mark.parametrize("pending", [1, 8])
def test_it_fills_a_front_that_a_limit_cuts(pending):
    def arc(x):
        return x, [x @ x - 0.64]

    _, answers = search(arc, Space([0, 0], [1, 1], objectives=2, limits=1), 40, pending)
    volume = hypervolume([each.objectives for each in answers if each.feasible], [1, 1])
    assert volume > 0.93 * (1 - 0.64 * np.pi / 4)


def test_pending_designs_spread_out_while_none_is_feasible():
    optimiser = create("default", Space([0, 0], [1, 1], limits=1), 50)
    for x in np.random.default_rng(0).uniform(0, 0.5, (8, 2)):
        optimiser.observe(x, Answer.of([np.sin(9 * x).sum()], [x.sum() - 1.1]))
    designs = np.array([each.x for each in optimiser.ask(8)])
    assert np.median(pdist(designs)) > 0.05


def test_known_designs_spare_the_opening_and_lead_straight_to_the_optimum():
    def bowl(x):
        return [np.sum((x - 0.3) ** 2)], []

    known = np.random.default_rng(0).random((60, 3))
    _, answers = search(bowl, Space([0] * 3, [1] * 3), 3, known=known)
    assert best(answers) < 1e-3 < min(bowl(x)[0][0] for x in known)


def test_no_run_is_spent_within_rounding_of_a_known_failure():
    folder = FAILING / "optimiser-repeats-failed-point"

    class Bands:
        description = load_problem(folder).description

        def admissible(self, designs):
            return np.ones(len(designs), bool)

        def evaluate(self, designs, fidelity):
            outcomes = [solve(folder, design.tolist()) for design in designs]
            return [Result(reason=each.reason, objectives=each.objectives) for each in outcomes]

    run = drive(Bands(), Settings(budget=15))
    assert len(run.records) == run.spent == 15
    assert any(record.design[0] < 1e-3 for record in run.records)
    assert pdist([record.design for record in run.records]).min() > 1e-6


def test_designs_are_the_same_within_a_millionth_of_each_range_but_integers_must_be_equal():
    rng = np.random.default_rng(0)
    visited = Visited(Space([0, -50, 0], [1, 50, 1e7], ["continuous", "continuous", "integer"]))
    for number, design in enumerate(rng.random((200, 3)) * [1, 50, 0]):
        visited.add(design, number)
        sign = rng.choice([-1, 1])
        assert visited.get(design + sign * np.array([0.9e-6, 0.9e-4, 0])) == number
        assert design + np.array([1.1e-6, 0, 0]) not in visited
        assert design + np.array([0, 0, 1]) not in visited
