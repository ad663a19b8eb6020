"""Plain differential evolution."""

from foamwright_optimisers.errors import SettingError
from foamwright_optimisers.space import Space
from foamwright_optimisers.toolkit.differential import crossover, rand_1, redraw
from foamwright_optimisers.toolkit.search import Search, Steps


class DifferentialEvolution(Search):
    """DE/rand/1/bin with no model: Storn and Price, J. Global Optimization 11:341–359, 1997.

    It is a baseline of ours, not in the published comparison. Budgets are small, so the
    population is too: 2D, but from 10 to 50.
    """

    def __init__(
        self,
        space: Space,
        budget: float,
        seed: int = 0,
        *,
        population: int | None = None,
        f: float = 0.5,
        cr: float = 0.9,
    ) -> None:
        super().__init__(space, budget, seed)
        self.size = min(max(2 * self.d, 10), 50) if population is None else population
        self.f = f
        self.cr = cr
        if not (isinstance(self.size, int) and self.size >= 4):
            raise SettingError(f"population is {population!r}. Give a whole number, 4 or more.")
        if not (isinstance(f, int | float) and 0 < f <= 2):
            raise SettingError(f"f is {f!r}. Give a number above 0, at most 2.")
        if not (isinstance(cr, int | float) and 0 <= cr <= 1):
            raise SettingError(f"cr is {cr!r}. Give a number from 0 to 1.")

    def start(self) -> Steps[None]:
        yield from self.initial_sample(self.size)
        self.x = self.archive.x.copy()
        self.y = self.archive.y.copy()

    def iterate(self, t: int) -> Steps[None]:
        rng = self.rng
        trials = redraw(rng, crossover(rng, self.x, rand_1(rng, self.x, self.f), self.cr), self.box)
        values = yield from self.evaluate(trials)
        better = values <= self.y
        self.x[better] = trials[better]
        self.y[better] = values[better]
