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
    a, b, c = x[partners(rng, len(x), 3)]
    return np.asarray(a + f * (b - c))


def best_1(rng: np.random.Generator, x: Floats, best: Floats, f: float) -> Floats:
    a, b = x[partners(rng, len(x), 2)]
    return np.asarray(best + f * (a - b))


def current_to_best_1(rng: np.random.Generator, x: Floats, best: Floats, f: float) -> Floats:
    return best_1(rng, x, x + f * (best - x), f)


def crossover(rng: np.random.Generator, x: Floats, mutants: Floats, rate: float | Floats) -> Floats:
    """Each coordinate is the mutant's with probability `rate`, and one always is."""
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
        x[better], scores[better] = trials[better], predicted[better]
    return np.asarray(x[scores.argmin()])


def jade_minimum(
    rng: np.random.Generator, model: Model, box: Box, calls: int, stall: Stall
) -> Floats:
    """JADE (Zhang and Sanderson, 2009), with 100 members."""
    size, mean_rate, mean_f = 100, 0.5, 0.5
    x = latin_hypercube(rng, size, *box)
    scores, displaced = model(x), x[:0]
    for _ in range(calls // size - 1):
        if stall.reached(scores):
            break
        rate = np.clip(rng.normal(mean_rate, 0.1, (size, 1)), 0, 1)
        # A Cauchy variable, redrawn while it is not positive, by its inverse distribution.
        angles = rng.uniform(np.arctan(-mean_f / 0.1), np.pi / 2, (size, 1))
        f = np.clip(mean_f + 0.1 * np.tan(angles), 1e-12, 1)
        best = x[scores.argsort(kind="stable")[rng.integers(size // 20, size=size)]]
        pool = np.vstack([x, displaced])
        [a], b = partners(rng, size, 1), rng.integers(len(pool) - 2, size=size)
        for taken in np.sort([np.arange(size), a], axis=0):
            b += b >= taken
        trials = redraw(rng, crossover(rng, x, x + f * (best - x + x[a] - pool[b]), rate), box)
        predicted = model(trials)
        if (better := predicted < scores).any():
            displaced = np.vstack([displaced, x[better]])
            displaced = displaced[rng.permutation(len(displaced))[:size]]
            x[better], scores[better] = trials[better], predicted[better]
            mean_rate += 0.1 * (rate[better].mean() - mean_rate)
            mean_f += 0.1 * (np.sum(f[better] ** 2) / np.sum(f[better]) - mean_f)
    return np.asarray(x[scores.argmin()])
