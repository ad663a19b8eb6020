"""The one definition of a variable, a problem and a result.

The workers, the gateway, the client and the optimisers all use these classes. They are plain
dataclasses that need only NumPy, and each has the fields of its JSON in the HTTP API.
"""

from foamwright.model.problem import Objective, Output, ProblemDescription, Sense
from foamwright.model.result import Evaluation, Reason, Result, State
from foamwright.model.search import Activity, Origin, Record, Search, Summary
from foamwright.model.variables import Floats, Kind, Variable, Variables

__all__ = [
    "Activity",
    "Evaluation",
    "Floats",
    "Kind",
    "Objective",
    "Origin",
    "Output",
    "ProblemDescription",
    "Reason",
    "Record",
    "Result",
    "Search",
    "Sense",
    "State",
    "Summary",
    "Variable",
    "Variables",
]
