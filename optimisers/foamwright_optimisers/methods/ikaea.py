"""IKAEA: an evolutionary algorithm assisted by incremental Kriging."""

import numpy as np
from scipy.spatial.distance import cdist, pdist

from foamwright_optimisers.space import Floats, latin_hypercube
from foamwright_optimisers.toolkit.differential import best_1, crossover
from foamwright_optimisers.toolkit.kriging import fit_kriging
from foamwright_optimisers.toolkit.search import Search, Steps


class IKAEA(Search):
    """Zhan and Xing, IEEE Trans. Evolutionary Computation 25(5):941–955, 2021.

    Of 50 DE trials, the one with the highest expected improvement is evaluated. θ is fitted once,
    so each new point only adds a row to the Cholesky factor. The settings are those of the
    authors' 100-dimensional example.

    Departure: a new diagonal entry that rounding would make imaginary is held at √1e-10.
    """

    def start(self) -> Steps[None]:
        cube = np.zeros(self.d), np.ones(self.d)
        designs = (latin_hypercube(self.rng, 100, *cube) for _ in range(1000))
        maximin = max(designs, key=lambda design: float(pdist(design, "sqeuclidean").min()))
        yield from self.initial_sample(100, self.space.lower + maximin * self.space.span)
        values = self.archive.finite(self.archive.y)
        self.kriging = fit_kriging(self._scaled(self.archive.x), values, calls=2 * self.d)

    def iterate(self, t: int) -> Steps[None]:
        archive = self.archive
        space = self.space
        rng = self.rng
        for x in self._scaled(archive.x[len(self.kriging.points) :]):
            self.kriging.add(x)
        parents = archive.x[archive.best(50)]
        mutants = best_1(rng, parents, parents[0], 0.8)
        outside = ((mutants < space.lower) | (mutants > space.upper)).any(axis=1)
        mutants[outside] = space.uniform(rng, int(outside.sum()))
        trials = crossover(rng, parents, mutants, 0.8)

        repeats = np.tril(cdist(trials, trials) < 1e-6, -1).any(axis=1)
        trials = trials[~repeats & (cdist(trials, archive.x).min(axis=1) >= 1e-6)]
        if len(trials):
            promise = self.kriging.expected_improvement(
                self._scaled(trials), archive.finite(archive.y)
            )
            yield from self.evaluate(trials[self.lowest_new(trials, -promise)])

    def _scaled(self, x: Floats) -> Floats:
        return (x - self.space.lower) / self.space.span
