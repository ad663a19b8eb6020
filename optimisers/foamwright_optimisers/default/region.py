"""The trust region: a box for numbers, and a Hamming ball for options."""

from dataclasses import dataclass

import numpy as np

from foamwright_optimisers.default.cube import Cube
from foamwright_optimisers.default.parts import Parts
from foamwright_optimisers.space import Floats

WIDEST = 0.5


@dataclass
class Trust:
    """The region's radius, which doubles with two gains, and halves with `patience` misses.
    When it has missed five times as often, it opens wide again."""

    patience: float
    radius: float = WIDEST
    misses_in_a_row: int = 0

    def update(self, gained: bool) -> None:
        self.radius = min(WIDEST, self.radius * 2 ** (0.5 if gained else -1 / self.patience))
        self.misses_in_a_row = 0 if gained else self.misses_in_a_row + 1
        if self.misses_in_a_row >= 5 * self.patience:
            self.radius = WIDEST
            self.misses_in_a_row = 0


class Region:
    """Points hold numbers scaled to [0, 1], and options as their indices.

    The box is longer where the objective changes slowly, and always reaches an integer's
    neighbours.
    """

    def __init__(
        self,
        cube: Cube,
        centre: Floats,
        radius: float,
        lengths: Floats | None = None,
        parts: Parts | None = None,
    ) -> None:
        self.cube = cube
        self.centre = centre
        self._parts = parts
        self._is_option = cube.options > 0
        # As in TuRBO, the sides follow the length scales, divided by their geometric mean.
        shape = np.ones(len(centre))
        if lengths is not None and not self._is_option.all():
            logs = np.log(lengths)
            shape = np.exp(logs - logs[~self._is_option].mean())
        #: Half of each side, before the box is cut to the cube.
        self.reach = np.clip(radius * np.clip(shape, 0.1, 10), cube.strides, 1)
        self.lower = np.where(self._is_option, 0, np.maximum(centre - self.reach, 0))
        self.upper = np.where(self._is_option, cube.options - 1, np.minimum(centre + self.reach, 1))
        self._most_changed_options = max(2, round(radius * np.count_nonzero(cube.options)))

    def vary(self, rng: np.random.Generator, parents: Floats, guide: Floats | None) -> Floats:
        """A child of each parent, in the region. From one variable to all change, by steps from
        the region's width to a hundredth of it, so that a child can creep along a constraint.
        A third of them step towards `guide`, and in a third a part jumps, if there are parts."""
        n, d = parents.shape
        lots = rng.random((n, d))
        chance_of_change = d ** -rng.random((n, 1)) / 2
        is_changed = (lots < chance_of_change) | (lots == lots.min(1, keepdims=True))
        steps = rng.normal(size=(n, d)) * self.reach * 100 ** -rng.random((n, 1))
        if guide is not None:
            share_of_way = np.minimum(1.5 * rng.random((n, 1)), 1)
            steps[::3] = ((guide - parents) * share_of_way)[::3]
        drawn_options = np.floor(rng.random((n, d)) * self.cube.options)
        moved = np.where(self._is_option, drawn_options, parents + steps)
        children = np.where(is_changed, moved, parents)
        if self._parts:
            children[1::3] = self._parts.jump(rng, parents[1::3])
        children = np.clip(children, self.lower, self.upper)
        return self._into_ball(rng, children) if self._is_option.any() else children

    def _into_ball(self, rng: np.random.Generator, children: Floats) -> Floats:
        """Where too many options differ from the centre's, some, at random, are put back."""
        differs = (children != self.centre) & self._is_option
        ranks = np.where(differs, rng.random(children.shape), 1).argsort(1).argsort(1)
        return np.where(differs & (ranks >= self._most_changed_options), self.centre, children)
