"""Sensitivities, against indices that are known in closed form."""

import dataclasses
import json

import numpy as np
import pytest

from foamwright_optimisers import SettingError, Space
from foamwright_optimisers.sensitivity import sensitivities

pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")

CUBE = Space([0] * 4, [1] * 4)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_total_indices_of_the_ishigami_function_from_ten_thousand_designs(rng):
    designs = rng.random((10_000, 4))
    a, b, c, _ = (2 * designs.T - 1) * np.pi
    values = np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)
    [found] = sensitivities(CUBE, designs, {"f": values})
    assert (found.designs, found.trust) == (10_000, "good")
    assert found.shares == pytest.approx([0.558, 0.442, 0.244, 0], abs=0.07)


def test_shares_and_trends_with_options_and_missing_values(rng):
    space = Space([0, 0, 0, 0], [1, 1, 1, 2], ["continuous"] * 3 + ["categorical"])
    designs = space.snap(space.sample(rng, 70, latin=False))
    values = 1e-9 * (designs[:, 0] - 2 * designs[:, 1] + (designs[:, 3] == 1))
    values[::7] = np.nan
    [found] = sensitivities(space, designs, {"f": values})
    assert found.designs == 60
    assert found.shares == pytest.approx(np.array([3, 12, 0, 8]) / 23, abs=0.1)
    assert found.trends == [1, -1, 0, 0]
    json.dumps(dataclasses.asdict(found), allow_nan=False)


def test_noise_is_not_trusted_even_where_a_search_has_crowded_its_designs(rng):
    crowds = np.repeat(np.arange(30), 10)
    designs = rng.random((30, 4))[crowds] + 1e-4 * rng.random((300, 4))
    [found] = sensitivities(CUBE, designs, {"noise": rng.random(30)[crowds]})
    assert (found.trust, found.shares) == ("none", [])


def test_too_few_or_equal_values_give_no_model(rng):
    outputs = {"few": [1, 2, 3] + [None] * 17, "equal": [5] * 20, "none": [None] * 20}
    found = sensitivities(CUBE, rng.random((20, 4)), outputs)
    assert [(each.designs, each.r2) for each in found] == [(3, None), (20, None), (0, None)]
    with pytest.raises(SettingError, match="one number for each of the 2 designs"):
        sensitivities(CUBE, rng.random((2, 4)), {"f": [1]})
