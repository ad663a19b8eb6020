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
            self.radius, self.misses_in_a_row = WIDEST, 0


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
        options = cube.options
        self.cube, self._parts = cube, parts
        self.centre, self.options, self.is_option = centre, options, options > 0
        logs = np.zeros(len(centre)) if lengths is None else np.log(lengths)
        shape = np.exp(logs - logs[~self.is_option].mean()) if not self.is_option.all() else 1.0
        self.reach = np.clip(radius * np.clip(shape, 0.1, 10), cube.strides, 1)
        self.lower = np.where(self.is_option, 0, np.maximum(centre - self.reach, 0))
        self.upper = np.where(self.is_option, options - 1, np.minimum(centre + self.reach, 1))
        self.changes = max(2, round(radius * np.count_nonzero(options)))

    def vary(self, rng: np.random.Generator, parents: Floats, guide: Floats | None) -> Floats:
        """A child of each parent, in the region. From one variable to all change, by steps from
        the region's width to a hundredth of it, so that a child can creep along a constraint.
        A third of them step towards `guide`, and in a third a part jumps, if there are parts."""
        n, d = parents.shape
        lots = rng.random((n, d))
        changed = (lots < d ** -rng.random((n, 1)) / 2) | (lots == lots.min(1, keepdims=True))
        steps = rng.normal(size=(n, d)) * self.reach * 100 ** -rng.random((n, 1))
        if guide is not None:
            steps[::3] = ((guide - parents) * np.minimum(1.5 * rng.random((n, 1)), 1))[::3]
        moved = np.where(
            self.is_option, np.floor(rng.random((n, d)) * self.options), parents + steps
        )
        children = np.where(changed, moved, parents)
        if self._parts:
            children[1::3] = self._parts.jump(rng, parents[1::3])
        children = np.clip(children, self.lower, self.upper)
        if self.is_option.any():
            differs = (children != self.centre) & self.is_option
            order = np.where(differs, rng.random((n, d)), 1).argsort(1).argsort(1)
            children = np.where(differs & (order >= self.changes), self.centre, children)
        return children
