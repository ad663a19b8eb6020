"""Lets a method be written as its paper reads, one step after another, behind ask and tell."""

import functools
import itertools
import logging
from abc import abstractmethod
from collections.abc import Generator
from typing import TypeVar

import numpy as np

from foamwright_optimisers.contract import Answer, Optimiser, Proposal
from foamwright_optimisers.errors import OptimiserError
from foamwright_optimisers.registry import label_of
from foamwright_optimisers.space import Bools, Floats, Space, latin_hypercube
from foamwright_optimisers.toolkit.archive import Archive

T = TypeVar("T")
#: Part of a search. It pauses whenever it needs answers; run it with `yield from`.
Steps = Generator[list[Proposal], list[Answer], T]

_MOST_IDLE_ITERATIONS = 5


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning("%s", message)


class Search(Optimiser):
    """A method that evaluates a generation, waits for all of it, and goes on.

    Subclasses write `start` and `iterate`, which get true values with
    `values = yield from self.evaluate(points)`. What the papers leave open is settled here:

    - The search stops exactly at the budget, even within a generation.
    - A design is never paid for twice. Discrete variables are searched as real numbers, and two
      points that round to one design are one design.
    - After five iterations in a row that learn nothing, a random design is evaluated.
    - The initial sample meets the known constraints. Later refusals are archived as infeasible.
    - A design that breaks a limit is infeasible, like one that failed.
    - The best feasible designs that were known beforehand take up to half of the initial sample.
    """

    generational = True

    def __init__(self, space: Space, budget: float, seed: int = 0) -> None:
        super().__init__(space, budget, seed)
        self.d = space.dimension
        self.box = (space.lower, space.upper)
        self.archive = Archive(space.dimension)
        self._values: dict[bytes, float] = {}
        self._archived: set[bytes] = set()
        self._known: list[tuple[float, Floats]] = []
        # Points that cost nothing could otherwise swell the models without limit.
        self._free_places = budget
        self._steps: Steps[None] | None = None
        self._generation: list[Proposal] = []
        self._handed_out = 0
        self._answers: dict[Proposal, Answer] = {}

    def __getstate__(self) -> object:
        if self._steps is not None:
            raise OptimiserError(
                f"{label_of(self)} cannot be pickled or copied once it has begun. Keep the JSON "
                "from `save()`, and give it to `restore` of a new optimiser."
            )
        return super().__getstate__()

    @abstractmethod
    def start(self) -> Steps[None]:
        """Evaluate the initial sample."""

    @abstractmethod
    def iterate(self, t: int) -> Steps[None]:
        """Iteration t, counted from 1."""

    def initial_sample(self, n: int, design: Floats | None = None) -> Steps[None]:
        """Evaluate and archive n points: a Latin hypercube unless `design` is given."""
        if n >= self.budget:
            _warn_once(
                f"{label_of(self)} begins with {n} random designs, so with a budget of "
                f"{self.budget:g} it is only a random search."
            )
        xs = latin_hypercube(self.rng, n, *self.box) if design is None else design
        refused = ~self.space.admissible(xs)
        xs[refused] = self.space.sample(self.rng, int(refused.sum()))
        self._known.sort(key=lambda known: known[0])
        for index, (_, known_design) in enumerate(self._known[: n // 2]):
            xs[index] = known_design
        self._free_places += n
        yield from self.evaluate(xs)

    def evaluate(self, xs: Floats, archive_below: float | None = None) -> Steps[Floats]:
        """The true values of (m, d) points, inf where infeasible. They join the archive, or only
        those below `archive_below` do."""
        xs = self.space.clip(xs)
        keys = [design.tobytes() for design in self.space.snap(xs)]
        asked = {
            key: Proposal(x) for key, x in zip(keys, xs, strict=True) if key not in self._values
        }
        answers: dict[bytes, Answer] = {}
        if asked:
            replies = yield list(asked.values())
            answers = dict(zip(asked, replies, strict=True))
        for key, answer in answers.items():
            self._values[key] = answer.value
        values = np.array([self._values[key] for key in keys])
        kept = []
        for index, key in enumerate(keys):
            is_paid = key in answers and answers.pop(key).cost > 0
            is_wanted = archive_below is None or values[index] < archive_below
            point = (xs[index] + 0.0).tobytes()  # Adding zero turns −0.0 into 0.0.
            if is_wanted and point not in self._archived and (is_paid or self._free_places > 0):
                if not is_paid:
                    self._free_places -= 1
                self._archived.add(point)
                kept.append(index)
        self.archive.add(xs[kept], values[kept])
        return values

    def evaluate_one(self, x: Floats, archive_below: float | None = None) -> Steps[float]:
        return float((yield from self.evaluate(x[None], archive_below))[0])

    def is_new(self, xs: Floats) -> Bools:
        """Which of the (m, d) points stand for designs that have not been evaluated."""
        return np.array([x.tobytes() not in self._values for x in self.space.snap(xs)], bool)

    def lowest_new(self, xs: Floats, scores: Floats) -> list[int]:
        """The index of the lowest-scored point not yet evaluated, in a list; empty if none is."""
        for index in np.argsort(scores, kind="stable"):
            if self.is_new(xs[index][None])[0]:
                return [int(index)]
        return []

    def _search(self) -> Steps[None]:
        yield from self.start()
        idle = 0
        for t in itertools.count(1):
            before = (self.spent, len(self.archive))
            yield from self.iterate(t)
            idle = idle + 1 if (self.spent, len(self.archive)) == before else 0
            if idle == _MOST_IDLE_ITERATIONS:
                xs = self.space.sample(self.rng, 100, latin=False)
                if not self.is_new(xs).any():
                    xs = self.space.sample(self.rng, 50 * len(self._values), latin=False)
                xs = xs[self.is_new(xs)][:1]
                if not len(xs):
                    return  # A small discrete space has been searched to the end.
                yield from self.evaluate(xs)
                idle = 0

    def _ask(self, n: int) -> list[Proposal]:
        if self.remaining < 1:
            return []
        if len(self._answers) == len(self._generation):
            answers = [self._answers.pop(proposal) for proposal in self._generation]
            self._generation = []
            self._handed_out = 0
            try:
                if self._steps is None:
                    self._steps = self._search()
                    self._generation = next(self._steps)
                else:
                    self._generation = self._steps.send(answers)
            except StopIteration:
                return []
        proposals = self._generation[self._handed_out : self._handed_out + n]
        self._handed_out += len(proposals)
        return proposals

    def _tell(self, proposal: Proposal, answer: Answer) -> None:
        self._answers[proposal] = answer

    def _observe(self, design: Floats, answer: Answer) -> None:
        if answer.feasible and design.tobytes() not in self._values:
            self._known.append((answer.value, design))
        self._values[design.tobytes()] = answer.value
