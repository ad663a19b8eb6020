"""Finds the steady state at every operating point, by Newton's method."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .cycle import Flight, first_guess, gas_path
from .maps import Floats

ITERATIONS, TOLERANCE = 20, 1e-9
_LONGEST_STEP = np.array([0.5, 0.5, 0.5, 0.05, 0.1])
_NUDGE = 1e-7
_NUDGES = _NUDGE * np.eye(5, 6, 1)[:, :, None]


class Match(NamedTuple):
    mismatch: Floats  # (points,): the largest relative error of flow; NaN if it ran off the maps
    measurements: dict[str, Floats]
    iterations: int


def match(x: Mapping[str, Floats], flight: Flight, sizes: Floats) -> Match:
    """All points iterate together, each with its own Jacobian, from one call of the gas path."""
    unknowns = first_guess(flight)
    iterations = 0
    with np.errstate(all="ignore"):
        while True:
            flows, measured = gas_path(x, flight, unknowns[:, None] + _NUDGES)
            # (points, 1 + unknowns, throats): at the unknowns, and then with each one nudged.
            errors = (np.array(flows) * sizes[:, None, None] - 1).T
            is_on_maps = np.isfinite(errors).all(axis=(1, 2))
            mismatch = np.where(is_on_maps, abs(errors[:, 0]).max(axis=1), np.nan)
            if iterations == ITERATIONS or not mismatch.max() > TOLERANCE:
                measurements = {name: values[0] for name, values in measured.items()}
                return Match(mismatch, measurements, iterations)
            jacobian = (errors[:, 1:] - errors[:, :1]).mT / _NUDGE  # by forward differences
            try:
                step = np.linalg.solve(jacobian, -errors[:, :1].mT)[..., 0]
            except np.linalg.LinAlgError:
                return Match(mismatch, {}, iterations)
            too_long = np.maximum(1, (abs(step) / _LONGEST_STEP).max(axis=1))
            unknowns += step.T / too_long
            iterations += 1
