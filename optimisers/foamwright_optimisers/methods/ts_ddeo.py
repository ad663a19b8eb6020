"""TS-DDEO: two-stage data-driven evolutionary optimisation."""

from foamwright_optimisers.methods.shpso import SHPSO
from foamwright_optimisers.space import Floats, latin_hypercube
from foamwright_optimisers.toolkit.differential import crossover, evolved_minimum, rand_1, redraw
from foamwright_optimisers.toolkit.local import Box, Stall, full_crossover
from foamwright_optimisers.toolkit.search import Steps


class TSDDEO(SHPSO):
    """Zhen, Gong, Wang, Ming and Liao, IEEE Trans. Cybernetics 53(4):2368–2379, 2023.

    SHPSO, without its quirk, explores; then DE screening, a local search and a full crossover
    exploit.

    Departure: the authors switch stages at 300 of 1,000 evaluations. We switch at 30% of any
    budget, but not within the initial sample.
    """

    stall_tolerance = 1e-8
    archives_every_minimum = True

    def sizes(self) -> tuple[int, int]:
        return (100, 100) if self.d < 100 else (150, 150)

    def iterate(self, t: int) -> Steps[None]:
        if self.spent < 0.3 * self.budget:
            yield from super().iterate(t)
            return
        steps = [self._screened_trial, self._local_minimum]
        if self.rng.random() < 0.2:
            steps.append(lambda: full_crossover(self.rng, self.model(), self.archive.best_x))
        for step in steps:
            x = step()[None]
            if not self.is_new(x)[0]:
                return
            yield from self.evaluate(x)

    def _screened_trial(self) -> Floats:
        trials = self._trials(self.archive.x[self.archive.best(50)], 0.5, self.box)
        best: Floats = trials[self.model()(trials).argmin()]
        return best

    def _local_minimum(self) -> Floats:
        model = self.model(50)
        x = latin_hypercube(self.rng, 50, *model.box)
        return evolved_minimum(
            model, x, lambda x: self._trials(x, 0.9, model.box), self.d, Stall(10, 1e-8)
        )

    def _trials(self, x: Floats, rate: float, box: Box) -> Floats:
        return redraw(self.rng, crossover(self.rng, x, rand_1(self.rng, x, 0.5), rate), box)
