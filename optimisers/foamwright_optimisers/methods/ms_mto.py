"""MS-MTO: multi-surrogate multi-tasking optimisation."""

import numpy as np

from foamwright_optimisers.space import Floats, Ints, latin_hypercube
from foamwright_optimisers.toolkit.rbf import Rbf
from foamwright_optimisers.toolkit.search import Search, Steps

_SIZE = 100
_GENERATIONS = 50


class MSMTO(Search):
    """Liao, Sun, Zhang and Jin, Knowledge-Based Systems 205:106262, 2020.

    A global and a local cubic RBF are two tasks for one genetic algorithm in the unit cube, and
    each task's best point is evaluated.

    Quirk kept: parents that were shifted for a crossover between tasks stay shifted, with their
    old scores. That drags the search to the middle of the box. The authors' figures depend on it,
    and it misleads wherever the optimum lies elsewhere.
    """

    def start(self) -> Steps[None]:
        yield from self.initial_sample(2 * self.d)

    def iterate(self, t: int) -> Steps[None]:
        archive = self.archive
        models = [archive.model("cubic"), archive.model("cubic", archive.best(2 * self.d))]
        # The distribution index of both operators, which keeps children ever nearer their parents.
        index = 1 + t // max((self.budget - 2 * self.d) / 20, 1)
        x = self._seeds()
        both = np.array([model(self._unscaled(x)) for model in models])
        ranks = both.argsort(axis=1).argsort(axis=1)
        task = (ranks + self.rng.random(ranks.shape) / 2).argmin(axis=0)
        scores = both[task, np.arange(_SIZE)]
        shifts = np.zeros((2, self.d))
        for generation in range(2, _GENERATIONS + 1):
            children, their_task = self._breed(x, task, shifts, index)
            x = np.vstack([x, children])
            task = np.append(task, their_task)
            scores = np.append(scores, self._score(models, children, their_task))
            kept = _ranks_within_task(scores, task).argsort(kind="stable")[:_SIZE]
            x = x[kept]
            task = task[kept]
            scores = scores[kept]
            if generation >= 5:
                for each in np.unique(task):
                    centre = x[task == each][:20].mean(axis=0)
                    shifts[each] = 1.25 * (generation / _GENERATIONS) ** 2 * (0.5 - centre)
        yield from self.evaluate(self._unscaled(x[np.unique(task, return_index=True)[1]]))

    def _seeds(self) -> Floats:
        best = self.archive.best(50)
        chosen = np.append(best[0], self.rng.permutation(best[1:])[:24])
        fill = latin_hypercube(self.rng, _SIZE - len(chosen), np.zeros(self.d), np.ones(self.d))
        return np.vstack([(self.archive.x[chosen] - self.space.lower) / self.space.span, fill])

    def _breed(self, x: Floats, task: Ints, shifts: Floats, index: float) -> tuple[Floats, Ints]:
        """Children and their tasks. Shifts the parents in `x` that cross between tasks."""
        rng = self.rng
        pairs = rng.permutation(_SIZE).reshape(2, -1)
        tasks = task[pairs]
        is_mixed = tasks[0] != tasks[1]
        transfers = is_mixed & (rng.random(len(is_mixed)) < 0.3)
        mutates = is_mixed & ~transfers

        shift = shifts[tasks[:, transfers]]
        x[pairs[:, transfers]] += shift
        children = x[pairs]
        children[:, ~mutates] = _simulated_binary(rng, children[:, ~mutates], index)
        children[:, transfers] -= shift
        children[:, mutates] = _polynomial(rng, children[:, mutates], index)
        swaps = transfers & (rng.random(tasks.shape) < 0.5)
        joined = np.where(swaps, tasks[::-1], tasks)
        return children.clip(0, 1).reshape(_SIZE, -1), joined.ravel()

    def _score(self, models: list[Rbf], x: Floats, task: Ints) -> Floats:
        scores = np.empty(len(x))
        points = self._unscaled(x)
        for each, model in enumerate(models):
            scores[task == each] = model(points[task == each])
        return scores

    def _unscaled(self, x: Floats) -> Floats:
        return self.space.lower + x * self.space.span


def _ranks_within_task(scores: Floats, task: Ints) -> Ints:
    order = scores.argsort(kind="stable")
    in_second_task = task[order].cumsum()
    in_first_task = np.arange(1, len(task) + 1) - in_second_task
    ranks = np.empty_like(task)
    ranks[order] = np.where(task[order], in_second_task, in_first_task)
    return ranks


def _simulated_binary(rng: np.random.Generator, parents: Floats, index: float) -> Floats:
    """Simulated binary crossover (Deb and Agrawal): two children for each of (2, k, d) parents."""
    u = rng.random(parents.shape[1:])
    spread = np.where(u <= 0.5, 2 * u, 0.5 / (1 - u)) ** (1 / (index + 1))
    middle = (parents[0] + parents[1]) / 2
    half = spread * (parents[0] - parents[1]) / 2
    return np.array([middle + half, middle - half])


def _polynomial(rng: np.random.Generator, x: Floats, index: float) -> Floats:
    """Mutate each coordinate with probability 1/d, in place, towards either end of [0, 1]."""
    chosen = rng.random(x.shape) < 1 / x.shape[-1]
    old = x[chosen]
    u = rng.random(len(old))
    share = 1 - (2 * np.minimum(u, 1 - u)) ** (1 / (index + 1))
    x[chosen] = old + share * np.where(u <= 0.5, -old, 1 - old)
    return x
