"""What the optimisers raise."""


class OptimiserError(Exception):
    """A run or a study cannot go on. The message names the cause and the remedy."""


class SettingError(OptimiserError, ValueError):
    """A method, budget, study file or other setting is wrong."""
