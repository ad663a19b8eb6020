import functools

import pytest

from foamwright_service.problems.catalogue import Catalogue
from foamwright_service.worker.attempt import run_attempt


@pytest.fixture(scope="session")
def pitzdaily():
    return Catalogue().get("pitzdaily")


@pytest.fixture(scope="session")
def solved(pitzdaily):
    """Solves each design once for all the tests."""
    once = functools.cache(lambda design, fidelity: run_attempt(pitzdaily, design, fidelity))
    return lambda design, fidelity="standard": once(tuple(design), fidelity)
