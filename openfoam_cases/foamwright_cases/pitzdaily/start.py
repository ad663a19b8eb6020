"""A first guess at the flow, from the wall's shape. OpenFOAM does the rest.

A small neural network looks at the floor round each station and gives the profiles there.
`benchmarks/pitzdaily_start.py` fits it to the project's own solves.
"""

from functools import cache
from pathlib import Path

import numpy as np

from .grid import Points, Reals
from .profiles import HEIGHTS, INLET_GAP, STATIONS, gap

WEIGHTS = Path(__file__).with_name("start.npz")
AROUND = np.array([-150, -110, -80, -60, -45, -32, -22, -15, -10, -6, -3, -1.5]) / 1000
AROUND = np.concatenate([AROUND, -AROUND[:3:-1]])
AFTER_LIP = np.array([0.3, 2, 5, 10, 20, 40]) / 1000


def features(wall: Points) -> Reals:
    """What the network sees, as [station, feature], in numbers of about 1."""
    x = STATIONS[:, None]
    floor, roof = gap(wall, x, x)
    around, _ = gap(wall, x + AROUND, x + AROUND)
    lip, _ = gap(wall, AFTER_LIP, AFTER_LIP)
    widening = np.log((roof - floor) / INLET_GAP)
    return np.hstack(
        [
            10 * x - 1.3,
            np.tanh((x - [0, 0, 0.206, 0.206]) / [0.002, 0.02, 0.004, 0.03]),
            3 * widening - 1,
            3 * np.minimum.accumulate(widening),
            3 * np.maximum.accumulate(widening) - 1,
            np.arcsinh(4 * (around - floor) / np.abs(AROUND)),
            np.arcsinh(4 * lip / (AFTER_LIP + 0.002)) * np.exp(-np.abs(x) / 0.1),
        ]
    )


def predict(wall: Points) -> Reals:
    """Profiles [station, quantity, height]."""
    *hidden, last, usual = _arrays()
    signal = features(wall)
    for layer in hidden:
        signal = np.tanh(signal @ layer[:-1] + layer[-1])
    profiles = (usual + signal @ last[:-1] + last[-1]).reshape(len(STATIONS), -1, len(HEIGHTS))
    # Every station must carry the inlet's flux.
    profiles[:, 0] += 1 - np.trapezoid(profiles[:, 0], HEIGHTS)[:, None] / np.ptp(HEIGHTS)
    return np.asarray(profiles)


@cache
def _arrays() -> list[Reals]:
    """Each layer's weights, with its biases as the last row; then the stations' usual profiles."""
    with np.load(WEIGHTS) as arrays:
        return [arrays[name].astype(float) for name in arrays.files]
