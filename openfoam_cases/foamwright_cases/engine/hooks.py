"""From a design to its calibration error."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from foamwright_service.casekit import Infeasible

from .maps import Floats
from .matching import TOLERANCE, match
from .rig import FLIGHT, THROATS, TRUTH


def measure(values: Mapping[str, Any]) -> dict[str, float]:
    squares = {
        name: float(np.mean((measured / _targets()[name] - 1) ** 2))
        for name, measured in _measurements(values).items()
    }
    errors = {f"{name}_error": square**0.5 for name, square in squares.items()}
    return errors | {"error": (sum(squares.values()) / len(squares)) ** 0.5}


@functools.cache
def _targets() -> dict[str, Floats]:
    return _measurements(TRUTH)


def _measurements(values: Mapping[str, Any]) -> dict[str, Floats]:
    mismatch, measurements, iterations = match(values, FLIGHT, THROATS)
    worst = int(np.argmax(mismatch))
    if mismatch[worst] <= TOLERANCE:
        return measurements
    altitude, mach, speed = (column[worst] for column in FLIGHT)
    point = f"At {altitude:.0f} m, Mach {mach:g} and {speed:.0%} fan speed"
    if np.isnan(mismatch[worst]):
        raise Infeasible("diverged", f"{point}, Newton step {iterations} left the component maps.")
    raise Infeasible(
        "not_converged",
        f"{point}, the flows still differed by {mismatch[worst] * 100:.2g}% "
        f"after {iterations} Newton steps.",
    )
