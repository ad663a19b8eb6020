import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foamwright_service.problems.expressions import Expression


@given(st.floats(-10, 10), st.floats(0.1, 10))
def test_arithmetic_agrees_with_python(a, b):
    found = Expression("-a ** 2 / b + max(a, b, 1) * cos(radians(a)) - sqrt(b) * pi")(locals())
    expected = -(a**2) / b + max(a, b, 1) * math.cos(math.radians(a)) - math.sqrt(b) * math.pi
    assert found == pytest.approx(expected, abs=1e-9)


def test_conditions_take_a_column_of_designs():
    found = Expression("0 < a <= 2 or a == 9")({"a": np.array([0, 1, 2, 3, 9])})
    assert found.tolist() == [False, True, True, False, True]


def test_overflow_and_division_by_zero_give_infinity():
    assert Expression("1 / 0")({}) == Expression("9 ** 9 ** 9")({}) == math.inf


@pytest.mark.parametrize(
    "text",
    ["open(x)", "a.real", "'text'", "lambda: 1", "a ^ 2", "1 +", "(" * 5000, "-" * 99999],
    ids=lambda text: text[:10],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match=r"not allowed|cannot read|write a power"):
        Expression(text)
