"""Gives points the coordinates in which the kernel measures distance."""

import numpy as np

from foamwright_optimisers.space import Floats, Ints

_MOST_LEARNT_OPTIONS = 16


class Embedding:
    """A number is divided by its length scale. An option becomes a row of a table, divided alike.

    A table starts as the identity, which gives the overlap kernel: all options are equally far
    apart. Variables with the same number of options share a table, and learn it together, so what
    is seen of two options in one variable informs the others.

    The parameters are the d log length scales, then each shared table's change from the identity.
    """

    def __init__(self, options: Ints) -> None:
        """`options` holds each variable's number of options, or 0 for a number."""
        self.dimension = len(options)
        #: The number of parameters.
        self.size = len(options)
        self._numbers = np.flatnonzero(options == 0)
        #: For each number of options: its variables, that number, and where the parameters hold
        #: its table, if that is learnt.
        self._groups: list[tuple[Ints, int, slice | None]] = []
        for count in np.unique(options[options > 0]).tolist():
            members = np.flatnonzero(options == count)
            place = None
            if len(members) > 1 and 2 < count <= _MOST_LEARNT_OPTIONS:
                place = slice(self.size, self.size + count**2)
                self.size = place.stop
            self._groups.append((members, count, place))

    def coordinates(self, points: Floats, parameters: Floats) -> Floats:
        scales = np.exp(-parameters[: self.dimension])
        blocks = [points[:, self._numbers] * scales[self._numbers]]
        for members, count, place in self._groups:
            table = np.eye(count) + (parameters[place].reshape(count, count) if place else 0)
            rows = (table / np.sqrt(2))[points[:, members].astype(int)] * scales[members, None]
            blocks.append(rows.reshape(len(points), len(members) * count))
        return np.hstack(blocks)

    def gradient(
        self, points: Floats, parameters: Floats, coordinates: Floats, slopes: Floats
    ) -> Floats:
        """The chain rule: from slopes along the coordinates to slopes along the parameters."""
        gradient = np.zeros(self.size)
        # A coordinate z is proportional to 1/length, so ∂z/∂log length = −z.
        along_lengths = -np.einsum("ij,ij->j", coordinates, slopes)
        start = len(self._numbers)
        gradient[self._numbers] = along_lengths[:start]
        for members, count, place in self._groups:
            block = slice(start, start + len(members) * count)
            start = block.stop
            gradient[members] = along_lengths[block].reshape(-1, count).sum(1)
            if place:
                # A table's row gathers the slopes of all the points that take its option.
                scales = np.exp(-parameters[members, None]) / np.sqrt(2)
                rows = slopes[:, block].reshape(len(points), -1, count) * scales
                taken = np.eye(count)[points[:, members].astype(int).ravel()]
                gradient[place] = (taken.T @ rows.reshape(-1, count)).ravel()
        return gradient
