"""Binary fields. That OpenFOAM reads them is shown by every ESP solve."""

import numpy as np
import pytest

from foamwright_service.casekit import foamfile


@pytest.mark.parametrize("shape", [(1,), (50,), (50, 3)])
def test_an_entry_is_read_back_exactly(shape):
    values = np.random.default_rng(0).normal(size=shape)
    content = foamfile.entry("value", -values) + foamfile.entry("internalField", values)
    assert np.array_equal(foamfile.read_entry(content), values)
    assert np.array_equal(foamfile.read_entry(content, "value"), -values)


def test_a_missing_list_is_named():
    with pytest.raises(ValueError, match="internalField"):
        foamfile.read_entry(b"internalField uniform 0;")
