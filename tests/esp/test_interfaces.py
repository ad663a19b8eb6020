"""The ESP through a real server."""

import numpy as np
import pytest

import foamwright
from tests.support.servers import embedded

OPTIONS = ["open", "blocked", "plate146", "plate99", "plate66", "plate44", "plate28", "angled"]


@pytest.fixture(scope="module")
def esp(tmp_path_factory):
    with (
        embedded(tmp_path_factory.mktemp("site")) as site,
        foamwright.connect(site.gateway.url) as client,
    ):
        yield client.problem("esp", fidelity="coarse")


def test_it_has_named_options_and_says_that_it_is_a_reconstruction(esp):
    assert [(v.kind, list(v.options)) for v in esp.variables] == [("categorical", OPTIONS)] * 49
    assert "reconstruction" in esp.description
    assert "not the published ones" in esp.description


def test_numbers_names_and_reals_share_one_solve(esp):
    numbers = np.arange(49) % 8
    first = esp.evaluate(numbers.tolist())
    assert (first.feasible, first.cached) == (True, False)
    reals = np.clip(numbers + np.linspace(-0.49, 0.49, 49), 0, 7)
    for design in ([OPTIONS[number] for number in numbers], reals):
        again = esp.evaluate(design)
        assert (again.cached, again.objective) == (True, first.objective)


def test_a_duct_sealed_by_rounding_is_refused_with_the_reason(esp):
    result = esp.evaluate([0.0] * 9 + [1.4] * 40)
    assert (result.feasible, result.reason) == (False, "out_of_region")
    assert "sealed" in result.evidence


@pytest.mark.parametrize("value", ["plate", 7.2, -0.2])
def test_an_unknown_option_is_refused_with_the_choices(esp, value):
    with pytest.raises(foamwright.FoamwrightError, match=r"Y2Z07.*plate146"):
        esp.evaluate([0] * 48 + [value])
