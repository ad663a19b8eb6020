"""The mesh quality limits that hold snapping back, for a mesh that is one cell thick."""

import numpy as np

from .grid import THICKNESS, TINY, Grid, Index, Mask, Points, centroids, cross

MIN_ORTHOGONALITY = np.cos(np.radians(65))
MAX_CONCAVITY = np.sin(np.radians(80))
MIN_PYRAMID_VOLUME = 1e-13
MAX_SKEWNESS = 4
MIN_WEIGHT = 0.02
MIN_VOLUME_RATIO = 0.01


class Inspector:
    """Checks a fixed set of cells, and the faces between them, as their points move."""

    def __init__(self, grid: Grid, cells: Mask) -> None:
        index = np.flatnonzero(cells)
        self.corners = index + grid.corners[:, None]
        rank = np.cumsum(cells) - 1
        side, self.owner = np.nonzero(cells[index + grid.across[1:3, None]])
        self.neighbour = rank[index[self.owner] + grid.across[side + 1]]
        self.ends = self.corners[[side + 1, side + 2], self.owner]

    def offenders(self, points: Points, *, whole_cells: bool) -> Index:
        """The points of every face that breaks a limit, or of the cells on either side of it."""
        corners = points[self.corners]
        centre, area = centroids(corners)
        sides = corners[[1, 2, 3, 0]] - corners
        pyramid = cross(sides, centre - corners) * THICKNESS / 3
        turn = sides * sides[[3, 0, 1, 2]].conj()
        folded = ((pyramid < 0) | (turn.imag < -MAX_CONCAVITY * np.abs(turn))).any(axis=0)
        side, flat = np.nonzero(pyramid < MIN_PYRAMID_VOLUME)

        # In each face's own frame: the real part runs along it, from 0 to 1.
        start, end = points[self.ends]
        frame = 1 / (end - start + TINY)
        near = (centre[self.owner] - start) * frame
        far = (centre[self.neighbour] - start) * frame
        link = near - far
        length = np.abs(link)
        weight = near.imag / (link.imag + TINY)  # where the link between the centres crosses
        miss = np.abs(near.real - weight * link.real - 0.5)  # from there to the face's middle
        ratio = area[self.owner] / (area[self.neighbour] + TINY)
        bad = (
            (link.imag < MIN_ORTHOGONALITY * length)
            | (miss > MAX_SKEWNESS * np.maximum(0.2 * length, 0.5))
            | (np.abs(weight - 0.5) > 0.5 - MIN_WEIGHT)
            | (ratio < MIN_VOLUME_RATIO)
            | (ratio > 1 / MIN_VOLUME_RATIO)
        )
        if whole_cells:
            folded[np.concatenate([flat, self.owner[bad], self.neighbour[bad]])] = True
        groups = (
            self.corners[:, folded],
            self.corners[[side, (side + 1) % 4], flat],
            self.ends[:, bad],
        )
        return np.concatenate([group.ravel() for group in groups])
