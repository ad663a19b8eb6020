"""LSADE: differential evolution assisted by a Lipschitz bound and an RBF."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from foamwright_optimisers.space import Floats
from foamwright_optimisers.toolkit.differential import best_1
from foamwright_optimisers.toolkit.local import clip, sqp
from foamwright_optimisers.toolkit.rbf import Rbf
from foamwright_optimisers.toolkit.search import Search, Steps


class LSADE(Search):
    """Kůdela and Matoušek, Information Sciences 619:457–477, 2023, with the dynamic schedule.

    DE children are screened by a Lipschitz bound, ever more seldom, and by a multiquadric RBF; a
    local search joins in ever more often.

    Quirk kept: from iteration 200 the bound is computed only in every fifth, and otherwise the
    first child is taken. Departures: the local search's period stops falling at 1, and there are
    at least three children.
    """

    def start(self) -> Steps[None]:
        yield from self.initial_sample(100 if self.d <= 50 else 200)

    def iterate(self, t: int) -> Steps[None]:
        archive = self.archive
        rng = self.rng
        best = self.archive.best_x
        others = archive.x[rng.permutation(len(archive))[: max(self.d, 3) - 1]]
        mutants = clip(best_1(rng, np.vstack([best, others]), best, 0.5), self.box)
        children = np.where(rng.random(mutants.shape) < 0.5, mutants, best)

        chosen = [archive.model("multiquadric")(children).argmin()]
        if t % math.ceil(8 * t / 1000) == 0:
            is_bound_computed = t < 200 or t % 5 == 0
            chosen.insert(0, self._bounds(children).argmin() if is_bound_computed else np.intp(0))
        yield from self.evaluate(children[chosen])
        if t % max(1, math.ceil((8000 - 15 * t) / 1000)) == 0:
            elite = archive.best(3 * self.d)
            points = archive.x[elite] + 1e-6 * rng.random((len(elite), self.d))
            model = Rbf(points, archive.finite(archive.y[elite]), "multiquadric")
            yield from self.evaluate_one(sqp(model, rng.uniform(*model.box), model.box))

    def _bounds(self, xs: Floats) -> Floats:
        """The least that a function with the steepest slope seen so far could be at each point:
        maxᵢ (yᵢ − k·‖x − xᵢ‖), with the Lipschitz constant k rounded up to a power of 1.01."""
        y = self.archive.finite(self.archive.y)
        distances = self.archive.distances
        slope = float(((y[:, None] - y) / np.maximum(distances, 1e-150)).max())
        k = 1.01 ** math.ceil(math.log(slope, 1.01)) if 0 < slope < math.inf else 0.0
        return np.asarray((y - k * cdist(xs, self.archive.x)).max(axis=1))
