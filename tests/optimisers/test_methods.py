"""That the published methods optimise, and that the quirk behind MS-MTO's figures is there."""

import numpy as np
import pytest

from foamwright_optimisers import SettingError, Settings, Space, cheap_problem, create, drive
from foamwright_optimisers.cheap import FUNCTIONS, shift
from foamwright_optimisers.registry import PUBLISHED


def best(method, problem, budget, seed=0):
    run = drive(cheap_problem(problem), Settings(method=method, budget=budget, seed=seed))
    return run.best.objective


@pytest.mark.parametrize("method", [*PUBLISHED, "de"])
def test_a_method_is_ten_times_better_than_random_search_on_a_shifted_bowl(method):
    budget = {"ms-mto": 50, "bis-saha": 50, "gors-sslpso": 60, "de": 300}.get(method, 170)
    random = np.median([best("random", "shifted-ellipsoid-4", budget, seed) for seed in range(9)])
    assert best(method, "shifted-ellipsoid-4", budget) < random / 10


def test_ms_mto_reaches_its_authors_figure_only_when_the_optimum_is_in_the_middle():
    # Their median is 7.0e-11, in the result files of IIS-tyust/MS-MTO.
    assert best("ms-mto", "ellipsoid-10", 110) < 1e-8
    assert best("ms-mto", "shifted-ellipsoid-10", 110) > 1e-4


@pytest.mark.parametrize("method", ["gors-sslpso", "samso", "lsade", "shpso", "esa"])
def test_the_settings_for_many_dimensions_work(method):
    budget = {"gors-sslpso": 113, "esa": 156}.get(method, 206)
    problem = cheap_problem("shifted-ellipsoid-101")
    assert drive(problem, Settings(method=method, budget=budget)).spent == budget


@pytest.mark.parametrize(
    ("name", "at_one_two"),
    [("ellipsoid", 9), ("rosenbrock", 100), ("ackley", 5.422132), ("griewank", 0.916993)],
)
def test_a_cheap_problem_has_its_known_values(name, at_one_two):
    def value(problem, x):
        [result] = cheap_problem(problem).evaluate(np.array([x], float), "standard")
        return result.objective

    assert value(f"{name}-2", [1, 2]) == pytest.approx(at_one_two, abs=1e-6)
    half = FUNCTIONS[name][1]
    optimum = half * shift(49) + (name == "rosenbrock")
    assert np.abs(optimum).max() < half
    assert value(f"shifted-{name}-49", optimum) == pytest.approx(0, abs=1e-12)


def test_names_are_forgiving_and_mistakes_are_named():
    space = Space([0], [1])
    assert type(create("TL_SSLPSO", space, 5)).__name__ == "TLSSLPSO"
    assert cheap_problem("Shifted_Ackley_30D").description.name == "shifted-ackley-30"
    assert cheap_problem("pitzdaily") is None
    for mistake, message in [
        (
            lambda: create("lsad", space, 5),
            "no method 'lsad'. Did you mean lsade. Choose from default",
        ),
        (lambda: create("de", space, 5, size=3), "de has no option 'size'. Choose from population"),
        (lambda: create("de", space, 5, population=3), "population is 3"),
        (lambda: create("de", space, 0), "budget is 0"),
        (lambda: cheap_problem("rosenbrock-1"), "has 1 variables"),
        (lambda: Space([0, 1], [1, 1]), "Variable 1 runs from 1 to 1"),
    ]:
        with pytest.raises(SettingError, match=message):
            mistake()
