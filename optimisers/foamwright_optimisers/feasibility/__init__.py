"""Hidden constraints: learn which designs will fail, and stop paying for them."""

from foamwright_optimisers.feasibility.frameworks import prepare, wrap
from foamwright_optimisers.feasibility.screened import Screened
from foamwright_optimisers.feasibility.screens import OfflineScreen, OnlineScreen, Screen

__all__ = ["OfflineScreen", "OnlineScreen", "Screen", "Screened", "prepare", "wrap"]
