"""Ask/tell optimisers for Foamwright's problems, and studies that compare them."""

# ruff: noqa: E402
from foamwright.errors import require_extra

require_extra("optimise", "foamwright_optimisers", "scipy", "threadpoolctl")

from foamwright.model import Record
from foamwright_optimisers.cheap import cheap_problem
from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.driver import drive
from foamwright_optimisers.errors import OptimiserError, SettingError
from foamwright_optimisers.fetching import fetch_run, run_of_evaluations
from foamwright_optimisers.registry import METHODS, create
from foamwright_optimisers.run_file import read_run
from foamwright_optimisers.runs import Run
from foamwright_optimisers.service_target import ServiceTarget
from foamwright_optimisers.settings import Settings
from foamwright_optimisers.space import Space
from foamwright_optimisers.targets import FunctionTarget, Target

__all__ = [
    "METHODS",
    "Answer",
    "FunctionTarget",
    "Optimiser",
    "OptimiserError",
    "Proposal",
    "Record",
    "Run",
    "ServiceTarget",
    "SettingError",
    "Settings",
    "Space",
    "Target",
    "cheap_problem",
    "create",
    "drive",
    "fetch_run",
    "read_run",
    "run_of_evaluations",
]
