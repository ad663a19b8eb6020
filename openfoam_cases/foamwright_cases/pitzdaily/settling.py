"""When ζ has converged."""

import numpy as np

from .grid import Reals

ATTACHED_LOSS = 0.14
LONGEST_STRETCH = 2


def evidence(zeta: Reals, tolerance: float, shortest: int) -> str | None:
    """ζ must stay in a band for `shortest` iterations at least, and for a fifth of the run.

    A larger loss means a larger eddy, which drifts more slowly and can make ζ pause on its way.
    So the window stretches with the loss.
    """
    stretch = min(max(1, zeta[-1] / ATTACHED_LOSS), LONGEST_STRETCH)
    window = max(int(shortest * stretch), len(zeta) // 5)
    swing = np.ptp(zeta[-window:])
    if len(zeta) > window and swing < tolerance * zeta[-1]:
        return f"zeta varied by {100 * swing / zeta[-1]:.2g}% over the last {window} iterations"
    return None
