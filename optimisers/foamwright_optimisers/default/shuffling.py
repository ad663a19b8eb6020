"""Finds out whether a design is made of interchangeable parts."""

import numpy as np

from foamwright_optimisers.space import Floats, Space

_LEAST_PARTS = 3


def possible_sizes(space: Space) -> list[int]:
    """Of a part, a point in a plane or in space, whose bounds repeat through the whole design."""
    bounds = np.array([space.lower, space.upper])
    return [
        size
        for size in (2, 3)
        if space.dimension % size == 0
        and space.dimension >= _LEAST_PARTS * size
        and not space.discrete.any()
        and np.array_equal(bounds, np.roll(bounds, size, axis=1))
    ]


class Shuffling:
    """Two tests of the best design: with every part moved up one place, and with the first two
    swapped. Those moves generate all orders. A size is given up at its first changed value."""

    def __init__(self, space: Space) -> None:
        self._sizes, self._has_shifted = possible_sizes(space), False
        self._expected: tuple[float, float] | None = None

    @property
    def is_due(self) -> bool:
        return bool(self._sizes) and self._expected is None

    def ask(self, points: Floats, values: Floats) -> Floats:
        best, worst = float(values.min()), float(values[np.isfinite(values)].max())
        self._expected = best, 1e-6 * worst - 1e-6 * best
        parts = points[values.argmin()].reshape(-1, self._sizes[0])
        order = np.arange(len(parts))
        return np.ravel(parts[np.r_[1, 0, order[2:]] if self._has_shifted else order - 1])

    def tell(self, value: float) -> int | None:
        """The size of a part, once it has passed both tests."""
        assert self._expected
        (best, tolerance), self._expected = self._expected, None
        if not abs(value - best) < tolerance:
            self._sizes, self._has_shifted = self._sizes[1:], False
        elif self._has_shifted:
            size, self._sizes = self._sizes[0], []
            return size
        else:
            self._has_shifted = True
        return None
