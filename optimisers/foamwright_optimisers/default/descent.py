"""A few steps downhill in a box."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from foamwright_optimisers.space import Floats


def descend(
    loss: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    lower: Floats,
    upper: Floats,
    calls: int,
    tolerance: float,
) -> Floats:
    """L-BFGS-B on a function that gives its value and its gradient."""
    options: Any = {"maxfun": calls, "ftol": tolerance}
    start, bounds = np.clip(start, lower, upper), list(zip(lower, upper, strict=True))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return np.asarray(found.x)
