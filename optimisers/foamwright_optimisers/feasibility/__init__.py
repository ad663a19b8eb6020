"""Hidden constraints: learn which designs will fail, and stop paying for them."""

from foamwright_optimisers.feasibility.explanation import explain
from foamwright_optimisers.feasibility.frameworks import check, prepare, wrap
from foamwright_optimisers.feasibility.screened import Screened
from foamwright_optimisers.feasibility.screens import OfflineScreen, OnlineScreen, Screen
from foamwright_optimisers.feasibility.verdicts import Verdict, stored_verdicts

__all__ = [
    "OfflineScreen",
    "OnlineScreen",
    "Screen",
    "Screened",
    "Verdict",
    "check",
    "explain",
    "prepare",
    "stored_verdicts",
    "wrap",
]
