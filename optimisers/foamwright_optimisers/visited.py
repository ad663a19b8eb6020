"""Recognises a design that was met before, to within rounding."""

import math
from collections import defaultdict
from typing import Generic, TypeVar

import numpy as np

from foamwright_optimisers.space import Floats, Space

T = TypeVar("T")

#: Two numbers that differ by no more than this share of their variable's range are the same.
#: OpenFOAM writes six digits unless it is told otherwise.
ROUNDING = 1e-6


class Visited(Generic[T]):
    """Designs, each with something to remember about it. A look-up takes constant time.

        visited = Visited(space)
        visited.add(design, answer)
        assert design + 1e-12 in visited and visited.get(design + 1e-12) is answer

    Designs must be snapped. Integers and options are the same only if they are equal.
    """

    def __init__(self, space: Space, *, exact: bool = False) -> None:
        """With `exact`, only equal designs are the same."""
        self._exact = exact
        self._lower = space.lower
        self._tolerance = np.where(space.discrete | exact, 0, ROUNDING * space.span)
        # Designs are filed by their position along one oblique line, in cells so wide that two
        # designs within rounding of each other fall into the same cell or into neighbours.
        weights = np.sqrt(np.arange(2, space.dimension + 2))
        self._line = weights / weights.sum() / (2 * ROUNDING * space.span)
        self._cells: defaultdict[int, list[tuple[Floats, T]]] = defaultdict(list)

    def add(self, design: Floats, value: T) -> None:
        self._cells[self._cell(design)].append((np.array(design), value))

    def get(self, design: Floats) -> T | None:
        """What was added with a design within rounding of this one, or None."""
        matches = self._matches(design)
        return matches[0] if matches else None

    def __contains__(self, design: Floats) -> bool:
        return bool(self._matches(design))

    def _cell(self, design: Floats) -> int:
        if self._exact:  # A run that has converged would otherwise fill one cell.
            return hash((design + 0.0).tobytes())
        return math.floor(float((design - self._lower) @ self._line))

    def _matches(self, design: Floats) -> list[T]:
        cell = self._cell(design)
        near = [each for key in (cell, cell - 1, cell + 1) for each in self._cells.get(key, ())]
        if not near:
            return []
        differences = np.abs(np.array([other for other, _ in near]) - design)
        is_same = (differences <= self._tolerance).all(axis=1)
        return [near[index][1] for index in np.flatnonzero(is_same).tolist()]
