"""A few steps downhill in a box."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize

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
    start = np.clip(start, lower, upper)
    bounds = list(zip(lower, upper, strict=True))
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return np.asarray(found.x)


class _OutOfCalls(Exception):
    pass


def descend_within_limits(
    outputs: Callable[[Floats], tuple[Floats, Floats]], lower: Floats, upper: Floats, calls: int
) -> Floats:
    """SLSQP from the origin. `outputs` gives a loss followed by margins, which are to be 0 or more,
    and the gradient of each as a row. Each is scaled so that its gradient begins at length 1."""
    origin = np.zeros(len(lower))
    known = {origin.tobytes(): outputs(origin)}
    scales = np.maximum(np.linalg.norm(known[origin.tobytes()][1], axis=1), 1e-12)
    iterates = [origin]

    def scaled(x: Floats) -> tuple[Floats, Floats]:
        if x.tobytes() not in known:
            if len(known) >= calls or not np.isfinite(x).all():
                raise _OutOfCalls
            known[x.tobytes()] = outputs(x)
        values, gradients = known[x.tobytes()]
        return values / scales, gradients / scales[:, None]

    def loss(x: Floats) -> float:
        return float(scaled(x)[0][0])

    def slope(x: Floats) -> Floats:
        return np.asarray(scaled(x)[1][0])

    settings: dict[str, Any] = {
        "bounds": Bounds(lower, upper),
        "constraints": {
            "type": "ineq",
            "fun": lambda x: scaled(x)[0][1:],
            "jac": lambda x: scaled(x)[1][1:],
        },
        "options": {"ftol": 1e-8},
        "callback": lambda x: iterates.append(np.array(x)),
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Values in x were outside bounds")
        try:
            found = minimize(loss, origin, jac=slope, method="SLSQP", **settings).x
        except _OutOfCalls:
            found = iterates[-1]
    return np.asarray(np.clip(np.nan_to_num(found), lower, upper))
