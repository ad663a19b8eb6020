"""Finds out whether a design is made of interchangeable parts."""

import numpy as np

from foamwright_optimisers.default.findings import Findings
from foamwright_optimisers.space import Floats, Space

_LEAST_PARTS = 3
#: An output is unchanged if it moves by no more than this share of its range.
_UNCHANGED = 1e-6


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
    swapped. Those moves generate all orders. A size is given up at its first changed output."""

    def __init__(self, space: Space) -> None:
        self._sizes = possible_sizes(space)
        self._has_passed_first = False
        #: While a test is pending: the outputs that it should give, and the tolerance of each.
        self._expected: tuple[Floats, Floats] | None = None

    @property
    def is_due(self) -> bool:
        return bool(self._sizes) and self._expected is None

    def ask(self, findings: Findings, index: int) -> Floats:
        """The point at `index`, with its parts in another order."""
        ranges = np.ptp(_UNCHANGED * findings.outputs[findings.solved], axis=0)
        self._expected = (findings.outputs[index].copy(), ranges)
        parts = findings.points[index].reshape(-1, self._sizes[0])
        if self._has_passed_first:
            return np.ravel([parts[1], parts[0], *parts[2:]])
        return np.ravel(np.roll(parts, 1, axis=0))

    def tell(self, outputs: Floats | None) -> int | None:
        """The size of a part, once it has passed both tests. None is a test that was not made."""
        assert self._expected
        expected, tolerances = self._expected
        self._expected = None
        # Outputs that never change say nothing about the order.
        has_passed = (
            outputs is not None
            and tolerances.any()
            and np.all(np.abs(outputs / 2 - expected / 2) <= tolerances / 2)
        )
        if not has_passed:
            self._sizes = self._sizes[1:]
            self._has_passed_first = False
        elif self._has_passed_first:
            size = self._sizes[0]
            self._sizes = []
            return size
        else:
            self._has_passed_first = True
        return None
