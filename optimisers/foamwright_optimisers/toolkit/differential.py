"""Differential evolution: its operators, and DE and JADE as minimisers of a model."""

from collections.abc import Callable

import numpy as np

from foamwright_optimisers.space import Floats, Ints, latin_hypercube
from foamwright_optimisers.toolkit.local import Box, Model, Stall


def partners(rng: np.random.Generator, size: int, k: int) -> Ints:
    """(k, size): for each member, k others, all distinct. The population needs k + 1 members."""
    # Each draw is among the offsets still free, and steps over those taken, smallest first.
    offsets = 1 + (rng.random((k, size)) * (size - 1 - np.arange(k))[:, None]).astype(np.intp)
    for row in range(1, k):
        for taken in np.sort(offsets[:row], axis=0):
            offsets[row] += offsets[row] >= taken
    return np.asarray((np.arange(size) + offsets) % size)


def rand_1(rng: np.random.Generator, x: Floats, f: float) -> Floats:
    """The mutants of DE/rand/1, a + F·(b − c), for an (n, d) population."""
    a, b, c = x[partners(rng, len(x), 3)]
    return np.asarray(a + f * (b - c))


def best_1(rng: np.random.Generator, x: Floats, best: Floats, f: float) -> Floats:
    """The mutants of DE/best/1, best + F·(a − b)."""
    a, b = x[partners(rng, len(x), 2)]
    return np.asarray(best + f * (a - b))


def current_to_best_1(rng: np.random.Generator, x: Floats, best: Floats, f: float) -> Floats:
    """The mutants of DE/current-to-best/1, x + F·(best − x) + F·(a − b)."""
    return best_1(rng, x, x + f * (best - x), f)


def crossover(rng: np.random.Generator, x: Floats, mutants: Floats, rate: float | Floats) -> Floats:
    """Binomial: each coordinate is the mutant's with probability `rate`, and one always is."""
    taken = rng.random(x.shape) < rate
    taken[np.arange(len(x)), rng.integers(x.shape[1], size=len(x))] = True
    return np.where(taken, mutants, x)


def redraw(rng: np.random.Generator, xs: Floats, box: Box) -> Floats:
    """Draw afresh, in place, the coordinates that are out of range."""
    rows, axes = np.nonzero((xs < box[0]) | (xs > box[1]))
    xs[rows, axes] = box[0][axes] + rng.random(len(axes)) * (box[1] - box[0])[axes]
    return xs


def evolved_minimum(
    model: Model, x: Floats, breed: Callable[[Floats], Floats], generations: int, stall: Stall
) -> Floats:
    """DE from the population `x`, which it changes; `breed` makes one trial for each member."""
    scores = model(x)
    for _ in range(generations):
        if stall.reached(scores):
            break
        trials = breed(x)
        predicted = model(trials)
        better = predicted < scores
        x[better] = trials[better]
        scores[better] = predicted[better]
    return np.asarray(x[scores.argmin()])


def jade_minimum(
    rng: np.random.Generator, model: Model, box: Box, calls: int, stall: Stall
) -> Floats:
    """JADE (Zhang and Sanderson, 2009), with 100 members.

    Its mutation is DE/current-to-pbest/1: x + F·(best − x) + F·(a − b), where `best` is one of the
    best 5%, and b may be a displaced member. The means of the crossover rate and of F follow those
    of the trials that succeed: the arithmetic mean for the rate, and Lehmer's, ΣF²/ΣF, for F.
    """
    size = 100
    mean_rate = 0.5
    mean_f = 0.5
    x = latin_hypercube(rng, size, *box)
    scores = model(x)
    displaced = x[:0]
    for _ in range(calls // size - 1):
        if stall.reached(scores):
            break
        rate = np.clip(rng.normal(mean_rate, 0.1, (size, 1)), 0, 1)
        # A Cauchy variable, redrawn while it is not positive, by its inverse distribution.
        angles = rng.uniform(np.arctan(-mean_f / 0.1), np.pi / 2, (size, 1))
        f = np.clip(mean_f + 0.1 * np.tan(angles), 1e-12, 1)
        best = x[scores.argsort(kind="stable")[rng.integers(size // 20, size=size)]]
        pool = np.vstack([x, displaced])
        a = partners(rng, size, 1)[0]
        # b steps over the member itself and over a, so that all three differ.
        b = rng.integers(len(pool) - 2, size=size)
        for taken in np.sort([np.arange(size), a], axis=0):
            b += b >= taken
        mutants = x + f * (best - x + x[a] - pool[b])
        trials = redraw(rng, crossover(rng, x, mutants, rate), box)
        predicted = model(trials)
        better = predicted < scores
        if better.any():
            displaced = np.vstack([displaced, x[better]])
            displaced = displaced[rng.permutation(len(displaced))[:size]]
            x[better] = trials[better]
            scores[better] = predicted[better]
            mean_rate += 0.1 * (rate[better].mean() - mean_rate)
            mean_f += 0.1 * (np.sum(f[better] ** 2) / np.sum(f[better]) - mean_f)
    return np.asarray(x[scores.argmin()])
