"""The offline and online frameworks of Tong et al., for any ask/tell loop."""

import time
from collections import deque
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.feasibility.classifier import Classifier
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
    overruled: int = 0  # rejected, simulated to avoid a stall, and found feasible


class Screen:
    """Decides which designs are worth simulating.

        screen = OnlineScreen(space)
        for design, keep in zip(designs, screen.select(designs)):
            if keep:
                screen.tell(design, simulate(design).feasible)

    The first `generation` designs all pass, and so does every design until both a feasible and an
    infeasible one are known. When 20 in a row have been rejected, the likeliest of the latest call
    passes, so a run never stalls.
    """

    def __init__(
        self, space: Space, *, classifier: Any = "network", generation: int = 90, seed: int = 0
    ) -> None:
        self.space, self.generation = space, count("generation", generation)
        self.history: list[Generation] = []
        self.trainings, self.training_s = 0, 0.0
        self._classifier = Classifier(space, classifier, seed)
        self._now = Generation()
        self._offered = self._judged = self._rejections_in_a_row = 0
        self._predictions: dict[bytes, bool] = {}

    def select(self, designs: ArrayLike) -> Bools:
        """Which of the (n, d) designs to simulate. Give the others an infinite value."""
        xs = self._checked(designs)
        if self._offered - self._judged >= self.generation:
            self._judged, ended = self._offered, self._now
            self.history.append(ended)
            self._now = Generation(ended.simulations)
            self._review(ended)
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

    def tell(self, design: ArrayLike, feasible: bool | None) -> None:
        """A simulation's verdict. None, which is what a fault gives, teaches nothing."""
        [x] = self._checked([design])
        label = _label(feasible)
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

    def _learn(self, design: Floats, feasible: bool) -> None:
        """Take note of a verdict."""

    def _review(self, ended: Generation) -> None:
        """Act on a generation's counts."""

    def _train(self, feasible: list[Floats], infeasible: list[Floats]) -> None:
        if feasible and infeasible:
            started = time.thread_time()
            labels = np.repeat([True, False], [len(feasible), len(infeasible)])
            self._classifier.fit(np.array(feasible + infeasible), labels)
            self.trainings += 1
            self.training_s += time.thread_time() - started

    def _checked(self, designs: Any) -> Floats:
        remedy = f"Give each design as {self.space.dimension} finite numbers, in a list of designs."
        try:
            xs = np.array(designs, float)
        except (TypeError, ValueError) as error:
            raise SettingError(f"The designs are not a table of numbers. {remedy}") from error
        if xs.shape == (0,):
            return np.empty((0, self.space.dimension))
        if xs.shape[1:] != (self.space.dimension,):
            raise SettingError(f"The designs have the shape {xs.shape}. {remedy}")
        if not np.isfinite(xs).all():
            raise SettingError(f"A design holds {xs[~np.isfinite(xs)][0]}. {remedy}")
        return self.space.snap(xs)


class OfflineScreen(Screen):
    """Trains once, on verdicts that are known beforehand. Those of None are left out."""

    def __init__(
        self, space: Space, designs: ArrayLike, feasible: ArrayLike, **options: Any
    ) -> None:
        super().__init__(space, **options)
        xs, labels = self._checked(designs), [_label(each) for each in np.ravel(feasible)]
        if len(xs) != len(labels):
            raise SettingError(f"There are {len(xs)} designs but {len(labels)} verdicts.")
        pairs = list(zip(xs, labels, strict=True))
        self._train([x for x, label in pairs if label], [x for x, label in pairs if label is False])


class OnlineScreen(Screen):
    """Learns from the run itself, keeping the latest `capacity` designs of each verdict.

    It trains after the first generation, and again after any in which less than `precision` of the
    accepted designs were feasible. Unlike the paper's, it also trains again when a rejected design
    proves feasible: a classifier that accepts nothing could otherwise never be corrected.
    """

    def __init__(
        self, space: Space, *, capacity: int = 250, precision: float = 0.9, **options: Any
    ) -> None:
        super().__init__(space, **options)
        if not (isinstance(precision, Real) and 0 <= precision <= 1):
            raise SettingError(f"precision is {precision!r}. Give a share from 0 to 1.")
        self._precision: float = precision
        self._feasible: deque[Floats] = deque(maxlen=count("capacity", capacity))
        self._infeasible: deque[Floats] = self._feasible.copy()

    def _learn(self, design: Floats, feasible: bool) -> None:
        (self._feasible if feasible else self._infeasible).append(design)

    def _review(self, ended: Generation) -> None:
        is_imprecise = ended.accepted - ended.failed < self._precision * ended.accepted - 1e-9
        if is_imprecise or ended.overruled or not self._classifier.is_trained:
            self._train(list(self._feasible), list(self._infeasible))


def count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise SettingError(f"{name} is {value!r}. Give a whole number, 1 or more.")
    return int(value)


def _label(feasible: Any) -> bool | None:
    if type(feasible).__name__ == "NAType":  # a fault, in the DataFrame of results
        return None
    if feasible is not None and feasible not in (True, False):
        raise SettingError(f"A verdict is {feasible!r}. Give True, False, or None for a fault.")
    return None if feasible is None else bool(feasible)
