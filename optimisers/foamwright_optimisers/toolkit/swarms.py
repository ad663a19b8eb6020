"""Particle swarms: the constricted kind, and the social-learning kind (SL-PSO)."""

import math

import numpy as np

from foamwright_optimisers.space import Floats, Ints, latin_hypercube
from foamwright_optimisers.toolkit.local import Box, Model, Stall, clip


class Swarm:
    """Positions `x`, velocities `v`, and each particle's best point and value."""

    def __init__(self, rng: np.random.Generator, x: Floats, values: Floats, box: Box) -> None:
        self.rng = rng
        self.x = x.copy()
        self.best_x = x.copy()
        self.best_y = values.copy()
        half = (box[1] - box[0]) / 2
        self.speed_limits = -half, half
        self.v = half * rng.uniform(-1, 1, x.shape)

    @property
    def leader(self) -> int:
        return int(self.best_y.argmin())

    def fly(self, constriction: float = 0.7298) -> None:
        """One step of Clerc and Kennedy's PSO, which may leave the box:
        v ← χ·(v + 2.05·r·(own best − x) + 2.05·r·(leader − x)), with each r uniform."""
        own, social = self.rng.random((2, *self.x.shape))
        attraction = own * (self.best_x - self.x) + social * (self.best_x[self.leader] - self.x)
        self.v = clip(constriction * (self.v + 2.05 * attraction), self.speed_limits)
        self.x = self.x + self.v

    def remember(self, members: Ints, values: Floats) -> Ints:
        """Take the members' values at their present positions; returns those that improved."""
        better = values < self.best_y[members]
        improved = members[better]
        self.best_x[improved] = self.x[improved]
        self.best_y[improved] = values[better]
        return improved


def swarm_minimum(
    rng: np.random.Generator, model: Model, box: Box, size: int, steps: int, constriction: float
) -> Floats:
    x = latin_hypercube(rng, size, *box)
    swarm = Swarm(rng, x, model(x), box)
    everyone = np.arange(size)
    for _ in range(steps):
        swarm.fly(constriction)
        swarm.remember(everyone, model(clip(swarm.x, box)))
    return np.asarray(swarm.best_x[swarm.leader])


def demonstrations(rng: np.random.Generator, ranked: Floats, choices: Ints) -> Floats:
    """Row i takes each coordinate from a random one of the first `choices[i]` ranked points."""
    d = ranked.shape[1]
    rows = (rng.random((len(choices), d)) * choices[:, None]).astype(np.intp)
    return np.asarray(ranked.take(rows * d + np.arange(d)))


def social_velocity(
    rng: np.random.Generator, x: Floats, v: Floats, shown: Floats, to_mean: Floats | None = None
) -> Floats:
    """r·v + r(demonstrator − x), plus r·`to_mean`, which is ε(swarm mean − x)."""
    velocity = rng.random(x.shape) * v + rng.random(x.shape) * (shown - x)
    return velocity if to_mean is None else velocity + rng.random(x.shape) * to_mean


class SocialSwarm:
    """SL-PSO (Cheng and Jin, 2015): each particle but the best learns from better ones."""

    def __init__(self, rng: np.random.Generator, x: Floats, box: Box) -> None:
        self.rng = rng
        self.box = box
        self.x = x.copy()
        self.v = np.zeros_like(x)

    def rank(self, scores: Floats) -> None:
        order = scores.argsort(kind="stable")
        self.x = self.x[order]
        self.v = self.v[order]

    def learn(self, scores: Floats, epsilon: float = 0.0, reluctance: float = 0.0) -> None:
        """Rank by score and move. The i-th worst of m moves with probability
        (1 − (i − 1)/m)^reluctance."""
        self.rank(scores)
        x = self.x[1:]
        v = self.v[1:]
        m = len(self.x)
        shown = demonstrations(self.rng, self.x, np.arange(1, m))
        to_mean = epsilon * (self.x.sum(axis=0) / m - x) if epsilon else None
        step = social_velocity(self.rng, x, v, shown, to_mean)
        if reluctance:
            moves = (self.rng.random(m - 1) < (np.arange(2, m + 1) / m) ** reluctance)[:, None]
            v[:] = np.where(moves, step, v)
            step = step * moves
        else:
            v[:] = step
        x += step
        clip(x, self.box)


def social_minimum(rng: np.random.Generator, model: Model, box: Box, stall: Stall) -> Floats:
    """SL-PSO with the settings of SHPSO's local search."""
    d = len(box[0])
    swarm = SocialSwarm(rng, latin_hypercube(rng, 100 + d // 10, *box), box)
    scores = model(swarm.x)
    for _ in range(50 * d):
        if stall.reached(scores):
            break
        swarm.learn(scores, epsilon=1e-4 * d, reluctance=math.log(math.ceil(d / 100)) / 2)
        scores = model(swarm.x)
    return np.asarray(swarm.x[scores.argmin()])
