"""The offline and online frameworks of Tong et al., for any ask/tell loop."""

import time
from collections import deque
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.feasibility.classifier import Classifier
from foamwright_optimisers.feasibility.inputs import checked_count, design_table, was_solved
from foamwright_optimisers.space import Bools, Floats, Space

CUT_OFF = 0.5
_MOST_REJECTIONS_IN_A_ROW = 20


@dataclass
class Generation:
    """The counts by which the classifier is judged: `accepted` is n_P, and `failed` is n_FP."""

    simulations: int = 0  # since the run began
    rejected: int = 0
    accepted: int = 0
    failed: int = 0
    overruled: int = 0  # rejected, simulated to avoid a stall, and solved


class Screen:
    """Decides which designs are worth simulating.

        screen = OnlineScreen(space)
        for design, keep in zip(designs, screen.select(designs)):
            if keep:
                screen.tell(design, problem.evaluate(design))

    It learns where the solver fails. A design that only breaks a limit was solved, and is no
    failure. The first `generation` designs all pass, and so does every design until both a solved
    and a failed one are known. When 20 in a row have been rejected, the likeliest of the latest
    call passes, so a run never stalls.
    """

    def __init__(
        self, space: Space, *, classifier: Any = "network", generation: int = 90, seed: int = 0
    ) -> None:
        self.space = space
        self.generation = checked_count("generation", generation)
        self.history: list[Generation] = []
        self.trainings = 0
        self.training_s = 0.0
        self._classifier = Classifier(space, classifier, seed)
        self._now = Generation()
        self._offered = 0
        self._offered_at_review = 0
        self._rejections_in_a_row = 0
        self._predictions: dict[bytes, bool] = {}

    def select(self, designs: Any) -> Bools:
        """Which of the designs to simulate. Give the others an infinite value."""
        xs = design_table(self.space, designs)
        if self._offered - self._offered_at_review >= self.generation:
            self._end_generation()
        is_screened = np.arange(len(xs)) + self._offered >= self.generation
        self._offered += len(xs)
        if not (self._classifier.is_trained and is_screened.any()):
            return np.ones(len(xs), bool)
        chance = self._classifier.chance(xs)
        keep = (chance >= CUT_OFF) | ~is_screened
        self._rejections_in_a_row += len(xs)
        if not keep.any() and self._rejections_in_a_row >= _MOST_REJECTIONS_IN_A_ROW:
            keep[chance.argmax()] = True
        if keep.any():
            self._rejections_in_a_row = 0
        for index in np.flatnonzero(keep & is_screened):
            self._predictions[xs[index].tobytes()] = chance[index] >= CUT_OFF
        self._now.rejected += int(np.count_nonzero(~keep))
        return keep

    def tell(self, design: Any, feasible: Any) -> None:
        """A simulation's verdict: its result, its reason, or a bool. A fault teaches nothing."""
        [x] = design_table(self.space, [design])
        label = was_solved(self.space, feasible)
        predicted = self._predictions.pop(x.tobytes(), None)
        if label is None:
            return
        self._now.simulations += 1
        if predicted:
            self._now.accepted += 1
            self._now.failed += not label
        elif predicted is not None:
            self._now.overruled += label
        self._learn(x, label)

    def measures(self) -> dict[str, Any]:
        return {
            "trainings": self.trainings,
            "training_s": self.training_s,
            "generations": [asdict(each) for each in [*self.history, self._now]],
        }

    def _end_generation(self) -> None:
        ended = self._now
        self.history.append(ended)
        self._now = Generation(ended.simulations)
        self._offered_at_review = self._offered
        self._review(ended)

    def _learn(self, design: Floats, solved: bool) -> None:
        """Take note of a verdict."""

    def _review(self, ended: Generation) -> None:
        """Act on a generation's counts."""

    def _train(self, solved: list[Floats], failed: list[Floats]) -> None:
        if solved and failed:
            started = time.thread_time()
            labels = np.repeat([True, False], [len(solved), len(failed)])
            self._classifier.fit(np.array(solved + failed), labels)
            self.trainings += 1
            self.training_s += time.thread_time() - started


class OfflineScreen(Screen):
    """Trains once, on verdicts that are known beforehand. Faults are left out."""

    def __init__(self, space: Space, designs: Any, feasible: Any, **options: Any) -> None:
        super().__init__(space, **options)
        xs = design_table(space, designs)
        labels = [was_solved(space, each) for each in np.asarray(feasible, object).ravel()]
        if len(xs) != len(labels):
            raise SettingError(f"There are {len(xs)} designs but {len(labels)} verdicts.")
        solved = [x for x, label in zip(xs, labels, strict=True) if label is True]
        failed = [x for x, label in zip(xs, labels, strict=True) if label is False]
        self._train(solved, failed)


class OnlineScreen(Screen):
    """Learns from the run itself, keeping the latest `capacity` designs of each verdict.

    It trains after the first generation, and again after any in which less than `precision` of the
    accepted designs were solved. Unlike the paper's, it also trains again when a rejected design
    is solved: a classifier that accepts nothing could otherwise never be corrected.
    """

    def __init__(
        self, space: Space, *, capacity: int = 250, precision: float = 0.9, **options: Any
    ) -> None:
        super().__init__(space, **options)
        if not (isinstance(precision, Real) and 0 <= precision <= 1):
            raise SettingError(f"precision is {precision!r}. Give a share from 0 to 1.")
        self._precision: float = precision
        capacity = checked_count("capacity", capacity)
        self._solved: deque[Floats] = deque(maxlen=capacity)
        self._failed: deque[Floats] = deque(maxlen=capacity)

    def _learn(self, design: Floats, solved: bool) -> None:
        archive = self._solved if solved else self._failed
        archive.append(design)

    def _review(self, ended: Generation) -> None:
        is_imprecise = ended.accepted - ended.failed < self._precision * ended.accepted - 1e-9
        if is_imprecise or ended.overruled or not self._classifier.is_trained:
            self._train(list(self._solved), list(self._failed))
