"""What the optimisers raise. Both are of the client's family of errors."""

from foamwright.errors import FoamwrightError, RequestError


class OptimiserError(FoamwrightError):
    """A run or a study cannot go on. The message names the cause and the remedy."""


class SettingError(OptimiserError, RequestError):
    """A method, budget, study file or other setting is wrong; a ValueError."""
