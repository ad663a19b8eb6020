import contextlib
import functools

import pytest

from foamwright_service.catalogue import Catalogue
from foamwright_service.worker.attempt import run_attempt


@pytest.fixture(scope="session")
def pitzdaily():
    return Catalogue().get("pitzdaily")


@pytest.fixture(scope="session")
def solved(pitzdaily):
    """Solves each design once for all the tests."""
    with contextlib.ExitStack() as archives:

        @functools.cache
        def once(design, fidelity):
            outcome = run_attempt(pitzdaily, design, fidelity)
            archives.enter_context(outcome.archive)
            return outcome

        yield lambda design, fidelity="standard": once(tuple(design), fidelity)
