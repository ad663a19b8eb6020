"""BiS-SAHA: a bi-stage surrogate-assisted hybrid algorithm."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from foamwright_optimisers.space import Floats, Ints, latin_hypercube
from foamwright_optimisers.toolkit.differential import crossover, evolved_minimum, rand_1
from foamwright_optimisers.toolkit.local import Stall, clip
from foamwright_optimisers.toolkit.rbf import predict
from foamwright_optimisers.toolkit.search import Search, Steps
from foamwright_optimisers.toolkit.swarms import SocialSwarm


class BiSSAHA(Search):
    """Ren, Sun, Tan, Zhang and Qin, Complex & Intelligent Systems 7:1391–1405, 2021.

    SL-PSO searches the more pessimistic of two RBFs, and the particle that they most disagree on
    is evaluated. Past 6/11 of the budget, DE also searches around the best point.

    Quirk kept: the threshold that a prediction must beat stays at the best initial value.
    Departures: each point is evaluated once, where the authors' code calls the function twice;
    tiny budgets get a population of 4 and a neighbourhood of 2.
    """

    def start(self) -> Steps[None]:
        yield from self.initial_sample(max(4, round(5 * self.budget / 11)))
        self.swarm = SocialSwarm(self.rng, self.archive.x, self.box)
        self.scores = self.archive.y
        self.threshold = self.archive.best_y

    def iterate(self, t: int) -> Steps[None]:
        swarm = self.swarm
        archive = self.archive
        scores = self.scores
        models = [archive.model("cubic"), archive.model("inverse multiquadric")]
        for _ in range(99):
            swarm.learn(scores)
            both = predict(models, swarm.x)
            scores = both.max(axis=0)
        if scores.min() < self.threshold:
            yield from self.evaluate(swarm.x[self.lowest_new(swarm.x, -np.ptp(both, axis=0))])

        seeds = self._spread_over_clusters()[: len(swarm.x)]
        swarm.x = archive.x[seeds]
        self.scores = archive.y[seeds]
        if self.spent >= round(6 * self.budget / 11):
            x = self._local_minimum()[None]
            if archive.model("cubic")(x)[0] < self.threshold:
                yield from self.evaluate(x)

    def _spread_over_clusters(self) -> Ints:
        """The archive in random order, but taking ten single-linkage clusters in rotation."""
        tree = linkage(squareform(self.archive.distances, checks=False), "single")
        shuffled = self.rng.permutation(len(self.archive))
        clusters = fcluster(tree, 10, "maxclust")[shuffled]
        turns = np.empty(len(clusters))
        for cluster in np.unique(clusters):
            turns[clusters == cluster] = np.arange(np.sum(clusters == cluster))
        return np.asarray(shuffled[np.lexsort((clusters, turns))])

    def _local_minimum(self) -> Floats:
        archive = self.archive
        rng = self.rng
        nearest = archive.distances[archive.y.argmin()].argsort(kind="stable")
        near = archive.x[nearest[: max(2, round(self.budget / 22))]]
        box = near.min(axis=0), near.max(axis=0)
        return evolved_minimum(
            archive.model("cubic"),
            latin_hypercube(rng, len(self.swarm.x), *box),
            lambda x: clip(crossover(rng, x, rand_1(rng, x, 0.8), 0.8), box),
            151,
            Stall(20, 1e-6),
        )
