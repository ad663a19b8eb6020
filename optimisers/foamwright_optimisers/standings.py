"""The best of a run's records, kept up as they come, so that a long run stays cheap to follow."""

from collections import Counter

import numpy as np

from foamwright.model import Origin, ProblemDescription, Reason, Record
from foamwright_optimisers.space import Floats


class Standings:
    """Only records at `fidelity` can lead. Of equal records, the first does."""

    def __init__(self, problem: ProblemDescription, fidelity: str) -> None:
        self._signs = np.array(problem.signs)
        self._fidelity = fidelity
        self.count = 0
        self.spent = 0.0
        self.cpu_s = 0.0
        self.reasons: Counter[str] = Counter()
        #: The feasible records that no other beats in all objectives; with one, just the best.
        self.front: list[Record] = []
        self._front_losses = np.empty((0, len(self._signs)))
        self._closest: Record | None = None
        self.baseline: Record | None = None

    def add(self, record: Record) -> None:
        self.count += 1
        self.spent += record.cost
        if record.origin is Origin.REPEAT:
            return
        self.reasons[record.reason] += 1
        if record.origin is not Origin.STORED:
            self.cpu_s += record.cpu_s
        if record.origin is Origin.BASELINE:
            self.baseline = record
        if record.fidelity != self._fidelity:
            return
        if record.feasible:
            self._offer_to_front(record)
        elif record.reason is Reason.UNMET_CONSTRAINT:
            self._closest = min(self._closest or record, record, key=_shortfall)

    @property
    def best(self) -> Record | None:
        """The design of the front that is nearest to the ideal point, with each objective scaled
        by its range on the front. Designs that are nowhere worse than the baseline come first."""
        if len(self.front) < 2:
            return self.front[0] if self.front else None
        distances = np.linalg.norm(scaled(self._front_losses), axis=1)
        if self.baseline and self.baseline.feasible:
            is_no_worse = (self._front_losses <= self.losses(self.baseline)).all(axis=1)
            distances[~is_no_worse] = np.inf
        return self.front[int(distances.argmin())]

    @property
    def closest(self) -> Record | None:
        """While no design is feasible, the one that misses its limits by least."""
        return None if self.front else self._closest

    def losses(self, record: Record) -> Floats:
        """Its objectives, each with the sign that is to be minimised."""
        return np.asarray(self._signs * record.objectives)

    def _offer_to_front(self, record: Record) -> None:
        losses = self.losses(record)
        if (self._front_losses <= losses).all(axis=1).any():
            return
        survives = np.flatnonzero((self._front_losses < losses).any(axis=1))
        self.front = [self.front[index] for index in survives.tolist()]
        self.front.append(record)
        self._front_losses = np.vstack([self._front_losses[survives], losses])


def scaled(losses: Floats) -> Floats:
    """An (n, m) array with each column brought to the range from 0 to 1."""
    spans = np.ptp(losses, axis=0)
    return np.asarray((losses - losses.min(axis=0)) / np.where(spans > 0, spans, 1))


def _shortfall(record: Record) -> tuple[int, float]:
    """Limits have units of their own, so how many are broken matters before by how much."""
    broken = [margin for margin in record.margins.values() if margin < 0]
    return len(broken), -sum(broken)
