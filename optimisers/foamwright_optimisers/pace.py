"""How long a run has still to go."""

import time
from typing import NamedTuple

from foamwright_optimisers.runs import Run


class _Milestone(NamedTuple):
    at: float
    spent: float


class Pace:
    """The pace since this process took the run up. Show it the run whenever that has grown."""

    def __init__(self) -> None:
        self._first: _Milestone | None = None
        self._latest: _Milestone | None = None

    def time_left_s(self, run: Run) -> float | None:
        """It counts down from the last answer, and leaves out the confirmation."""
        now = time.monotonic()
        if self._first is None or self._latest is None:
            self._first = self._latest = _Milestone(now, run.spent)
        if run.spent > self._latest.spent:
            self._latest = _Milestone(now, run.spent)
        left = run.settings.budget - run.spent
        if self._latest is self._first or left <= 0:
            return None
        each_s = (self._latest.at - self._first.at) / (self._latest.spent - self._first.spent)
        return max(0.0, left * each_s - (now - self._latest.at))
