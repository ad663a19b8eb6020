"""What one climb has learnt from its answers."""

import numpy as np

from foamwright_optimisers.contract import Answer
from foamwright_optimisers.space import Bools, Floats, Space


class Findings:
    """A row for each answered point, oldest first. The outputs of a failure are all inf."""

    def __init__(self, space: Space) -> None:
        self._first_objective = space.dimension
        self._first_margin = space.dimension + space.objectives
        self._table = np.empty((64, self._first_margin + space.limits))
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, point: Floats, answer: Answer) -> None:
        if self._count == len(self._table):
            self._table = np.vstack([self._table, np.empty_like(self._table)])
        row = self._table[self._count]
        row[: len(point)] = point
        # A penalty would wreck the models, so a failure teaches only that it failed.
        row[len(point) :] = answer.objectives + answer.margins or np.inf
        self._count += 1

    @property
    def points(self) -> Floats:
        return self._table[: self._count, : self._first_objective]

    @property
    def outputs(self) -> Floats:
        """The objectives, and then the margins."""
        return self._table[: self._count, self._first_objective :]

    @property
    def objectives(self) -> Floats:
        return self._table[: self._count, self._first_objective : self._first_margin]

    @property
    def margins(self) -> Floats:
        return self._table[: self._count, self._first_margin :]

    @property
    def solved(self) -> Bools:
        return np.isfinite(self.outputs[:, 0])

    @property
    def feasible(self) -> Bools:
        return np.asarray(self.solved & (self.margins >= 0).all(axis=1))

    @property
    def scores(self) -> Floats:
        """The objectives, but inf wherever a design is not feasible."""
        return np.where(self.feasible[:, None], self.objectives, np.inf)

    def shortfalls(self) -> Floats:
        """How far each design is from meeting every limit: the sum of its negative margins, each
        in units of that limit's typical margin. It is inf for a failure. One must be solved."""
        typical = np.median(np.abs(self.margins[self.solved]), axis=0)
        shares = np.maximum(-self.margins, 0) / np.where(typical > 0, typical, 1)
        return np.where(self.solved, shares.sum(axis=1), np.inf)
