"""When ζ has converged."""

import numpy as np

from .grid import Reals


def evidence(zeta: Reals, residuals: dict[str, float], tolerance: float) -> str | None:
    window = max(12, len(zeta) // 4)
    swing = np.ptp(zeta[-window:]) / abs(zeta[-1])
    if len(zeta) > window and swing < tolerance:
        return f"zeta varied by {100 * swing:.2g}% over the last {window} iterations"
    return None
