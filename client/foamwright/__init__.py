"""Foamwright's client: an OpenFOAM simulation as a black box.

import foamwright

with foamwright.local() as client:  # or foamwright.connect("http://localhost:8000")
    problem = client.problem("pitzdaily")
    results = problem.evaluate_many(problem.sample(8, seed=0))
"""

from importlib import import_module
from typing import TYPE_CHECKING

from foamwright.errors import (
    DesignError,
    EvaluationFailed,
    FileError,
    FoamwrightError,
    MissingExtra,
    NotFound,
    RequestError,
    ServerError,
    Unauthorised,
    Unreachable,
)
from foamwright.opening import connect, local

if TYPE_CHECKING:
    from foamwright.client import Client
    from foamwright.evaluation import Evaluation
    from foamwright.model import Variable
    from foamwright.picture import Picture
    from foamwright.problem import Problem
    from foamwright.progress import Progress
    from foamwright.results import Results
    from foamwright.search import Search
else:
    # httpx and NumPy load on first use, so that `local` can start its server meanwhile.
    _HOMES = {
        "Client": "client",
        "Evaluation": "evaluation",
        "Picture": "picture",
        "Problem": "problem",
        "Progress": "progress",
        "Results": "results",
        "Search": "search",
        "Variable": "model",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'foamwright' has no attribute {name!r}")
        return getattr(import_module(f"foamwright.{_HOMES[name]}"), name)

    def __dir__():
        return __all__


__all__ = [
    "Client",
    "DesignError",
    "Evaluation",
    "EvaluationFailed",
    "FileError",
    "FoamwrightError",
    "MissingExtra",
    "NotFound",
    "Picture",
    "Problem",
    "Progress",
    "RequestError",
    "Results",
    "Search",
    "ServerError",
    "Unauthorised",
    "Unreachable",
    "Variable",
    "connect",
    "local",
]
