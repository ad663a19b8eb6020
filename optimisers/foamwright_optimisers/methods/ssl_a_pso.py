"""SSL-A-PSO: particle swarm optimisation assisted by semi-supervised learning."""

import numpy as np

from foamwright_optimisers.space import Floats, Ints
from foamwright_optimisers.toolkit.local import clip
from foamwright_optimisers.toolkit.rbf import Rbf
from foamwright_optimisers.toolkit.search import Search, Steps
from foamwright_optimisers.toolkit.swarms import Swarm, demonstrations, social_velocity


class SSLAPSO(Search):
    """Sun, Jin and Tan, GECCO 2018, 45–52.

    Two cubic RBFs screen a social-learning swarm. One knows the latest evaluations; the other
    also learns from estimates, of which each generation may add one.

    Quirk kept: the first model's prediction must beat every particle's best, not just its own.
    The authors' code has about fifteen variants, and we follow the one they name final, so this
    is the least certain of the methods.
    """

    def start(self) -> Steps[None]:
        yield from self.initial_sample(50)
        self.swarm = Swarm(self.rng, self.archive.x, self.archive.y, self.box)
        self.is_estimate = np.zeros(len(self.archive), bool)
        #: Evaluated and pseudo-labelled points with their values, oldest first.
        self.labelled = list(zip(self.archive.x, self.archive.y, strict=True))

    def iterate(self, t: int) -> Steps[None]:
        swarm = self.swarm
        archive = self.archive
        known = len(self.archive)
        self._move()
        self.labelled = self.labelled[-(4 * (self.d + 1) + 1) :]
        points = np.array([point for point, _ in self.labelled])
        values = np.array([value for _, value in self.labelled])
        mixed = Rbf(points, archive.finite(values), "cubic")
        plain = archive.model("cubic", np.arange(known)[-2 * (self.d + 1) :])
        by_plain = plain(swarm.x)
        by_mixed = mixed(swarm.x)
        estimates = np.maximum(by_plain, by_mixed)

        promising = (by_plain < swarm.best_y.min()) & (by_mixed < swarm.best_y)
        chosen = np.flatnonzero(promising)
        rest = np.flatnonzero(~promising)
        truths = yield from self._evaluate_members(chosen)
        self.is_estimate[swarm.remember(rest, estimates[rest])] = True
        pseudo = []
        if len(chosen) and len(rest):
            truths = archive.finite(truths)
            refitted = mixed.with_each(swarm.x[rest], estimates[rest], swarm.x[chosen])
            change = np.abs(np.abs(refitted - truths) - np.abs(by_mixed[chosen] - truths))
            best = rest[change.min(axis=1).argmax()]
            if not (points == swarm.x[best]).all(axis=1).any():
                pseudo = [(swarm.x[best].copy(), estimates[best])]

        leader = swarm.leader
        if self.is_estimate[leader] and swarm.best_y[leader] < archive.best_y:
            swarm.best_y[leader] = yield from self.evaluate_one(swarm.best_x[leader])
            self.is_estimate[leader] = False
        if len(archive) == known:
            yield from self._evaluate_members(np.array(self.lowest_new(swarm.x, estimates), int))
        # A true value supersedes an estimate at the same point, which would make a model singular.
        fresh = list(zip(archive.x[known:], archive.y[known:], strict=True))
        taken = {x.tobytes() for x, _ in fresh}
        self.labelled = [p for p in self.labelled + pseudo if p[0].tobytes() not in taken] + fresh

    def _move(self) -> None:
        swarm = self.swarm
        order = swarm.best_y.argsort(kind="stable")
        shown = demonstrations(self.rng, swarm.best_x[order], order.argsort() + 1)
        to_mean = 0.001 * (swarm.x.mean(axis=0) - swarm.x)
        velocity = social_velocity(self.rng, swarm.x, swarm.v, shown, to_mean)
        swarm.v = clip(velocity, swarm.speed_limits)
        swarm.x = clip(swarm.x + swarm.v, self.box)

    def _evaluate_members(self, members: Ints) -> Steps[Floats]:
        values = yield from self.evaluate(self.swarm.x[members])
        self.is_estimate[self.swarm.remember(members, values)] = False
        return values
