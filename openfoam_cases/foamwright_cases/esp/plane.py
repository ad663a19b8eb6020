"""From the flux through the measuring plane to the objective."""

import functools

import numpy as np

from .mesh import Reals
from .plant import HEIGHT, WIDTH

BLOCKS = 18
MEAN_VELOCITY = 1.32
# At the middle of each row of blocks, on a line from 0.8 at the floor to 1.2 at the roof.
TARGET = MEAN_VELOCITY * (0.8 + 0.4 * (np.arange(BLOCKS)[:, None] + 0.5) / BLOCKS)


def block_velocities(flux: Reals) -> Reals:
    """From the (across, up) fluxes of equal faces to [row from the floor, column along y]."""
    across, up = flux.shape
    return _shares(up) @ flux.T @ _shares(across).T * (BLOCKS**2 / (WIDTH * HEIGHT))


def deviation(velocities: Reals) -> float:
    return float(np.sqrt(np.mean((velocities - TARGET) ** 2)))


@functools.cache
def _shares(faces: int) -> Reals:
    """(BLOCKS, faces): the share of each face that lies in each block."""
    edges = np.linspace(0, faces, BLOCKS + 1)[:, None]
    return np.diff(np.clip(edges - np.arange(faces), 0, 1), axis=0)
